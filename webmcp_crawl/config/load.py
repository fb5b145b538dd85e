"""Layering the settings: defaults < user file < project file < variables < flags."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import platformdirs

from webmcp_crawl.config import values
from webmcp_crawl.config.file import read_toml
from webmcp_crawl.config.keys import nearest, reject_unknown
from webmcp_crawl.config.model import Config
from webmcp_crawl.config.suppressions import read_suppressions
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.finding import Confidence, Severity
from webmcp_crawl.text.masking import shorten

PROJECT_FILE = Path("webmcp-crawl.toml")
_PREFIX = "WEBMCP_CRAWL_"

_READERS: dict[str, Callable[[object], Any]] = {
    "fail_on": values.threshold,
    "min_severity": values.level(Severity),
    "min_confidence": values.level(Confidence),
    "require_complete": values.switch,
    "require_reached": values.switch,
    "baseline": values.path,
    "origin_alias": values.aliases,
    "source_root": values.path,
    "omit_suppressed": values.switch,
    "sarif_category": values.text,
    "browser": values.path,
    "browser_args": values.words,
    "timeout": values.seconds(zero=False),
    "wait": values.seconds(zero=True),
    "optional_scripts": values.words,
    "concurrency": values.count(1),
    "proxy": values.text,
    "ca_file": values.path,
    "pages_per_browser": values.count(1),
    "route": values.routes,
    "replace_origin": values.aliases,
    "ignore_robots": values.switch,
    "depth": values.count(0),
    "max_pages_per_site": values.count(1),
    "contact": values.text,
    "column": values.name_or_number,
    "exclude": values.path,
    "delay": values.seconds(zero=True),
    "treat_as_public": values.hosts,
    "screen": values.switch,
    "audit_share": values.share,
    "screen_bytes": values.count(1),
    "read_posts": values.words,
    "explore_steps": values.count(1),
    "explore_seconds": values.seconds(zero=False),
    "suppressions": values.tables,
    "severity": values.severities,
    "patterns": values.tables,
    "live": values.table,
}
# What a file that was only found may set, since whoever wrote the checkout wrote it. A setting that runs
# code, acts on a page, adds trust or widens what a page can reach must stay off this list.
_SAFE_IN_A_CHECKOUT = {
    *("fail_on", "min_severity", "min_confidence", "require_complete", "require_reached"),
    *("baseline", "origin_alias"),
    *("source_root", "omit_suppressed", "sarif_category", "suppressions", "severity", "patterns"),
    *("timeout", "wait", "optional_scripts", "concurrency", "pages_per_browser", "delay"),
    *("route", "ignore_robots", "depth", "max_pages_per_site", "contact", "column", "exclude"),
    *("audit_share", "screen_bytes"),
}
# A higher layer adds to these. It replaces every other setting.
_APPENDED = ("suppressions", "patterns")
_MERGED = ("origin_alias", "replace_origin", "severity", "live")


def user_file() -> Path:
    return platformdirs.user_config_path("webmcp-crawl", appauthor=False) / "config.toml"


def load_config(file: Path | None = None, **flags: Any) -> Config:
    """The settings in force. `flags` are named as `Config`'s fields, and None means "not given"."""
    settings: dict[str, Any] = {}
    for layer in _layers(file, flags):
        for key, value in layer.items():
            if key in settings and key in _APPENDED:
                value = settings[key] + value
            elif key in settings and key in _MERGED:
                value = settings[key] | value
            settings[key] = value
    config = Config(**settings)
    if config.source_root and not config.source_root.is_dir():
        raise UsageError(f"--source-root {config.source_root} is not a folder. Name the checkout's root.")
    if "screen" in flags and config.screen and config.require_complete:
        raise UsageError("--screen leaves pages unopened, so --require-complete could never pass. Drop one.")
    return config


def _layers(file: Path | None, flags: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if user_file().is_file():
        yield _from_file(user_file(), trusted=True)
    if named := file or os.environ.get(f"{_PREFIX}CONFIG"):
        yield _from_file(Path(named), trusted=True)
    elif PROJECT_FILE.exists():
        yield _from_file(PROJECT_FILE, trusted=False)
    yield _from_variables()
    yield {
        key: _read(key, value, "--browser-arg" if key == "browser_args" else f"--{key.replace('_', '-')}")
        for key, value in flags.items()
        if value not in (None, [], ())
    }


def _from_file(path: Path, *, trusted: bool) -> dict[str, Any]:
    written = read_toml(path)
    table = {key.replace("-", "_"): value for key, value in written.items()}
    if len(table) < len(written):
        raise UsageError(f"{path} gives a setting twice, with dashes and with underscores. Keep one.")
    reject_unknown(table, _READERS, str(path))
    layer = {key: _read(key, value, f"{path}: {key}") for key, value in table.items()}
    if not trusted and (key := next((key for key in table if key not in _SAFE_IN_A_CHECKOUT), None)):
        raise UsageError(
            f"{path} sets {key}, which a file that came with a checkout may not do. "
            f"If you trust this file, pass --config {path}; or move the setting to {user_file()}."
        )
    return {key: _beside(path, key, value) for key, value in layer.items()}


def _beside(file: Path, key: str, value: object) -> object:
    """Relative paths start at the file that gives them. A browser's bare name is left to the PATH."""
    if not isinstance(value, Path):
        return value
    placed = file.absolute().parent / value
    return value if key == "browser" and len(value.parts) == 1 and not placed.exists() else placed


def _from_variables() -> dict[str, Any]:
    layer = {}
    for name, value in os.environ.items():
        if not name.startswith(_PREFIX) or not value.strip():
            continue
        key = name.removeprefix(_PREFIX).lower()
        if key in _READERS:
            layer[key] = _read(key, value, name)
        # Scripts keep variables of their own under this prefix, so only a near miss is an error.
        elif guess := nearest(key, _READERS, cutoff=0.85):
            raise UsageError(f"Unknown variable {name}. Did you mean {_PREFIX}{guess.upper()}?")
    return layer


def _read(key: str, value: object, where: str) -> Any:
    try:
        read = _READERS[key](value)
    except ValueError as error:
        raise UsageError(f"{where} must be {error}, not {shorten(repr(value), 120)}.") from None
    return read_suppressions(read, where) if key == "suppressions" else read
