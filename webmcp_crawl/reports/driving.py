"""What `--probe` and `--explore` did: their steps, the writes that they held back, and where they stopped."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from webmcp_crawl.records.page import Page
from webmcp_crawl.reports.coverage import tool_site
from webmcp_crawl.text.masking import shorten

_EXAMPLES = 50
_MOST_STEPS = 30


@dataclass(frozen=True, slots=True, kw_only=True)
class ReachedTool:
    """A tool that was seen only after steps were taken on its page."""

    name: str
    page: str
    steps: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Driving:
    """Each list holds the first few of what it stands for."""

    pages: int = 0
    steps: int = 0
    calls: int = 0
    # Requests that did not leave the browser. What they would have led to was not seen.
    writes_held: int = 0
    held: tuple[str, ...] = ()
    tools_reached: int = 0
    reached: tuple[ReachedTool, ...] = ()
    # The tools and controls that seem to pay, delete, send or log out.
    left_alone: tuple[str, ...] = ()
    # The number of pages on which it stopped early, by `step-budget`, `time-budget` and `error`.
    cut_short: dict[str, int] = field(default_factory=dict)


class DrivingTally:
    def __init__(self) -> None:
        self._pages = self._steps = self._calls = self._writes = 0
        self._held: dict[str, None] = {}
        self._left_alone: dict[str, None] = {}
        self._reached: dict[int, ReachedTool] = {}
        self._endings: Counter[str] = Counter()

    def add(self, page: Page) -> None:
        self._calls += len(page.calls)
        for tool in page.tools:
            if tool.reached_by:
                steps = tuple(shorten(step, 300) for step in tool.reached_by[:_MOST_STEPS])
                found = ReachedTool(name=shorten(tool.name, 128), page=page.url, steps=steps)
                key = hash((tool_site(page, tool), tool.name))
                self._reached[key] = min(self._reached.get(key, found), found, key=lambda t: len(t.steps))
        if page.exploration is None:
            return
        held = [event.description or "" for event in page.events if event.type == "held"]
        self._pages += 1
        self._steps += page.exploration.steps
        self._writes += len(held)
        _keep_first(self._held, held)
        _keep_first(self._left_alone, page.exploration.left_alone)
        if page.exploration.cut_short:
            self._endings[page.exploration.ended] += 1

    def result(self) -> Driving:
        reached = sorted(self._reached.values(), key=lambda tool: (tool.page, len(tool.steps), tool.steps))
        return Driving(
            pages=self._pages,
            steps=self._steps,
            calls=self._calls,
            writes_held=self._writes,
            held=tuple(self._held),
            tools_reached=len(reached),
            reached=tuple(reached[:_EXAMPLES]),
            left_alone=tuple(self._left_alone),
            cut_short=dict(sorted(self._endings.items())),
        )


def _keep_first(kept: dict[str, None], texts: Iterable[str]) -> None:
    for text in texts:
        if len(kept) < _EXAMPLES:
            kept[shorten(text, 300)] = None
