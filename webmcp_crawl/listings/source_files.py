"""Which files of a folder are a project's own source code."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from webmcp_crawl.code.parsing import KINDS
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.text.decoding import decode

_BUILD_OUTPUT = (
    *("dist/", "build/", "out/", "_site/", "coverage/", "storybook-static/", "*.d.ts"),
    *(".next/", ".nuxt/", ".output/", ".svelte-kit/", ".angular/"),
    # Inside `src` or `app`, a folder with one of these names is more likely a route or a feature.
    *(f"!**/{top}/**/{name}/" for top in ("src", "app") for name in ("build", "out", "coverage")),
)
_DEPENDENCIES = (
    *("node_modules/", "bower_components/", "vendor/", "third_party/", "site-packages/"),
    *(".yarn/", ".git/", "*.min.js"),
)
_TESTS = (
    *("test/", "tests/", "__tests__/", "e2e/", "cypress/", "fixtures/", "__fixtures__/", "__mocks__/"),
    *("*.test.*", "*.test-d.*", "*.e2e.*", "*.cy.*", "*.spec.*", "*.stories.*"),
)
_LEFT_OUT = GitIgnoreSpec.from_lines((*_BUILD_OUTPUT, *_DEPENDENCIES, *_TESTS))


class _IgnoreFile(NamedTuple):
    folder: Path
    patterns: GitIgnoreSpec


class UnreadPath(NamedTuple):
    path: Path
    reason: str


def is_source(path: Path) -> bool:
    """JSON and MDX are data and prose. `lint` takes a JSON file that it is given for a listing."""
    return path.suffix.lower() in KINDS.keys() - {".json", ".mdx"}


def repository_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if (folder / ".git").exists()), None)


def source_files(top: Path) -> Iterator[Path | UnreadPath]:
    """The source files below an absolute path, in a fixed order. The folder itself is never ignored."""
    repository = repository_of(top) or top
    inherited = _ignore_file(repository, ".git/info/exclude")
    for folder in reversed(top.parents):
        if folder.is_relative_to(repository):
            inherited += _ignore_file(folder)
    folders = [(top, [] if _is_ignored(top, True, inherited) else inherited)]
    while folders:
        folder, ignores = folders.pop()
        ignores = ignores + _ignore_file(folder)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            yield UnreadPath(folder, error.strerror or "it cannot be listed")
            continue
        below = []
        for entry in entries:
            path, is_folder = Path(entry.path), os.path.isdir(entry.path)
            if not (is_folder or is_source(path)):
                continue
            if _is_ignored(path, is_folder, [_IgnoreFile(top, _LEFT_OUT)]) or _is_ignored(
                path, is_folder, ignores
            ):
                continue
            if entry.is_symlink():
                # What a link inside the folder leads to is read in its own place.
                if not Path(os.path.realpath(path)).is_relative_to(top):
                    yield UnreadPath(path, "it is a link that leaves the folder")
            elif not is_folder:
                yield path
            elif not os.path.isfile(RunFolder(path).pages_file):
                below.append((path, ignores))
        folders += reversed(below)


def _ignore_file(folder: Path, name: str = ".gitignore") -> list[_IgnoreFile]:
    if not os.path.isfile(file := folder / name):
        return []
    try:
        lines = decode(file.read_bytes(), strict=False).splitlines()
        return [_IgnoreFile(folder, GitIgnoreSpec.from_lines(lines))]
    except (OSError, ValueError):
        # Without its patterns, more is read and nothing is missed.
        return []


def _is_ignored(path: Path, is_folder: bool, ignores: list[_IgnoreFile]) -> bool:
    """As in git, the nearest file with a pattern that matches decides."""
    for folder, patterns in reversed(ignores):
        match = patterns.check_file(path.relative_to(folder).as_posix() + "/" * is_folder)
        if path != folder and match.include is not None:
            return match.include
    return False
