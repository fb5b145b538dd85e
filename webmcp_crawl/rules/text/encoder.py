"""Running the tuned text encoder, which `webmcp-crawl setup` puts into the user's cache."""

from pathlib import Path


def prepared_folder() -> Path | None:
    return None
