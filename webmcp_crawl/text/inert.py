"""Page text in forms that neither a terminal nor a spreadsheet acts on."""

import re

from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.visible import visible

_UNPRINTABLE = re.compile(r"[^ -~]+")
# Where the list separator is a semicolon, a spreadsheet starts a new cell there, quoted or not.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[\s"]*[=+\-@＝＋－＠])')


def inert_json(line: str) -> str:
    """The same JSON value, given on one line, in printable ASCII."""
    return _UNPRINTABLE.sub(_json_escapes, line)


def inert_cell(text: str) -> str:
    """One line of CSV text, with an apostrophe before whatever would start a formula."""
    return _FORMULA_START.sub("'", visible(mask(text)))


def _json_escapes(match: re.Match[str]) -> str:
    digits = match[0].encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{digits[start : start + 4]}" for start in range(0, len(digits), 4))
