"""Page text made safe to show."""

import regex

# Controls, format characters, lone surrogates, line separators, and whatever else draws as nothing.
_INVISIBLE = regex.compile(r"[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]")
_NAMED = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def visible(text: str, limit: int | None = None) -> str:
    """One line in which no character hides or drives a terminal, cut to about `limit` characters."""
    if limit is not None and len(text) > limit:
        text = text[: limit - 1] + "…"
    return text if text.isascii() and text.isprintable() else _INVISIBLE.sub(_escape, text)


def _escape(match: regex.Match[str]) -> str:
    point = ord(match[0])
    return _NAMED.get(match[0]) or (f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}")
