"""How a build folder is meant to be hosted: which folder is the site's root, and under which path."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urljoin

from webmcp_crawl.errors import UsageError

PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
# The last is the front page of an Angular build that also renders on a server.
INDEXES = ("index.html", "index.htm", "index.csr.html")
_SITE = "http://site.invalid"


@dataclass(frozen=True, slots=True)
class Build:
    root: Path
    # The path at which `root` is hosted. It begins and ends with a slash.
    base: str
    # Whether scripts or styles that the front page names were found, which confirms `root` and `base`.
    confirmed: bool
    # The path of each HTML file under `root`, base included, with the front page first.
    paths: tuple[str, ...]
    # The HTML files of the given folder that lie outside `root`.
    left_out: tuple[Path, ...]


def read_build(given: str | Path) -> Build:
    folder = Path(given).resolve()
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise UsageError(f"--serve: {given} {problem}. Name the folder that the site's build writes.")
    pages = sorted(_files(folder, folder, PAGE_SUFFIXES), key=lambda page: (len(page.parts), page))
    if not pages:
        raise UsageError(f"--serve: {given} has no HTML pages. Build the site, and name its output folder.")
    indexes = [page for page in pages if page.name in INDEXES]
    # A folder with a page of its own is the root, whatever lies deeper.
    own = [page for page in (*indexes, *pages) if page.parent == folder]
    root, base, confirmed = _best_fit(folder, (own or indexes or pages)[0], indexes)
    if other := next((index for index in indexes if not index.is_relative_to(root)), None):
        first, second = (Path(given, each.relative_to(folder)) for each in (root, other.parent))
        raise UsageError(f"--serve: {given} holds several sites, such as {first} and {second}. Name one.")
    paths = {_path_of(page, root, base) for page in pages if page.is_relative_to(root)}
    left_out = tuple(page for page in pages if not page.is_relative_to(root))
    return Build(root, base, confirmed, tuple(sorted(paths, key=lambda path: (path != base, path))), left_out)


def script_paths(build: Build) -> dict[str, Path]:
    files = sorted(_files(build.root, build.root, (".js", ".mjs")))
    return {_path_of(file, build.root, build.base): file for file in files}


def is_private(name: str) -> bool:
    return name.startswith(".") and name != ".well-known"


def is_inside(root: Path, path: Path) -> bool:
    """Whether `path` exists, and neither it nor a link on the way leads out of `root` or to a dotfile."""
    try:
        parts = (*path.relative_to(root).parts, *path.resolve(strict=True).relative_to(root).parts)
    except (OSError, ValueError, RuntimeError):
        return False
    return not any(map(is_private, parts))


def _best_fit(folder: Path, front: Path, indexes: list[Path]) -> tuple[Path, str, bool]:
    """The root and base under which most of the files that the front page names exist."""
    markup = _References(front)
    declared = _local(urljoin(f"{_SITE}/", markup.base or "/"), "/").rpartition("/")[0] + "/"
    # A build for a sub-path names /shop/assets/app.js, and holds assets/app.js.
    prefixes = {path[: end + 1] for path in markup.paths("/") for end, char in enumerate(path) if char == "/"}

    def found(root: Path, base: str) -> int:
        named = markup.paths(_path_of(front, root, base))
        return sum(is_inside(root, root / path[len(base) :]) for path in named if path.startswith(base))

    def fit(choice: tuple[Path, str]) -> tuple[int, bool, bool, int, int]:
        root, base = choice
        files, whole = found(root, base), all(index.is_relative_to(root) for index in indexes)
        # With no file to go by, the folder that was given stays the root.
        return files, whole, base == declared, -len(base), len(root.parts) * (1 if files else -1)

    roots = [root for root in front.parents if root.is_relative_to(folder) and not root.is_symlink()]
    root, base = max(((root, base) for root in roots for base in sorted({"/", declared, *prefixes})), key=fit)
    return root, base, found(root, base) > 0


class _References(HTMLParser):
    """A page's `<base>`, and the scripts and styles that it names."""

    def __init__(self, page: Path) -> None:
        super().__init__()
        self.base = ""
        self._named: list[str] = []
        try:
            self.feed(os.fsdecode(page.read_bytes()))
        except OSError as error:
            raise UsageError(f"--serve: cannot read {page}: {error.strerror}.") from None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value.strip() for name, value in attrs if value}
        url = values.get("src" if tag == "script" else "href", "")
        # A URL with a host names no file of the build.
        if not url or "//" in url:
            return
        if tag == "base":
            self.base = self.base or url
        elif tag == "script" or (tag == "link" and values.get("rel") in ("stylesheet", "modulepreload")):
            self._named.append(url)

    def paths(self, page_path: str) -> list[str]:
        """The paths that a browser would request, with the page at `page_path`."""
        base = urljoin(_SITE + page_path, self.base)
        return [path for url in self._named if (path := _local(urljoin(base, url), ""))]


def _local(url: str, otherwise: str) -> str:
    path = url.partition("#")[0].partition("?")[0].removeprefix(_SITE)
    return unquote(path) if path.startswith("/") else otherwise


def _path_of(page: Path, root: Path, base: str) -> str:
    path = base + page.relative_to(root).as_posix()
    # An app's router knows `/`, and shows its "not found" view at `/index.html`.
    return path.removesuffix(page.name) if page.name in ("index.html", "index.csr.html") else path


def _files(
    root: Path, folder: Path, suffixes: tuple[str, ...], above: tuple[Path, ...] = ()
) -> Iterator[Path]:
    if folder.resolve() in above:
        return
    try:
        children = [
            child for child in folder.iterdir() if child.name != "node_modules" and is_inside(root, child)
        ]
    except OSError as error:
        raise UsageError(f"--serve: cannot read {folder}: {error.strerror}.") from None
    for child in children:
        if child.is_dir():
            yield from _files(root, child, suffixes, (*above, folder.resolve()))
        elif child.suffix.lower() in suffixes:
            yield child
