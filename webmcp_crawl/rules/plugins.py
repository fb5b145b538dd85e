"""Rules that other distributions add through an entry point."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from types import ModuleType
from typing import Any

from webmcp_crawl.errors import UsageError
from webmcp_crawl.rules.rule import Rule

GROUP = "webmcp_crawl.rules"


@dataclass(frozen=True, slots=True)
class Plugin:
    name: str
    version: str
    rules: tuple[Rule[Any], ...]


@cache
def installed_plugins() -> tuple[Plugin, ...]:
    return tuple(_load(entry) for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name))


def _load(entry: EntryPoint) -> Plugin:
    # Going on without a team's own rules would pass what they are there to stop.
    advice = f"Repair or uninstall {entry.dist.name if entry.dist else 'it'}."
    try:
        loaded = entry.load()
    except Exception as error:
        raise UsageError(
            f"Plugin {entry.name} failed to load ({type(error).__name__}: {error}). {advice}"
        ) from None
    if isinstance(loaded, ModuleType):
        loaded = vars(loaded).values()
    rules = tuple(r for r in (loaded if isinstance(loaded, Iterable) else [loaded]) if isinstance(r, Rule))
    if not rules:
        raise UsageError(f"Plugin {entry.name}: {entry.value} holds no function made with @rule. {advice}")
    return Plugin(entry.name, entry.dist.version if entry.dist else "", rules)
