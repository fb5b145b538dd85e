"""Page text inside a SARIF message, which viewers read for links and GitHub renders as Markdown."""

import re
from urllib.parse import quote

from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.visible import visible

# What turns into a link or a mention with no markup at all. Analysts bracket these, as in `https[:]//`.
_SELF_LINKING = re.compile(r":(?=//)|(?<=www)\.|@(?=\w)", re.IGNORECASE)
# An underscore inside a word is no emphasis, so names such as `get_weather` stay as they are.
_MARKUP = re.compile(r"[\\\[\]`*<~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def inert(text: str, limit: int = 600) -> str:
    bracketed = _SELF_LINKING.sub(r"[\g<0>]", visible(visible(text, limit), 2 * limit))
    return _MARKUP.sub(r"\\\g<0>", bracketed)


def address(url: str) -> str:
    """A scanned page's URL: still usable, with everything that could be markup percent-encoded."""
    return quote(shorten(url, 2000), safe=":/?=&%+,;", errors="replace")
