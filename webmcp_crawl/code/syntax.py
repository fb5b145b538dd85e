"""A syntax tree, entered at the places that a text search finds. Walking all of it would be far slower."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from webmcp_crawl.code.limits import Deadline, PastLimit

Grammar = Literal["javascript", "typescript", "tsx"]
_LANGUAGES = {
    "javascript": Language(tree_sitter_javascript.language()),
    "typescript": Language(tree_sitter_typescript.language_typescript()),
    "tsx": Language(tree_sitter_typescript.language_tsx()),
}
FUNCTIONS = frozenset(
    {
        *("arrow_function", "function_expression", "function_declaration", "method_definition"),
        *("generator_function", "generator_function_declaration"),
    }
)
STRINGS = frozenset({"string", "template_string"})
# Each has the value of the expression inside it. A promise stands for what it resolves to.
TRANSPARENT = frozenset(
    {
        *("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"),
        *("await_expression", "jsx_expression"),
    }
)
_PIECE = 1 << 14
_MAX_NESTING = 2000
# After this many searches for a name in a long stretch, an index of all names is cheaper.
_SEARCHES_BEFORE_INDEX = 1000
_WORD = re.compile(rb"[\w$\x80-\xff]+")
_ESCAPE = re.compile(r"\\(?:u\{([\da-fA-F]{1,6})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}


class Syntax:
    """One script: a whole file, or the part of a document that starts at byte `offset`."""

    def __init__(self, url: str, data: bytes, offset: int, grammar: Grammar, deadline: Deadline) -> None:
        self.url, self.data, self.offset = url, data, offset
        # Handing the text over in pieces lets the parse be ended, and lets other threads run meanwhile.
        tree = Parser(_LANGUAGES[grammar]).parse(
            lambda start, _: b"" if deadline.passed else data[start : start + _PIECE]
        )
        deadline.check()
        self.root = tree.root_node
        # What other parts of this package have worked out about a node, so that it goes with the tree.
        self.notes: dict[tuple[str, int], Any] = {}
        self._parents: dict[int, Node | None] = {self.root.id: None}
        self._searches = 0
        self._index: dict[bytes, list[int]] | None = None

    def text(self, node: Node | None) -> str:
        return self.data[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def at(self, offset: int) -> Node:
        """The smallest named node that holds this byte."""
        return self.root.named_descendant_for_byte_range(offset, offset + 1) or self.root

    def matches(self, pattern: re.Pattern[bytes], within: Node | None = None) -> Iterator[Node]:
        start, end = (within.start_byte, within.end_byte) if within else (0, len(self.data))
        return (self.at(match.start()) for match in pattern.finditer(self.data, start, end))

    def parent(self, node: Node) -> Node | None:
        # tree-sitter finds a parent by descending from the root, so one descent records them all.
        if node.id not in self._parents:
            above = self.root
            for _ in range(_MAX_NESTING):
                below = above.child_with_descendant(node)
                if below is None:
                    return None
                self._parents[below.id] = above
                if below.id == node.id:
                    break
                above = below
            else:
                raise PastLimit("is nested too deeply")
        return self._parents[node.id]

    def ancestors(self, node: Node) -> Iterator[Node]:
        above = self.parent(node)
        while above is not None:
            yield above
            above = self.parent(above)

    def user(self, node: Node) -> tuple[Node, Node]:
        """The node that uses this one's value, and its child that holds it. Parentheses are skipped."""
        for above in self.ancestors(node):
            # Bundlers write `(0, f)(…)` to call a function without `this`.
            last = above.type == "sequence_expression" and above.end_byte == node.end_byte
            if above.type not in TRANSPARENT and not last:
                return above, node
            node = above
        return self.root, node

    def words(self, name: str, within: Node) -> Iterator[Node]:
        """The node at each place where `name` stands as a whole word."""
        word, start, end = name.encode(), within.start_byte, within.end_byte
        self._searches += end - start > _PIECE
        if self._index is None and self._searches > _SEARCHES_BEFORE_INDEX:
            index = defaultdict(list)
            for match in _WORD.finditer(self.data):
                index[match[0]].append(match.start())
            self._index = index
        if self._index is None:
            return map(self.at, find_word(self.data, word, start, end))
        offsets = self._index.get(word, [])
        return map(self.at, offsets[bisect_left(offsets, start) : bisect_left(offsets, end)])

    def literal(self, node: Node | None) -> str | None:
        """The value of a string that is written out in full."""
        if node is None or node.type not in STRINGS:
            return None
        if any(part.type == "template_substitution" for part in node.named_children):
            return None
        return unescape(self.text(node)[1:-1])

    def key(self, node: Node | None) -> str:
        """A property's name, quoted or not."""
        return self.literal(node) or self.text(node)

    def last_name(self, node: Node | None) -> str:
        """The `c` of `c`, `a.b.c` or `(0, a.c)`; empty for any other expression."""
        node = node and unwrap(node)
        if node is None:
            return ""
        if node.type == "member_expression":
            return self.text(field(node, "property"))
        if node.type == "subscript_expression":
            return self.literal(field(node, "index")) or ""
        return self.text(node) if node.type == "identifier" else ""

    def callee(self, call: Node) -> str:
        return self.last_name(field(call, "function") or field(call, "constructor"))

    def call_given(self, node: Node) -> Node | None:
        """The call that has this node as an argument."""
        user, _ = self.user(node)
        return self.parent(user) if user.type == "arguments" else None

    def call_of(self, node: Node) -> Node | None:
        """The call that calls this node."""
        user, _ = self.user(node)
        return user if user.type in ("call_expression", "new_expression") else None


def find_word(data: bytes, word: bytes, start: int, end: int) -> Iterator[int]:
    if len(word) < 4:
        # A minified name is part of thousands of other words, which a pattern passes over far faster.
        yield from (match.start() for match in _whole_word(word).finditer(data, start, end) if word)
        return
    while (at := data.find(word, start, end)) >= 0:
        start = at + len(word)
        if not _WORD.match(data, start, start + 1) and not (at and _WORD.match(data, at - 1, at)):
            yield at


@lru_cache(maxsize=4096)
def _whole_word(word: bytes) -> re.Pattern[bytes]:
    letter, escaped = rb"[\w$\x80-\xff]", re.escape(word)
    return re.compile(escaped + rb"(?!" + letter + rb")(?<!" + letter + escaped + rb")")


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    """A node's named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def arguments(call: Node) -> list[Node]:
    given = field(call, "arguments")
    return parts(given) if given and given.type == "arguments" else []


def unwrap(node: Node) -> Node:
    while (node.type in TRANSPARENT or node.type in ("sequence_expression", "type_assertion")) and (
        inside := parts(node)
    ):
        node = inside[0] if node.type in TRANSPARENT else inside[-1]
    return node


def receiver(call: Node) -> Node | None:
    """The `a` of `a.b()`."""
    function = field(call, "function")
    return field(unwrap(function), "object") if function else None


def unescape(text: str) -> str:
    """The value of the text between a string's quotes."""
    text = text.replace("\r\n", "\n")
    if "\\" not in text:
        return text
    # JavaScript writes a character outside the basic plane as two escapes, which UTF-16 joins.
    return _ESCAPE.sub(_escaped, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped(match: re.Match[str]) -> str:
    if match[4] is not None:
        return _ESCAPED.get(match[4], match[4])
    with suppress(ValueError):
        return chr(int(match[1] or match[2] or match[3], 16))
    return "\ufffd"
