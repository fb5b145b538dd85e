"""Taking the user's credentials out of what a page shows.

`mask` knows secrets by their shape. A session's cookies have none, so they are known here by the name
that they stand under, or by having been seen in the browser.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from webmcp_crawl.text.masking import mask, shorten

REDACTED = "[redacted]"
_NAME = (
    r"(?:authorization|cookies?|passw(?:or)?d|passphrase|pwd|secret|credentials?|jwt|[cx]srf|cv[cv]"
    r"|(?:api|access|private|secret)[_-]?key|card[_-]?number"
    # An agent needs a list's page token to read on.
    r"|(?<!page)(?<!page_)(?<!next)(?<!next_)token)"
)
# A conference has sessions too, so under these names only an opaque value is a credential.
_VAGUE_NAME = r"(?:(?<![a-z])(?:auth|session|sid|sig|signature)|sess(?:ion)?[_-]?id)"
_OPAQUE = r"(?=[\w.~+/=%:-]{0,64}\d)[\w.~+/=%:-]{12,}"
_SENSITIVE = re.compile(rf"{_NAME}$", re.IGNORECASE)
_VAGUE = re.compile(rf"{_VAGUE_NAME}\n{_OPAQUE}$", re.IGNORECASE)
_VALUES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf'({_NAME}"\s{{0,8}}:\s{{0,8}}")(?:[^"\\\n]|\\.)+',
        # JSON inside a JSON string, as in a tool's result.
        rf'({_NAME}\\"\s{{0,8}}:\s{{0,8}}\\")[^"\\\n]+',
        rf"({_NAME}'?\s{{0,8}}:\s{{0,8}}')[^'\n]+",
        rf"({_NAME}=)(?!\[)[^\s&;\"'<>\\]+",
        r"((?:authorization|cookie): {0,8})(?=\S+=|(?:bearer|basic|digest|token) )[^\n\"]+",
        rf"""(\bbearer |{_VAGUE_NAME}(?:=|\\?["']?: ?\\?["'])){_OPAQUE}""",
        r"(://[^\s/:@]{0,64}:)[^\s/@\[]{1,256}(?=@)",
    )
)
# Shorter values, such as "true" or "en-GB", are ordinary words as well.
_SHORTEST = 8
_MOST_KNOWN = 4096


def _is_credential(name: str, value: object) -> bool:
    """Whether a header, field or storage entry holds one."""
    if value is None or isinstance(value, bool):
        return False
    name = name[-64:]
    return bool(
        _SENSITIVE.search(name) or (isinstance(value, str) and _VAGUE.search(f"{name}\n{value[:256]}"))
    )


class Redactor:
    """Redacts text, and learns the credentials of a session as they pass."""

    def __init__(self) -> None:
        # Each value, with where the browser keeps it if that is known.
        self._known: dict[str, str] = {}

    def learn(self, values: Iterable[str], shortest: int = _SHORTEST, kind: str = "") -> None:
        for value in values:
            for spelling in {value, unquote(value), quote(value, safe="", errors="replace")}:
                if len(spelling) >= shortest:
                    self._known[spelling] = self._known.pop(spelling, "") or kind
        while len(self._known) > _MOST_KNOWN:
            del self._known[next(iter(self._known))]

    def learn_headers(self, headers: Mapping[str, str]) -> None:
        credentials = (v for k, v in headers.items() if _is_credential(k, v) and "cookie" not in k.lower())
        self.learn(value.rpartition(" ")[2] for value in credentials)

    def learn_entries(self, entries: Mapping[str, str], kind: str) -> None:
        """Learn the credentials among the entries of a storage, which mostly holds ordinary words."""
        self.learn((value for key, value in entries.items() if _is_credential(key, value)), kind=kind)

    def kinds_in(self, text: str) -> tuple[str, ...]:
        """Where the browser keeps the known values that stand in `text`."""
        return tuple(sorted({kind for value, kind in self._known.items() if kind and value in text}))

    def known(self, text: str) -> str:
        """Without the values that were learnt."""
        for secret in sorted((known for known in self._known if known in text), key=len, reverse=True):
            text = text.replace(secret, REDACTED)
        return text

    def text(self, text: str) -> str:
        text = self.known(text)
        for pattern in _VALUES:
            text = pattern.sub(rf"\g<1>{REDACTED}", text)
        return mask(text)

    def shorten(self, text: str, limit: int) -> str:
        """Redacted and then cut, because half a credential would no longer be recognized."""
        return shorten(text, limit, self.text)

    def data(self, value: Any, depth: int = 64) -> Any:
        """A JSON value with its strings redacted, and all that stands under a sensitive name."""
        if isinstance(value, str):
            return self.text(value)
        if not isinstance(value, Mapping | list | tuple):
            return value
        if not depth:
            return "[nested too deeply]"
        if isinstance(value, Mapping):
            return {
                self.text(key): REDACTED if _is_credential(key, item) else self.data(item, depth - 1)
                for key, item in value.items()
            }
        return [self.data(item, depth - 1) for item in value]
