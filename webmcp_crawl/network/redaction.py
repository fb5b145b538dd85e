"""Removing the user's own credentials from a record, where a page has echoed them.

A storage state also holds what an app merely remembers, such as the route `/settings` or the word
`dashboard`. So a value is taken out of a name, a key or a URL's path only if it looks like a token.
"""

import re
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any
from urllib.parse import unquote

from webmcp_crawl.records.page import Page

REDACTED = "REDACTED"
# The crawler's own words and the browser's ids and origins, which a stored value may happen to equal.
_NOT_THE_PAGES = {"kind", "status", "cause", "type", "api", "provider", "origin_trial", "visited_at"}
_NOT_THE_PAGES |= {"origin", "from_origin", "to_origin", "id", "frame", "parent", "seed", "ended"}
_NAMES = {"name", "tool", "field", "exposed_to", "from_origins", "file"}
_ADDRESSES = {"url", "final_url", "links", "action", "unloaded_frames", "polyfills", "routes_left_out"}
_ADDRESS = re.compile(r"([^/?#]*//[^/?#]*|)([^?]*)(.*)", re.DOTALL)
_WORD = re.compile(r"(?:[a-z]{1,20}+|[A-Z][a-z]{2,20}+)(?:[A-Z][a-z]{2,20}+)*+\d{0,2}|\d{0,5}|[A-Z]{1,5}")
_LOCATION = re.compile(r"(?:https?://|#?!?/)")


def redact(page: Page, secrets: Sequence[str]) -> Page:
    # What is part of the listed URL is the user's own text, and the record's key.
    secrets = [secret for secret in secrets if secret not in (page.seed or page.url)]
    secrets = [secret for secret in secrets if _is_token(secret) or not _LOCATION.match(unquote(secret))]
    if not secrets:
        return page
    redacted: Page = _Redaction(secrets).apply(page)
    return redacted


def _is_token(value: str) -> bool:
    """Whether it is more than words and small numbers."""
    return not all(map(_WORD.fullmatch, re.split(r"[\W_]+", unquote(value))))


class _Redaction:
    def __init__(self, secrets: Sequence[str]) -> None:
        self._secrets = sorted(secrets, key=lambda secret: (-len(secret), secret))
        self._any = _any_of(self._secrets)
        self._token = _any_of(list(filter(_is_token, self._secrets)))

    def apply(self, value: Any, field: str = "") -> Any:
        if isinstance(value, str):
            if field in _ADDRESSES:
                return self._address(value)
            return (self._token if field in _NAMES else self._any).sub(REDACTED, value)
        if isinstance(value, dict):
            return {self.apply(key, "name"): self.apply(item, _role(key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self.apply(item, field) for item in value)
        if is_dataclass(value) and not isinstance(value, type):
            names = (each.name for each in fields(value) if each.name not in _NOT_THE_PAGES)
            return replace(value, **{name: self.apply(getattr(value, name), name) for name in names})
        return value

    def _address(self, url: str) -> str:
        """Each secret gets a number of its own, so that two pages never come to share a URL."""

        def numbered(secret: re.Match[str]) -> str:
            return f"{REDACTED}-{self._secrets.index(secret[0]) + 1}"

        _, origin, path, query, *_ = _ADDRESS.split(url, maxsplit=1)
        return origin + self._token.sub(numbered, path) + self._any.sub(numbered, query)


def _role(key: str) -> str:
    """A schema's `required` repeats the names of its parameters."""
    return "name" if key in ("required", "type") else ""


def _any_of(secrets: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, secrets)) or "(?!)")
