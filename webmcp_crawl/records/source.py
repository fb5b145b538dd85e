"""Where something is written."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """A position in a script or document; lines and columns count from 1."""

    url: str
    line: int | None = None
    column: int | None = None
    # Where that is in the checkout given as --source-root: a relative POSIX path.
    file: str | None = None
    file_line: int | None = None
    file_column: int | None = None
