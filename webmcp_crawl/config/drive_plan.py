"""What a scan is allowed to do to a page. These come from flags alone, never from a file or a variable."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True, kw_only=True)
class DrivePlan:
    probe: bool = False
    explore: bool = False
    journey: Path | None = None
    allow_writes: bool = False

    @property
    def acts(self) -> bool:
        """Whether the scan takes steps of its own."""
        return self.probe or self.explore

    def __bool__(self) -> bool:
        return self.acts or self.journey is not None
