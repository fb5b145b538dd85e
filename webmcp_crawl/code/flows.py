"""What is known of a value while a handler is followed: what went into it, and how its text starts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from webmcp_crawl.code.values import GAP, UNDEFINED, UNKNOWN, Lazy
from webmcp_crawl.records.handler import SELF, Carried
from webmcp_crawl.text.origins import OPAQUE, origin_of

# In a text, these stand for an argument of the tool as it was given, for what a wrapped handler returned,
# and for the page's own origin.
ARGUMENT, RESULT, HOME = "\0", "\1", "\2"
_MARKS = re.compile("[\0-\2]")
_UNKNOWN_PART = f"{GAP}\0-\2"
_ABSOLUTE = re.compile(rf"(?:(?:http|ws)(s?):)?//([^/?#{_UNKNOWN_PART}]*)(.*)", re.IGNORECASE | re.DOTALL)
_CHOSEN = re.compile(rf"(?:(?:https?|wss?):/*|//)?{ARGUMENT}(?!\.\w)")
_PATH = re.compile(rf"[^?#{_UNKNOWN_PART}]{{0,100}}")
_MAX_TEXTS = 6
_MAX_TEXT = 300
_MAX_MERGED_DEPTH = 3


@dataclass(slots=True, eq=False)
class Flow:
    """One value. It is changed in place, so that every name for it sees the change."""

    carries: frozenset[Carried] = frozenset()
    # Each text that it may be, with GAP for what is not known. Empty for `undefined` and `null`.
    texts: tuple[str, ...] = (GAP,)
    # What the evaluator can find out about it, such as the function that it is.
    lazy: Lazy = UNKNOWN
    members: dict[str, "Flow"] = field(default_factory=dict)
    # It has no members but those.
    closed: bool = False
    # What it is of the browser's, such as `document.cookie` or `new URL`.
    api: str = ""
    # The name of the property that it was read from.
    key: str = ""
    # The handler made it, so changing it changes nothing in the page.
    fresh: bool = False
    # It comes from a parameter of a function around the handler.
    handed_in: bool = False
    owner: "Flow | None" = None

    @property
    def constant(self) -> str | None:
        known = len(self.texts) == 1 and GAP not in self.texts[0] and not _MARKS.search(self.texts[0])
        return self.texts[0] if known else None

    @property
    def has_argument(self) -> bool:
        """Whether an argument is in it as it was given: not escaped, encoded or made a number."""
        return any(ARGUMENT in text for text in self.texts)

    @property
    def is_whole(self) -> bool:
        """Whether it is the arguments or the result, or one of their members, with no text around it."""
        return self.texts in ((ARGUMENT,), (RESULT,))

    def take_in(self, other: "Flow") -> None:
        flow: Flow | None = self
        while flow:
            flow.carries |= other.carries
            flow = flow.owner

    def mark_checked(self) -> None:
        """The code has tested this argument, so it can no longer be just anything."""
        flow = self
        while flow.owner and flow.has_argument:
            flow.texts = tuple(text.replace(ARGUMENT, GAP) for text in flow.texts)
            flow = flow.owner


def nothing() -> Flow:
    return Flow(texts=(), lazy=UNDEFINED, closed=True)


def literal(text: str) -> Flow:
    return Flow(texts=(_cut(_MARKS.sub(GAP, text)),), lazy=text)


def made_of(*flows: Flow, fresh: bool = False) -> Flow:
    """A value that was computed from these in some unknown way."""
    return Flow(frozenset().union(*(flow.carries for flow in flows)), fresh=fresh)


def listed(items: Iterable[Flow]) -> Flow:
    members = {str(index): item for index, item in enumerate(items)}
    return Flow(made_of(*members.values()).carries, members=members, api="[]", fresh=True)


def either(flows: Iterable[Flow], depth: int = 0) -> Flow:
    """A value that is one of these."""
    options = [flow for flow in dict.fromkeys(flows) if flow.texts]
    if len(options) < 2:
        return options[0] if options else nothing()
    merged = made_of(*options, fresh=all(flow.fresh for flow in options))
    merged.texts = _few(text for flow in options for text in flow.texts)
    merged.api = next((flow.api for flow in options if flow.api), "")
    merged.handed_in = any(flow.handed_in for flow in options)
    if depth < _MAX_MERGED_DEPTH:
        merged.closed = all(flow.closed for flow in options)
        for key in dict.fromkeys(key for flow in options for key in flow.members):
            merged.members[key] = either((f.members[key] for f in options if key in f.members), depth + 1)
    return merged


def joined(flows: Iterable[Flow]) -> Flow:
    """Their texts, one after another."""
    whole = Flow(texts=("",))
    for flow in flows:
        whole.carries |= flow.carries
        ends = [RESULT if text == GAP and "result" in flow.carries else text for text in flow.texts or (GAP,)]
        whole.texts = _few(_cut(start + end) for start in whole.texts for end in ends)
    return whole


def _few(texts: Iterable[str]) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(texts))
    if len(distinct) <= _MAX_TEXTS:
        return tuple(distinct)
    return *distinct[: _MAX_TEXTS - 1], GAP + ARGUMENT * any(ARGUMENT in text for text in distinct)


def _cut(text: str) -> str:
    if len(text) <= _MAX_TEXT:
        return text
    return text[: _MAX_TEXT - 3] + GAP + "".join(mark for mark in (ARGUMENT, RESULT) if mark in text)


def chooses_host(url: str) -> bool:
    return _CHOSEN.match(url) is not None


def is_relative(url: str) -> bool:
    return not re.match(rf"[{_UNKNOWN_PART}]|//|[a-z][a-z0-9+.-]*:", url, re.IGNORECASE)


def destination(url: str) -> tuple[str | None, str]:
    """The origin that a URL's text leads to, if it says, and the start of its path."""
    origin, rest = None, url.lstrip(GAP)
    if url.startswith(HOME) or is_relative(url):
        origin, rest = SELF, url.lstrip(HOME)
    elif absolute := _ABSOLUTE.match(url):
        secure, host, rest = absolute.groups()
        # What follows a whole host name is most often a path, as in `https://api.example${path}`.
        if rest[:1] in ("", "/", "?", "#") or re.search(r"\.[a-z]{2,}:?$|:\d*$", host):
            origin = origin_of(f"{'http' if secure == '' else 'https'}://{host}")
        elif rest.startswith(HOME) and not host:
            origin, rest = SELF, rest[1:]
    path = _PATH.match(rest)
    return None if origin == OPAQUE else origin, path[0] if path and origin else ""
