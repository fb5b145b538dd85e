"""The files of a checkout.

Names that come from a page are only ever compared with a listing of the root, never opened. The listing
follows no symbolic link, so nothing outside the root can be read.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

_SUFFIXES = tuple(
    f".{suffix}"
    for suffix in (
        *("js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "coffee", "json", "yaml", "yml"),
        *("html", "htm", "xhtml", "vue", "svelte", "astro", "mdx", "php", "erb", "cshtml", "razor", "jsp"),
        *("liquid", "njk", "hbs", "ejs", "twig", "jinja", "j2", "tmpl", "gohtml", "heex"),
    )
)
LIBRARY_FOLDERS = frozenset({"node_modules", "bower_components", "site-packages"})
_BUILT = re.compile(r"(^|/)(dist|build|out|_site|_build|coverage|storybook-static)/|\.min\.js$")
_TEST = re.compile(r"(^|/)(tests?|__tests__|e2e|fixtures|mocks|__mocks__)/|\.(test|spec|stories)\.")
_MAX_FILE_BYTES = 16 << 20
_MAX_SEARCHED_FILE = 1 << 20
_MAX_SEARCHED_TOTAL = 64 << 20


@dataclass(frozen=True, slots=True)
class Place:
    """A position in the checkout; lines and columns count from 1."""

    file: str
    line: int
    column: int


def decode(content: bytes) -> str:
    """Text with one kind of line ending, so that a Windows checkout equals what a server sent."""
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return content.decode(encoding, "replace").replace("\r\n", "\n")


def is_test(file: str) -> bool:
    return bool(_TEST.search(file))


class Checkout:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.text = lru_cache(maxsize=64)(self._read)
        self.mentioning = lru_cache(maxsize=1024)(self._search)

    def alike(self, path: str) -> list[str]:
        """The files with the same name as `path`, those that share more of its folders first."""
        name = path.rpartition("/")[2]
        return sorted(self._by_name.get(name, ()), key=lambda file: (-shared_ending(file, path), len(file)))

    def is_built(self, file: str) -> bool:
        """Whether a build wrote the file. No pull request shows such a file, so its source is preferred."""
        if _BUILT.search(file):
            return True
        text = self.text(file)
        minified = len(text) > 1000 * (text.count("\n") + 1)
        return file.endswith("js") and (
            minified or "# sourceMappingURL=" in text.rstrip().rpartition("\n")[2]
        )

    def place(self, file: str, offset: int) -> Place:
        text = self.text(file)
        before = text[text.rfind("\n", 0, offset) + 1 : offset]
        # Browsers, source maps and SARIF all count columns in UTF-16 units.
        return Place(file, text.count("\n", 0, offset) + 1, len(before.encode("utf-16-le")) // 2 + 1)

    def offset(self, place: Place) -> int:
        lines = self.text(place.file).split("\n", place.line)[: place.line]
        return sum(len(line) + 1 for line in lines[:-1]) + min(place.column - 1, len(lines[-1]))

    def _search(self, word: str) -> list[str]:
        """The source files that could define a tool and hold `word`."""
        return [file for file, text in self._descriptive.items() if word in text and not self.is_built(file)]

    def _read(self, file: str, limit: int = _MAX_FILE_BYTES) -> str:
        path = self._root / file
        try:
            return decode(path.read_bytes()) if path.stat().st_size <= limit else ""
        except OSError:
            return ""

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for file in sorted(self._listing()):
            files[file.rpartition("/")[2]].append(file)
        return files

    @cached_property
    def _descriptive(self) -> dict[str, str]:
        texts, room = {}, _MAX_SEARCHED_TOTAL
        for file in (file for files in self._by_name.values() for file in files if not _BUILT.search(file)):
            text = self._read(file, min(room, _MAX_SEARCHED_FILE))
            if "description" in text.lower():
                texts[file] = text
                room -= len(text)
        return texts

    def _listing(self) -> Iterator[str]:
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                entries = list(os.scandir(self._root / folder))
            except OSError:
                continue
            for entry in entries:
                if (
                    entry.name.startswith(".")
                    or entry.name in LIBRARY_FOLDERS
                    or not entry.name.isprintable()
                ):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{entry.name}/")
                elif entry.is_file(follow_symlinks=False) and entry.name.lower().endswith(_SUFFIXES):
                    yield folder + entry.name


def shared_ending(first: str, second: str) -> int:
    """How many of their last segments two paths share."""
    pairs = list(zip(reversed(first.split("/")), reversed(second.split("/")), strict=False))
    return next((count for count, (one, other) in enumerate(pairs) if one != other), len(pairs))
