"""The signs in a script, and the files that it names, from its bytes."""

import contextlib
import re

from ada_url import join_url

from webmcp_crawl.code import signs
from webmcp_crawl.screen import webpack
from webmcp_crawl.screen.reading import FileReading
from webmcp_crawl.screen.search import MOST_HITS, Mark, search

_LONGEST_NAME = 600
_NAME = rb"""(?:[^\s"'`<>\\{}]|\\+/|\\u002[6fF])"""
# Matched backwards from a file's ending, which costs a fraction of a search forwards.
_STEM_REVERSED = re.compile(rb"""[\w$\])~-][^\s"'`<>{},;]*+(?:["'`](=ferh)?|\})""")
_QUERY = re.compile(rb"(\?" + _NAME + rb"*+)?")
_STRING = re.compile(_NAME + rb"++")
_POLICY = re.compile(rb"""[^"`]{0,500}""")
_SOURCE = re.compile(rb"""(?:\bsrc\s*=\s*|["']src["']\s*,\s*)\\*["'`](""" + _NAME + rb"++)")
_ESCAPE = re.compile(rb"\\+(?:/|u002([6fF]))")
_CONTAINER = re.compile(rb"[A-Z]+-[A-Z0-9]+\Z")
_MOST_CONTAINERS = 8
# The paths of a bundle's own sources, the end of a name that is put together, and an event of Google's.
_NO_FILE = re.compile(r"node_modules/|^[.-]\w|^gtm\.js$")
_NAVIGATES = re.compile(
    rb"location(?:\.href|\.pathname)?\s*=[^=]|location\.(?:replace|assign|reload)\s*\(|\.submit\(\)"
)
# Every router sets the location. Only a script this short is there to do nothing else.
_SHORT_SCRIPT = 4096
_ABSOLUTE = ("http://", "https://", "//")


def resolve(base: str, reference: str) -> str | None:
    """The URL that a browser would ask for, if it is on the web."""
    with contextlib.suppress(ValueError):
        if (url := join_url(base, reference)).startswith(("http://", "https://")):
            return url.partition("#")[0]
    return None


def read_script(url: str, data: bytes) -> FileReading:
    reading = FileReading(len(data), navigates=len(data) < _SHORT_SCRIPT and navigates(data))
    read_code(url, data, reading)
    return reading


def navigates(code: bytes) -> bool:
    return _NAVIGATES.search(code) is not None


def read_code(url: str, data: bytes, reading: FileReading) -> None:
    """Add what `data` shows to `reading`. `url` is what its imports are relative to."""
    if not (hits := search(data)):
        return
    if sign := _sign(data, hits):
        reading.objection = "sign", sign
    elif len(hits) >= MOST_HITS:
        reading.objection = "budget", "names too many files"
    else:
        References(url, data, reading).read(hits)


def _sign(data: bytes, hits: list[tuple[int, int]]) -> str | None:
    for mark, end in hits:
        if mark == Mark.MENTION and (word := signs.mention(data[max(0, end - 16) : end + 16])):
            return f"mentions {word}"
        policy = _POLICY.match(data, end) if mark == Mark.ALLOW else None
        if policy and signs.delegates_tools(policy[0].decode("latin-1")):
            return "lets a frame have tools"
    return None


class References:
    def __init__(self, url: str, data: bytes, reading: FileReading) -> None:
        self._url, self._data, self._reading = url, data, reading
        self._named: set[bytes] = set()
        self._containers: list[str] = []

    def read(self, hits: list[tuple[int, int]]) -> None:
        data, loaders = self._data, []
        ids = (
            _CONTAINER.search(data, max(0, end - 20), end - 1) for mark, end in hits if mark == Mark.CONTAINER
        )
        self._containers = list(dict.fromkeys(found[0].decode() for found in ids if found))[:_MOST_CONTAINERS]
        for mark, end in hits:
            if mark == Mark.FILE:
                self._file(end - 1)
            elif mark == Mark.IMPORT:
                self._import(end - 1)
            elif mark == Mark.LOADER and data[end - 1] in b"\"'":
                # (function (window, document, tag, url) { … })(window, document, "script", "https://…")
                if (name := _STRING.match(data, end, end + _LONGEST_NAME)) and b"/" in name[0]:
                    self._guess(name[0])
            elif mark in (Mark.ELEMENT, Mark.LOADER):
                self._element(end)
            elif mark in (Mark.WEBPACK, Mark.OLD_WEBPACK):
                loaders.append(end)
        if loaders:
            webpack.add_chunks(self._url, data, loaders, self._reading)

    def _file(self, end: int) -> None:
        """A string that ends in `.js`. Whatever a bundler or a loader does with it, it may be a file."""
        data = self._data
        dot = data.rfind(b".", 0, end)
        stem = _STEM_REVERSED.match(data[max(0, dot - _LONGEST_NAME) : dot][::-1])
        # A link to a script shows it, and does not run it.
        if stem and not stem[1] and (query := _QUERY.match(data, end, end + _LONGEST_NAME)):
            self._guess(data[dot - stem.end() + 1 : query.end()])

    def _import(self, start: int) -> None:
        data = self._data
        if (name := _STRING.match(data, start, start + _LONGEST_NAME)) and name[0] not in self._named:
            text, whole = _text(name[0]), data[name.end() : name.end() + 1] == data[start - 1 : start]
            joined = data[name.end() + 1 : name.end() + 4].lstrip().startswith((b"+", b".c"))
            if whole and not joined and text.startswith(("./", "../", "/", *_ABSOLUTE)):
                self._named.add(name[0])
                self._reading.scripts += filter(None, [resolve(self._url, text)])

    def _element(self, end: int) -> None:
        data = self._data
        stop = data.find(b">" if data[end - 1] in b" \\" else b"createElement", end, end + _LONGEST_NAME)
        if source := _SOURCE.search(data, end - 1, stop if stop > 0 else end + _LONGEST_NAME):
            if data[end - 6 : end].lower() == b"iframe":
                self._reading.frames.append(_text(source[1]))
            elif not source[1].endswith(b"/"):
                self._guess(source[1])

    def _guess(self, written: bytes) -> None:
        if written in self._named or _NO_FILE.search(name := _text(written)):
            return
        self._named.add(written)
        # A tag manager's snippet joins its container's id to the URL.
        endings = self._containers if self._containers and name.endswith("id=") else [""]
        for whole in (name + ending for ending in endings):
            self._place(whole)

    def _place(self, name: str) -> None:
        if name.startswith(_ABSOLUTE):
            self._reading.guesses += filter(None, [resolve(self._url, name)])
        elif beside := self._beside(name):
            self._reading.guesses.append(beside)
        else:
            # A loader reads it from the script's URL, and an element's `src` from the document's.
            self._reading.guesses += filter(None, [resolve(self._url, name)])
            self._reading.relative.append(name)

    def _beside(self, name: str) -> str | None:
        """Vite and Next list chunks as paths from a folder that the script, or a document's, is itself in."""
        folder, slash, _ = name.partition("/")
        for url in (self._url, *self._reading.scripts[:8]) if slash and folder.strip(".") else ():
            if (at := url.partition("?")[0].rfind(f"/{folder}/", url.index("//") + 2)) >= 0:
                return resolve(url[: at + 1], name)
        return None


def _text(written: bytes) -> str:
    if b"\\" in written:
        written = _ESCAPE.sub(lambda escape: b"&" if escape[1] == b"6" else b"/", written)
    return written.decode(errors="replace").replace("&amp;", "&")
