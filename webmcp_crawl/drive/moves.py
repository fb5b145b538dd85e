"""What can be done next on a page, and how promising each move looks."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

from webmcp_crawl.drive.controls import Control
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.words import name_words, vocabulary

_EMPTY_WORDS = vocabulary(
    "the for and this that with from you your get only when use tool current index html"
)
_ONWARD = vocabulary(
    "start begin next continue proceed play enter launch open add create new edit search select view show "
    "more menu cart basket bag setting account admin dashboard"
)
_BACKWARD = vocabulary("back previous prev close cancel dismiss reject decline home reset clear restart")


@dataclass(frozen=True, slots=True, kw_only=True)
class Move:
    """A call of a tool, a press of a control, or the load of a route."""

    # The same on every load of the page.
    key: tuple[object, ...]
    # Moves of one kind, such as the cards of a list, mostly lead to states of one kind.
    kind: str
    words: frozenset[str]
    tool: Tool | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    control: Control | None = None
    route: str | None = None

    @classmethod
    def calling(cls, tool: Tool, arguments: dict[str, Any]) -> Self:
        given = json.dumps(arguments, sort_keys=True)
        words = _words(f"{tool.name} {tool.description[:200]} {given[:200]}")
        return cls(key=(tool.name, given), kind=tool.name, words=words, tool=tool, arguments=arguments)

    @classmethod
    def pressing(cls, control: Control) -> Self:
        words = _words(f"{control.clues} {_place(control.href)}")
        return cls(key=(control.name, control.number), kind=control.shape, words=words, control=control)

    @classmethod
    def loading(cls, route: str) -> Self:
        return cls(key=(route, 1), kind=route, words=_words(_place(route)), route=route)

    @property
    def is_consent(self) -> bool:
        return self.control is not None and self.control.is_consent

    def promise(self, wanted: Mapping[str, float]) -> float:
        """By its words alone. Tools and routes are few, and each was made to lead somewhere."""
        likeness = sum(sorted((wanted.get(word, 0) for word in self.words), reverse=True)[:3])
        if self.control is None:
            return likeness + 2.5
        label = _words(self.control.label)
        direction = -2 if label & _BACKWARD else 1.5 if label & _ONWARD else 0
        return likeness + direction + 100 * self.is_consent


def weighted_words(wanted: Iterable[Tool]) -> dict[str, float]:
    """The words of the tools that are looked for. A bundler names a chunk for the screen that it holds."""
    weights: dict[str, float] = {}
    for tool in wanted:
        file = urlsplit(tool.source.url).path.rpartition("/")[2] if tool.source else ""
        for text, weight in ((tool.description[:300], 0.5), (file, 1.5), (tool.name, 2.0)):
            weights |= {word: max(weight, weights.get(word, 0)) for word in _words(text)}
    return weights


def _place(url: str) -> str:
    return url.partition("//")[2].partition("/")[2]


def _words(text: str) -> frozenset[str]:
    words = (word for part in re.findall(r"\w+", text)[:100] for word in name_words(part))
    return frozenset(word.removesuffix("s") for word in words if word not in _EMPTY_WORDS and len(word) > 2)
