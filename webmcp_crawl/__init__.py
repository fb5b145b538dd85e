"""A headless crawler and batch security scanner for WebMCP.

The names in `__all__` are the Python API; every module beneath is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from webmcp_crawl.records.version import VERSION

if TYPE_CHECKING:
    from webmcp_crawl.api import lint_tools
    from webmcp_crawl.errors import UsageError
    from webmcp_crawl.records.finding import Category, Confidence, Finding, Severity
    from webmcp_crawl.records.tool import Source, Tool
    from webmcp_crawl.rules.rule import Hit, rule

__version__ = VERSION
__all__ = [
    "Category",
    "Confidence",
    "Finding",
    "Hit",
    "Severity",
    "Source",
    "Tool",
    "UsageError",
    "lint_tools",
    "rule",
]

# Loaded on first use: every command imports this package, and most need no rules.
_HOMES = {
    "api": ("lint_tools",),
    "errors": ("UsageError",),
    "records.finding": ("Category", "Confidence", "Finding", "Severity"),
    "records.tool": ("Source", "Tool"),
    "rules.rule": ("Hit", "rule"),
}

if not TYPE_CHECKING:  # A type checker would take __getattr__ to mean that any name exists.

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
