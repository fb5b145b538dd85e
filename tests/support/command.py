"""Running the command as a user would."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.forking import run_forked
from tests.support.lanes import pages_at_once

COMMAND = [sys.executable, "-m", "webmcp_crawl"]
NO_OUTSIDE_NAMES = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.*"
)
# For every command that opens a browser.
OFFLINE = ["--browser-arg", NO_OUTSIDE_NAMES]


def run(*args, timeout=180, cwd=None, **options):
    """With an option of `subprocess.run`, such as `env`, the command gets an interpreter of its own."""
    args = list(map(str, args))
    if not options:
        return run_forked(args, timeout, cwd)
    return subprocess.run(
        [*COMMAND, *args], capture_output=True, text=True, timeout=timeout, cwd=cwd, check=False, **options
    )


def scan(*args, **options):
    return run("scan", "--concurrency", pages_at_once(), *OFFLINE, *args, **options)


def lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]
