"""Reading `[[suppressions]]`."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from webmcp_crawl.config import values
from webmcp_crawl.config.keys import reject_unknown
from webmcp_crawl.config.model import Suppression
from webmcp_crawl.errors import UsageError
from webmcp_crawl.text.origins import host_of

_SELECTORS = ("rule", "site", "tool", "fingerprint")


def read_suppressions(entries: tuple[Mapping[str, Any], ...], where: str) -> tuple[Suppression, ...]:
    return tuple(_read(entry, f"{where}, entry {number}") for number, entry in enumerate(entries, 1))


def _read(entry: Mapping[str, Any], where: str) -> Suppression:
    reject_unknown(entry, (*_SELECTORS, "reason", "expires"), where)
    reason = entry.get("reason")
    if not isinstance(reason, str) or not reason.strip():
        raise UsageError(f'{where}: a suppression needs a reason. Add reason = "why this is acceptable".')
    named = {key: _selector(key, entry[key], where) for key in _SELECTORS if key in entry}
    if not named:
        raise UsageError(f"{where}: this would suppress everything. Name a rule, site, tool or fingerprint.")
    return Suppression(reason=" ".join(reason.split()), expires=_day(entry.get("expires"), where), **named)


def _selector(key: str, value: object, where: str) -> str:
    try:
        text = values.text(value)
        return _host(text) if key == "site" else text
    except ValueError as error:
        raise UsageError(f"{where}: {key} must be {error}, not {value!r}.") from None


def _host(text: str) -> str:
    rest = text.split("://")[-1].removeprefix("*.").rstrip("/")
    host = host_of(f"//{rest}")
    # Dropping a path silently would widen the suppression from one page to the whole site.
    if not host or any(mark in rest for mark in "/?#* "):
        raise ValueError("a host such as example.com, with no path")
    return values.ascii_host(host)


def _day(value: object, where: str) -> date | None:
    if value is None:
        return None
    try:
        return datetime.fromisoformat(str(value).strip()).date()
    except ValueError:
        raise UsageError(f"{where}: expires must be a date written YYYY-MM-DD, not {value!r}.") from None
