"""One reader for each kind of value. A value comes typed from TOML or a flag, or as a variable's text.

Each raises ValueError with what it expected; the caller says where the value stood.
"""

import contextlib
import ipaddress
import math
import re
import shlex
from collections.abc import Callable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

import idna

from webmcp_crawl.records.finding import Severity
from webmcp_crawl.text.origins import OPAQUE, host_of, is_loopback, origin_of

Level = TypeVar("Level", bound=StrEnum)
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise ValueError("one line of text")
    return value.strip()


def name_or_number(value: object) -> str:
    return str(value) if type(value) is int else text(value)


def switch(value: object) -> bool:
    try:
        return _SWITCHES[str(value).strip().lower()]
    except KeyError:
        raise ValueError("true or false") from None


def level(kind: type[Level]) -> Callable[[object], Level]:
    def read(value: object) -> Level:
        try:
            return kind(str(value).strip().lower())
        except ValueError:
            raise ValueError(f"one of {', '.join(kind)}") from None

    return read


def threshold(value: object) -> Severity | None:
    """A severity, or `off` to undo the gate that a lower layer set."""
    if str(value).strip().lower() in ("off", "none", "never", "false"):
        return None
    try:
        return level(Severity)(value)
    except ValueError as error:
        raise ValueError(f"{error}, or off") from None


def count(least: int) -> Callable[[object], int]:
    def read(value: object) -> int:
        digits = str(value).strip()
        if not digits.isdecimal() or int(digits) < least:
            raise ValueError(f"a whole number, {least} or more")
        return int(digits)

    return read


def seconds(*, zero: bool) -> Callable[[object], float]:
    def read(value: object) -> float:
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf or (number == 0 and not zero):
            raise ValueError("a number of seconds, " + ("0 or more" if zero else "more than 0"))
        return number

    return read


def share(value: object) -> float:
    with contextlib.suppress(ValueError):
        if not isinstance(value, bool) and 0 <= (number := float(str(value))) <= 1:
            return number
    raise ValueError("a number from 0 to 1, such as 0.01 for one in a hundred")


def path(value: object) -> Path:
    try:
        return (value if isinstance(value, Path) else Path(text(value))).expanduser()
    except (ValueError, RuntimeError):
        raise ValueError("a path (in TOML, put one with backslashes in 'single quotes')") from None


def words(value: object) -> tuple[str, ...]:
    """A list, or one string that is split as a shell would."""
    try:
        items = shlex.split(value) if isinstance(value, str) else value
        if isinstance(items, list | tuple):
            return tuple(map(text, items))
    except ValueError:
        pass
    raise ValueError("a list of strings")


def routes(value: object) -> tuple[str, ...]:
    """Each is a path, which gets its leading slash if it lacks one, or a hash route."""
    given = words(value)
    if any(re.match(r"([a-z]+:)?//", route, re.IGNORECASE) for route in given):
        raise ValueError("a path such as /cart or a hash route such as '#/cart', without a host")
    return tuple(route if route.startswith(("/", "#")) else f"/{route}" for route in given)


def _items(value: object) -> tuple[str, ...]:
    return words(value.replace(",", " ") if isinstance(value, str) else value)


def hosts(value: object) -> tuple[str, ...]:
    try:
        for item in _items(value):
            if "/" in item:
                ipaddress.ip_network(item, strict=False)
        return _items(value)
    except ValueError:
        raise ValueError("a list of hosts or CIDR ranges") from None


def aliases(value: object) -> dict[str, str]:
    """A table of origins, or pairs written `FROM=TO`."""
    try:
        pairs = value.items() if isinstance(value, Mapping) else [pair.split("=") for pair in _items(value)]
        return {_origin(this): _origin(baseline) for this, baseline in pairs}
    except ValueError:
        raise ValueError(
            "pairs of origins, such as https://preview.example.com=https://example.com"
        ) from None


def _origin(value: object) -> str:
    url = text(value)
    if "://" not in url:
        url = f"http://{url}" if is_loopback(host_of(f"//{url}")) else f"https://{url}"
    if (origin := origin_of(url)) == OPAQUE:
        raise ValueError("an origin")
    return origin.replace(host_of(origin), ascii_host(host_of(origin)))


def ascii_host(host: str) -> str:
    """A host as the browser spells it."""
    return host if host.isascii() else idna.encode(host, uts46=True).decode()


def table(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("a table, under a heading in [single brackets]")
    return dict(value)


def tables(value: object) -> tuple[dict[str, Any], ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(item, Mapping) for item in value):
        raise ValueError("a list of tables, each under a heading in [[double brackets]]")
    return tuple(map(dict, value))


def severities(value: object) -> dict[str, Severity]:
    try:
        return {rule.replace("_", "-"): level(Severity)(to) for rule, to in table(value).items()}
    except ValueError:
        raise ValueError(f"a table that gives each rule id one of {', '.join(Severity)}") from None
