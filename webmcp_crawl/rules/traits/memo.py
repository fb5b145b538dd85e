"""Working out a trait once for all the rules that ask."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

Subject = TypeVar("Subject")
Trait = TypeVar("Trait")


def remember_last(find: Callable[[Subject], Trait]) -> Callable[[Subject], Trait]:
    """Cache the latest result by identity. `functools.cache` cannot hash a record that holds a dict."""
    last: tuple[Subject, Trait] | None = None

    @wraps(find)
    def remembered(subject: Subject) -> Trait:
        nonlocal last
        known = last
        if known is None or known[0] is not subject:
            known = last = subject, find(subject)
        return known[1]

    return remembered
