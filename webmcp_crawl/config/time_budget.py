"""`--time-budget`."""

import re

from webmcp_crawl.errors import UsageError

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}
_PART = r"(\d+(?:\.\d+)?)([smh]?)"


def parse_time_budget(text: str | None) -> float | None:
    """Seconds, from `45`, `90m`, `6h` or `1h30m`."""
    if text is None:
        return None
    plain = text.strip().lower()
    parts = re.findall(_PART, plain)
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if "".join(map("".join, parts)) != plain or seconds <= 0 or (len(parts) > 1 and not parts[-1][1]):
        raise UsageError(
            f"--time-budget {text} is not a length of time. Give seconds, or such as 90m or 1h30m."
        )
    return seconds
