"""Running the command in a fork of a process that has already imported it.

Imports are half of a short command's time, and the suite runs hundreds. Forks share a hash seed and skip the
interpreter's teardown, so a test that is about either starts a process of its own.
"""

import atexit
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, "webmcp_crawl.cli.scan", "webmcp_crawl.runner", "aiohttp.web"])


def run_forked(args, timeout, cwd=None):
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        fork = _forks.Process(target=_command, args=(args, cwd or os.getcwd(), dict(os.environ), outputs))
        fork.start()
        fork.join(timeout)
        if fork.exitcode is None:
            fork.kill()
            raise subprocess.TimeoutExpired(args, timeout)
        return subprocess.CompletedProcess(args, fork.exitcode, *(each.read_text() for each in outputs))


def _command(args, cwd, environment, outputs):
    from webmcp_crawl.cli.app import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["webmcp-crawl", *args]
    try:
        main()
    finally:
        atexit._run_exitfuncs()
