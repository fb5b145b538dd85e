"""The tags of a document or a component.

HTML parsers end a tag at the `>` of Svelte's `on:submit={() => send()}`, and lose the attributes after it.
Only start tags and their offsets are needed here, so they are read without building a tree.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape

_OPENING = re.compile(rb"<(?:!--|(/?[a-zA-Z][^\s/>]*+))")
_NAME = rb"[\s/]*+([^\s/>][^\s/>=]*+)"
_VALUE = rb""""[^"]*+"?|'[^']*+'?|[^\s>]*+"""
_BRACES = rb"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
_ATTRIBUTE = re.compile(_NAME + rb"(?:\s*+=\s*+(" + _VALUE + rb"))?")
_COMPONENT_ATTRIBUTE = re.compile(_NAME + rb"(?:\s*+=\s*+(" + _BRACES + b"|" + _VALUE + rb"))?")
_RAW_TEXT = {
    name: re.compile(b"</" + name.encode(), re.IGNORECASE)
    for name in ("script", "style", "textarea", "title")
}
# How Vue, Alpine and Angular mark an attribute whose value is an expression.
_BOUND = re.compile(r"(?:v-bind|x-bind)?:(.+)|\[(?:attr\.)?(.+)\]")
_MAX_EXPRESSION = 1 << 14


@dataclass(frozen=True, slots=True)
class Attribute:
    text: str
    # The bytes of the value, inside its quotes or braces.
    start: int
    end: int
    # The value is a JavaScript expression.
    bound: bool = False


@dataclass(frozen=True, slots=True)
class Tag:
    """A start tag, or an end tag with a name such as `/form`."""

    name: str
    start: int
    attributes: dict[str, Attribute]
    # The bytes of a script's text.
    content: tuple[int, int]

    def get(self, name: str) -> str:
        return self.attributes[name].text if name in self.attributes else ""


def tags(data: bytes, *, component: bool = False) -> Iterator[Tag]:
    at = 0
    while opening := _OPENING.search(data, at):
        if opening[1] is None:
            at = data.find(b"-->", opening.start() + 2)
            if at < 0:
                return
            continue
        name, at = opening[1].decode(errors="replace").lower(), opening.end()
        attributes: dict[str, Attribute] = {}
        while match := _next_attribute(data, at, component):
            attributes.setdefault(*_attribute(match, component))
            at = match.end()
        start = at = data.find(b">", at) + 1 or len(data)
        if name in _RAW_TEXT and not (component and data[start - 2 : start] == b"/>"):
            closing = _RAW_TEXT[name].search(data, start)
            at = closing.start() if closing else len(data)
        yield Tag(name, opening.start(), attributes, (start, at))


def _next_attribute(data: bytes, at: int, component: bool) -> re.Match[bytes] | None:
    plain = _ATTRIBUTE.match(data, at)
    if component and plain and (plain[2] or b"").startswith(b"{"):
        return _COMPONENT_ATTRIBUTE.match(data, at, at + _MAX_EXPRESSION) or plain
    return plain


def _attribute(match: re.Match[bytes], component: bool) -> tuple[str, Attribute]:
    name, value = match[1].decode(errors="replace").lower(), match[2] or b""
    start, end = match.span(2) if value else (match.end(), match.end())
    braces = component and value.startswith(b"{")
    if len(value) > 1 and (braces or value[:1] in (b'"', b"'")):
        start, end, value = start + 1, end - 1, value[1:-1]
    bound = _BOUND.fullmatch(name)
    text = unescape(value.decode(errors="replace").replace("\r\n", "\n"))
    return (bound[1] or bound[2]) if bound else name, Attribute(text, start, end, braces or bool(bound))
