"""Removing the user's own credentials from a record, where a page has echoed them."""

import re
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from webmcp_crawl.records.page import Page

REDACTED = "REDACTED"
# The crawler's own words and the browser's origins, which a cookie's value may happen to equal.
_NOT_THE_PAGES = {"kind", "status", "cause", "type", "api", "provider", "origin_trial", "visited_at"}
_NOT_THE_PAGES |= {"origin", "from_origin", "to_origin"}


def redact(page: Page, secrets: Sequence[str]) -> Page:
    # What is part of the listed URL is the user's own text, and the record's key.
    secrets = [secret for secret in secrets if secret not in (page.seed or page.url)]
    if not secrets:
        return page
    pattern = re.compile("|".join(map(re.escape, secrets)))

    def clean(value: Any) -> Any:
        if isinstance(value, str):
            return pattern.sub(REDACTED, value)
        if isinstance(value, dict):
            return {clean(key): clean(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(clean, value))
        if is_dataclass(value) and not isinstance(value, type):
            names = (field.name for field in fields(value) if field.name not in _NOT_THE_PAGES)
            return replace(value, **{name: clean(getattr(value, name)) for name in names})
        return value

    cleaned: Page = clean(page)
    return cleaned
