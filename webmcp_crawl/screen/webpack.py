"""webpack's chunks, whose names are put together from a number and a table of hashes.

Only the function that does so is cut out of the bundle and parsed.
"""

import re
from itertools import islice

from webmcp_crawl.code.chunks import ChunkLinks
from webmcp_crawl.code.limits import Deadline, PastLimit
from webmcp_crawl.code.module import Module, ScriptRange
from webmcp_crawl.code.program import Program, View
from webmcp_crawl.screen.reading import FileReading

_LONGEST_FUNCTION = 1 << 16
_MOST_PLACES, _MOST_FUNCTIONS = 200, 4
# CPU seconds for one function, during which no other page gets a turn.
_SECONDS = 0.25
# How each begins, up to where the search has found it. Before webpack 5 it adds the public path itself.
_START = re.compile(rb"\.u ?= ?((?:function ?\(|\(?[\w$]+\)? ?=>))\Z")
_OLD_START = re.compile(rb"""\(([\w$]+)\)\s*\{\s*return\s+[\w$]+\.p ?\+ ?["']\Z""")
_TOKEN = re.compile(rb"""(?:"[^"]*+"|'[^']*+'|`[^`]*+`|\{[^{}()]*+\})|([(\[{])|([)\]}])|([,;])""")
_PUBLIC_PATH = re.compile(rb"""\.p ?= ?["'][^"'\s]{0,500}["'] ?[,;})]""")
_WANTED = re.compile(rb"\.e\(\d+\)")


def add_chunks(url: str, data: bytes, ends: list[int], reading: FileReading) -> None:
    """`ends` are where the search found what may be the start of such a function."""
    functions = (code for end in ends[:_MOST_PLACES] if b".js" in (code := _function(data, end)))
    for function in islice(functions, _MOST_FUNCTIONS):
        public = _PUBLIC_PATH.search(data, data.find(function[-40:])) or _PUBLIC_PATH.search(data)
        # With no table, the chunks are known only by the numbers that the code asks for.
        wanted = [] if b":" in function else _WANTED.findall(data)[:1000]
        runtime = b"".join(b"r%b;" % part for part in (b".u=" + function, *wanted))
        runtime += b"r%b;" % public[0][:-1] if public else b""
        if not (chunks := _chunks(url, runtime + b'document.createElement("script")')):
            reading.objection = "unread", "loads chunks whose names could not be worked out"
        # If even the first is not where it seems to be, the others were looked for in the wrong place.
        reading.scripts += chunks[:1]
        reading.guesses += chunks[1:]


def _chunks(url: str, runtime: bytes) -> list[str]:
    span = ScriptRange(0, len(runtime), "javascript")
    module = Module(url, "javascript", runtime, (span,))
    links = ChunkLinks(View(Program([module]), Deadline(_SECONDS)), module, url)
    try:
        links.read(span)
    except (PastLimit, RecursionError):
        return []
    return list(links.chunks)


def _function(data: bytes, end: int) -> bytes:
    before = data[max(0, end - 80) : end]
    if start := _START.search(before):
        return _expression(data, end - len(start[1]))
    if start := _OLD_START.search(before):
        return start[1] + b"=>" + _expression(data, end - 1)
    return b""


def _expression(data: bytes, start: int) -> bytes:
    depth = 0
    for token in _TOKEN.finditer(data, start, start + _LONGEST_FUNCTION):
        depth += bool(token[1]) - bool(token[2])
        if depth < 0 or (token[3] and depth == 0):
            return data[start : token.start()]
    return data[start : start + _LONGEST_FUNCTION]
