"""Make sure that there is a Chromium to scan with: the one here, Playwright's, or the system's package."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from webmcp_crawl.browser.find import find_browsers, find_builds
from webmcp_crawl.errors import UsageError

DOWNLOAD_SECONDS = 300
_PLAYWRIGHT = (sys.executable, "-m", "playwright")


@dataclass(frozen=True)
class PackageSource:
    install: tuple[str, ...]
    # The headless shell first, where there is one: it is the smaller download, and enough for a scan.
    packages: tuple[str, ...]
    refresh: tuple[str, ...] = ()
    needs_root: bool = True


_APT = ("apt-get", "-qq", "-o", "DPkg::Lock::Timeout=120")
_SOURCES = (
    PackageSource(
        (*_APT, "install", "--yes", "--no-install-recommends"),
        ("chromium-headless-shell", "chromium"),
        refresh=(*_APT, "update"),
    ),
    PackageSource(("dnf", "install", "--assumeyes"), ("chromium-headless", "chromium")),
    PackageSource(("zypper", "--non-interactive", "install"), ("chromium",)),
    PackageSource(("pacman", "--sync", "--needed", "--noconfirm"), ("chromium",)),
    PackageSource(("brew", "install", "--cask"), ("google-chrome",), needs_root=False),
)


def ensure_browser(*, both: bool) -> None:
    if not install(_has_both if both else _has_one):
        wanted = "both Chromium and its headless shell" if both else "a Chromium that starts"
        raise UsageError(
            f"Could not get {wanted}. With a connection, run '{' '.join(_PLAYWRIGHT)} install --with-deps "
            "chromium'; or install the system's packages; or name a browser in WEBMCP_CRAWL_BROWSER."
        )


def install(ready: Callable[[], bool]) -> bool:
    """Try each way in turn, and stop as soon as `ready` says so."""
    if ready():
        return True
    _say(f"Downloading Chromium with Playwright, for {DOWNLOAD_SECONDS // 60} minutes at most ...")
    if run_bounded([*_PLAYWRIGHT, "install", "chromium"], DOWNLOAD_SECONDS) and not ready():
        _say("It needs system libraries ...")
        _run([*_PLAYWRIGHT, "install-deps", "chromium"], as_root=True)
    if ready():
        return True
    source = next((source for source in _SOURCES if shutil.which(source.install[0])), None)
    if source is None:
        return False
    _say(f"Playwright's download did not work. Installing Chromium with {source.install[0]} ...")
    if source.refresh:
        _run(source.refresh, as_root=source.needs_root)
    # One at a time, since a distribution may lack one of them.
    return any(
        _run([*source.install, package], as_root=source.needs_root) and ready() for package in source.packages
    )


def run_bounded(command: Sequence[str], seconds: float) -> bool:
    """Whether the command succeeds in time. Behind a firewall that drops packets, a download never ends."""
    environment = {"PLAYWRIGHT_DOWNLOAD_CONNECTION_TIMEOUT": "10000", **os.environ}
    # Its own session, so that the downloader that it starts can be stopped with it.
    # Silent, because a failure prints stack traces, and there is another way to try.
    process = subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )
    try:
        return process.wait(seconds) == 0
    except subprocess.TimeoutExpired:
        return False
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _run(command: Sequence[str], *, as_root: bool) -> bool:
    sudo = []
    if as_root and os.geteuid() != 0:
        if not shutil.which("sudo"):
            _say(f"This needs root, and there is no sudo: {' '.join(command)}")
            return False
        # With nobody to type a password, fail at once.
        sudo = ["sudo"] if os.isatty(0) else ["sudo", "--non-interactive"]
    _say(" ".join([*sudo, *command]))
    return subprocess.run([*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *command]).returncode == 0


def _has_one() -> bool:
    try:
        return any(map(_starts, find_browsers(None)))
    except UsageError:
        return False


def _has_both() -> bool:
    builds = find_builds()
    return all(build in builds and _starts(builds[build]) for build in ("full", "shell"))


def _starts(browser: Path) -> bool:
    """Playwright's download can be complete and still lack system libraries."""
    try:
        return subprocess.run([browser, "--version"], capture_output=True, timeout=60).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
