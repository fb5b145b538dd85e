"""From a position in a served script to the checkout: through its source map, or by its path."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

from webmcp_crawl.code.checkout import LIBRARY_FOLDERS, Checkout, Place, shared_ending
from webmcp_crawl.code.scripts import Script
from webmcp_crawl.code.source_map import SourceMap
from webmcp_crawl.records.tool import Source

_SCHEME_AND_HOST = re.compile(r"^[a-z][a-z0-9+.-]*://[^/]*", re.IGNORECASE)
_MAX_NAMESAKES = 50
_MAX_BUNDLED_FILES = 5000


@dataclass(frozen=True, slots=True)
class Trace:
    """What the checkout holds of one stack frame."""

    # The very position, where there is good reason to think that it is the same code.
    place: Place | None = None
    # The files that may be the frame's own, and the others in its bundle.
    files: tuple[str, ...] = ()
    bundled: frozenset[str] = frozenset()
    # It is a document of the scanned site, and `files` are at its path.
    own_document: bool = False


def trace(checkout: Checkout, source: Source, script: Script, *, own_site: bool) -> Trace:
    line, column = source.line or 0, source.column or 1
    if script.map is None:
        files = _namesakes(checkout, _served_paths(source.url), script.text)
        return Trace(_same_line(checkout, files, script.text, line, column), files, own_document=own_site)

    bundled = _bundled(checkout, script.map)
    if not (found := script.map.lookup(line, column)):
        return Trace(bundled=bundled)
    original, line, column = found
    path = _path(original.name)
    if original.content is not None:
        files = _namesakes(checkout, [path], original.content)
        return Trace(_same_line(checkout, files, original.content, line, column), files, bundled)
    # With no text to compare, another site's `src/index.js` would pass for this checkout's.
    files = _closest(checkout, path)
    sure = own_site and len(files) == 1 and line <= checkout.text(files[0]).count("\n") + 1
    return Trace(Place(files[0], line, column) if sure else None, files, bundled)


@lru_cache(maxsize=8)
def _bundled(checkout: Checkout, source_map: SourceMap) -> frozenset[str]:
    originals = source_map.originals[:_MAX_BUNDLED_FILES]
    return frozenset(file for original in originals for file in _closest(checkout, _path(original.name)))


def _path(name: str) -> str:
    """The path in a URL or in a bundler's name for a file, such as `webpack://app/./src/a.ts?1f`."""
    path = unquote(re.split(r"[?#]", _SCHEME_AND_HOST.sub("", name), maxsplit=1)[0]).replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".", "..", "[project]")]
    return "" if LIBRARY_FOLDERS.intersection(parts) else "/".join(parts)


def _served_paths(url: str) -> list[str]:
    path = _path(url)
    return [path, f"{path}.html", f"{path}/index.html".lstrip("/")]


def _closest(checkout: Checkout, path: str) -> tuple[str, ...]:
    """The files whose path ends in `path`, or in which `path` ends."""
    files = checkout.alike(path)[:_MAX_NAMESAKES]
    whole = [file for file in files if f"/{file}".endswith(f"/{path}") or path.endswith(f"/{file}")]
    return tuple(file for file in whole if shared_ending(file, path) == shared_ending(whole[0], path))


def _namesakes(checkout: Checkout, paths: list[str], text: str | None) -> tuple[str, ...]:
    """The files that could have been served as one of `paths`: sources before builds, then exact copies."""
    closest = [file for path in paths for file in _closest(checkout, path)]
    others = [file for path in paths for file in checkout.alike(path)[:_MAX_NAMESAKES] if file not in closest]
    copies = [file for file in closest + others if checkout.text(file) == text]
    return tuple(sorted(dict.fromkeys(copies + closest), key=checkout.is_built))


def _same_line(
    checkout: Checkout, files: tuple[str, ...], text: str | None, line: int, column: int
) -> Place | None:
    """The position in a file that equals `text`, or in which a template or an edit has moved that line."""
    lines = (text or "").split("\n")
    if text is None or not 1 <= line <= len(lines):
        return None
    wanted = lines[line - 1 : line + 2]
    for file in files:
        if checkout.text(file) == text:
            return Place(file, line, column)
        own = checkout.text(file).split("\n")
        moved = [
            at for at, row in enumerate(own) if row == wanted[0] and own[at : at + len(wanted)] == wanted
        ]
        if len(moved) == 1:
            return Place(file, moved[0] + 1, column)
    return None
