"""Names and descriptions as words."""

import re
from functools import lru_cache

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.memo import remember_last
from webmcp_crawl.text.disguise import fold

_VALID_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_ALIKE = str.maketrans("01i|35$", "ollless")
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n\s*\n|\n\s*[-*#]")


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


def plain(text: str) -> str:
    """Without fullwidth, confusable or invisible characters."""
    return text if text.isascii() else fold(text)


def is_valid_name(name: str) -> bool:
    """Whether the browser accepts the name. A polyfill may accept any."""
    return bool(_VALID_NAME.fullmatch(name))


def skeleton(name: str) -> str:
    """Equal for names that a reader would take for one another: `get_cart`, `getCart`, `gеt-cаrt`."""
    letters = re.sub(r"[\W_]+", "", fold(name).casefold().translate(_ALIKE))
    return letters.replace("rn", "m").replace("vv", "w")


def name_words(name: str) -> list[str]:
    """`getHTMLPage`, `get_html_page` and `get-html.page` all give get, html, page."""
    return list(_split(name[:256]))


@lru_cache(maxsize=4096)
def _split(name: str) -> tuple[str, ...]:
    return tuple(map(str.lower, _NAME_WORD.findall(plain(name))))


@remember_last
def sentences(tool: Tool) -> list[str]:
    """The first few sentences of the description, or else of the title, in lower case."""
    opening = plain((tool.description.strip() or tool.title or "")[:600]).lower()
    return [" ".join(sentence.split()) for sentence in _SENTENCE_END.split(opening, maxsplit=6)[:6]]


def purpose(tool: Tool) -> str:
    """The first sentence. It says what the tool does; later ones also speak of other things."""
    return sentences(tool)[0]


def topic(tool: Tool) -> str:
    """The name's words and the first sentence."""
    return f"{' '.join(name_words(tool.name))}. {purpose(tool)}"
