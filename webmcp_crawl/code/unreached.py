"""Which of the tools that the code defines a visit did not register."""

from collections import defaultdict
from collections.abc import Sequence

from webmcp_crawl.code.values import GAP
from webmcp_crawl.records.tool import Tool

# Many tools share a description as short as "Search".
_TELLING_LENGTH = 16


def unreached(defined: Sequence[Tool], seen: Sequence[Tool]) -> list[Tool]:
    """One tool for each name and description that was not seen."""
    versions: dict[str, list[Tool]] = defaultdict(list)
    for tool in seen:
        versions[tool.name].append(tool)
    definitions: dict[str, dict[str, Tool]] = defaultdict(dict)
    for tool in defined:
        definitions[tool.name].setdefault(tool.description, tool)
    # These may have got their names at run time, as from a wrapper that adds a prefix.
    strangers = [tool for tool in seen if tool.name not in definitions]
    found: list[Tool] = []
    for name, by_text in definitions.items():
        tools = list(by_text.values())
        if name in versions:
            others = [t for t in tools if not any(fits(t.description, v.description) for v in versions[name])]
            # If none fits, the page changes the text on its way, and it is not known which one was seen.
            found += others if len(others) < len(tools) else []
        else:
            found += [tool for tool in tools if not any(_is_renamed(tool, other) for other in strangers)]
    return found


def _is_renamed(defined: Tool, seen: Tool) -> bool:
    telling = "name" in defined.unresolved or len(defined.description.strip(GAP)) >= _TELLING_LENGTH
    return telling and fits(defined.name, seen.name) and fits(defined.description, seen.description)


def fits(read: str, seen: str) -> bool:
    """Whether `seen` holds the text, or of a text with gaps, its longest piece or half of its pieces."""
    pieces = [piece for piece in read.split(GAP) if piece.strip()]
    found = [piece for piece in pieces if piece.strip() in seen]
    return not pieces or max(pieces, key=len) in found or 2 * len(found) > len(pieces)
