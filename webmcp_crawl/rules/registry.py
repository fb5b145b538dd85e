"""Which rules there are: this package's modules, installed plugins, and the settings' patterns."""

import hashlib
import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.finding import Category
from webmcp_crawl.records.version import VERSION
from webmcp_crawl.rules.patterns import pattern_rule
from webmcp_crawl.rules.plugins import installed_plugins
from webmcp_crawl.rules.rule import Rule

_FOLDER = Path(__file__).parent
# These decide what the rules get to read, and what counts as a secret.
_SHARED = ("text/*.py", "normalize.py")


@cache
def builtin_rules() -> Mapping[str, Rule[Any]]:
    """A rule is found by its name: `size_budget.py` defines `size_budget`."""
    names = [module.name for module in pkgutil.iter_modules([str(_FOLDER)]) if not module.ispkg]
    found = [getattr(importlib.import_module(f"{__package__}.{name}"), name, None) for name in names]
    rules = [rule for rule in found if isinstance(rule, Rule)]
    rules.sort(key=lambda rule: list(Category).index(rule.category))
    return MappingProxyType({rule.id: rule for rule in rules})


def all_rules(patterns: Iterable[Mapping[str, Any]] = ()) -> Mapping[str, Rule[Any]]:
    """Every rule by id, the built-in ones first. Raises UsageError for a broken plugin or pattern."""
    added = [(f"Plugin {plugin.name}", rule) for plugin in installed_plugins() for rule in plugin.rules]
    for number, table in enumerate(patterns, 1):
        where = f"Settings, pattern {number}"
        added.append((where, pattern_rule(table, where)))
    rules = dict(builtin_rules())
    for where, rule in added:
        if rules.setdefault(rule.id, rule) is not rule:
            raise UsageError(f"{where}: there is already a rule {rule.id!r}. Give this one another id.")
    return rules


@cache
def rules_version() -> str:
    """A digest of the release, the rules' code and data, and the plugins' versions."""
    digest = hashlib.sha256(VERSION.encode())
    shared = sorted(file for pattern in _SHARED for file in _FOLDER.parent.glob(pattern))
    for file in (*sorted(_FOLDER.rglob("*"), key=Path.as_posix), *shared):
        if file.is_file() and "__pycache__" not in file.parts:
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    for plugin in installed_plugins():
        digest.update(f"{plugin.name} {plugin.version}".encode())
    return digest.hexdigest()[:12]
