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

from webmcp_crawl.code.parsing import KINDS
from webmcp_crawl.text.decoding import NotText, decode

_SUFFIXES = (*KINDS, ".coffee")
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


def _is_generated(file: str, text: str) -> bool:
    minified = len(text) > 1000 * (text.count("\n") + 1)
    return file.endswith("js") and (minified or "# sourceMappingURL=" in text.rstrip().rpartition("\n")[2])


def is_test(file: str) -> bool:
    return bool(_TEST.search(file))


class Checkout:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.text = lru_cache(maxsize=64)(self._read)

    def alike(self, path: str) -> list[str]:
        """The files with the same name as `path`, those that share more of its folders first."""
        name = path.rpartition("/")[2]
        return sorted(self._by_name.get(name, ()), key=lambda file: (-shared_ending(file, path), len(file)))

    def is_built(self, file: str) -> bool:
        """Whether a build wrote the file. No pull request shows such a file, so its source is preferred."""
        return bool(_BUILT.search(file)) or _is_generated(file, self.text(file))

    def sources(self) -> Iterator[tuple[str, str]]:
        """Each file that a person may have written a tool or one of its texts in, with its text."""
        room = _MAX_SEARCHED_TOTAL
        for file in (file for files in self._by_name.values() for file in files if not _BUILT.search(file)):
            text = self._read(file, min(room, _MAX_SEARCHED_FILE))
            is_data = file.endswith((".json", ".mdx")) and "description" not in text.lower()
            if text and not is_data and not _is_generated(file, text):
                room -= len(text)
                yield file, text

    def _read(self, file: str, limit: int = _MAX_FILE_BYTES) -> str:
        path = self._root / file
        try:
            return decode(path.read_bytes(), strict=False) if path.stat().st_size <= limit else ""
        except (OSError, NotText):
            return ""

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for file in sorted(self._listing()):
            files[file.rpartition("/")[2]].append(file)
        return files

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
