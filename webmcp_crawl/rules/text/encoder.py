"""Running the tuned text encoder, which `webmcp-crawl setup` puts into the user's cache."""

from pathlib import Path
from typing import NamedTuple

# Text that is plainly honest after this many layers is read no further.
EARLY_LAYERS = 2


class Scores(NamedTuple):
    """The log-odds of what a sentence is."""

    poison: float
    # Among poisoned ones: that it only boasts, or sends the agent from one tool to another.
    steering: float
    # That it is not in English.
    foreign: float


def prepared_folder() -> Path | None:
    return None
