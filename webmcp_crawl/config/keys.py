"""Refusing misspelt names, which would otherwise switch a setting off without a word."""

import difflib
from collections.abc import Iterable

from webmcp_crawl.errors import UsageError


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(difflib.get_close_matches(name.lower(), list(known), n=1, cutoff=cutoff)), None)


def reject_unknown(table: Iterable[str], known: Iterable[str], where: str, noun: str = "key") -> None:
    """Raise UsageError for the first name in `table` that is not in `known`."""
    choices = sorted(known)
    for name in table:
        if name not in choices:
            guess = nearest(name, choices)
            advice = f"Did you mean {guess!r}?" if guess else f"Choose from: {', '.join(choices)}."
            raise UsageError(f"{where}: unknown {noun} {name!r}. {advice}")
