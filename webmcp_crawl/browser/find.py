"""Finding a Chromium. As a script: print the one that a scan would use; with --both, one of each build."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from webmcp_crawl.errors import UsageError

HOW_TO_GET_ONE = (
    "Install Chromium 156 or later with `python -m playwright install --with-deps chromium` or your package "
    "manager (`apt-get install chromium-headless-shell`), or name one with --browser PATH."
)
# The headless shell comes first: it needs less CPU and memory for the same tools.
_ON_PATH = {
    "shell": ("chromium-headless-shell", "chrome-headless-shell"),
    "full": ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
}
_IN_PLAYWRIGHT = {
    "shell": (
        "chromium_headless_shell-*/*/chrome-headless-shell*",
        "chromium_headless_shell-*/*/headless_shell",
    ),
    "full": ("chromium-*/*/chrome", "chromium-*/*/chrome.exe", "chromium-*/*/*.app/Contents/MacOS/*"),
}
_APPLICATIONS = (
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)


def _playwright_home() -> Path:
    if chosen := os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        return Path(chosen)
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches/ms-playwright"
    cache = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    return Path(cache or Path.home() / ".cache") / "ms-playwright"


def _candidates(build: str) -> Iterator[Path]:
    home = _playwright_home()
    downloaded = [path for pattern in _IN_PLAYWRIGHT[build] for path in home.glob(pattern)]
    yield from sorted(downloaded, key=lambda path: -_revision(path.relative_to(home)))
    yield from (Path(found) for name in _ON_PATH[build] if (found := shutil.which(name)))
    if build == "full":
        yield from map(Path, _APPLICATIONS)


def _revision(path: Path) -> int:
    return int(re.sub(r"\D", "", path.parts[0]) or 0)


def _runnable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)


def find_builds() -> dict[str, Path]:
    """The first of each build, `shell` and `full`, that this machine has."""
    found = {build: next(filter(_runnable, _candidates(build)), None) for build in _ON_PATH}
    return {build: path for build, path in found.items() if path}


def find_browsers(chosen: Path | None, *, headed: bool = False) -> list[Path]:
    """The browser that the user chose, or else all that this machine has, best first."""
    if chosen is not None:
        path = Path(shutil.which(chosen) or chosen)
        if not _runnable(path):
            raise UsageError(f"The browser {chosen} is not an executable file. {HOW_TO_GET_ONE}")
        return [path]
    builds = ["full"] if headed else list(_ON_PATH)
    found = [path for build in builds for path in _candidates(build) if _runnable(path)]
    if not found:
        raise UsageError(f"No Chromium{' with windows' if headed else ''} was found. {HOW_TO_GET_ONE}")
    return list({path.resolve(): path for path in found}.values())


def find_browser(chosen: Path | None) -> Path:
    return find_browsers(chosen)[0]


if __name__ == "__main__":
    _paths = list(find_builds().values())
    _wanted = 2 if "--both" in sys.argv else 1
    print(*_paths[:_wanted], sep="\n")
    sys.exit(len(_paths) < _wanted)
