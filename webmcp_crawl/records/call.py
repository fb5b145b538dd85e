"""What a scan did to a page on purpose, and what came of it."""

from dataclasses import dataclass, field
from typing import Any, Literal

# `done`: nothing was left to look for. `exhausted`: nothing was left to try. The others cut it short.
Ending = Literal["done", "exhausted", "step-budget", "time-budget", "error"]


@dataclass(frozen=True, slots=True, kw_only=True)
class SentRequest:
    """A request that the page made during a call. A message on a socket has the method SEND."""

    method: str
    url: str
    # The browser's word in lower case, such as `fetch`, `image` or `ping`.
    kind: str = "fetch"
    body: str = ""
    # The values of the headers that the page's own code may have added.
    header_values: str = ""
    # It did not leave the browser.
    held: bool = False
    # The user has named it as a POST that only reads.
    named_read: bool = False
    # The page also made it while no call was running.
    routine: bool = False
    # What it carried of the visitor's: `cookies`, `storage`. The values themselves are redacted.
    private: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class DrivenCall:
    """One call of a tool, with enough of it to judge it again."""

    tool: str
    # The tool's index in the page's `tools`.
    version: int
    arguments: dict[str, Any] = field(default_factory=dict)
    # Whether the arguments are known to fit the tool's schema.
    valid_input: bool = True
    status: Literal["completed", "error", "cancelled", "timeout"]
    # As text, or else as JSON.
    result: str = ""
    # How many characters at its end were not kept, and so not judged.
    result_cut: int = 0
    error: str | None = None
    # How the whole result departs from the tool's `outputSchema`.
    schema_problems: tuple[str, ...] = ()
    duration_ms: int = 0
    requests: tuple[SentRequest, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Exploration:
    """How `--probe` or `--explore` went on one page."""

    steps: int = 0
    ended: Ending = "done"
    # The tools and controls that were left alone, because they seem to pay, delete, send or log out.
    left_alone: tuple[str, ...] = ()

    @property
    def cut_short(self) -> bool:
        return self.ended not in ("done", "exhausted")
