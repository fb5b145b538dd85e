"""Starting a browser so that its pipe is shared."""

import contextlib
import os
import shlex
import socket
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from playwright.async_api import Browser, Page

from webmcp_crawl.browser.pipe import SharedPipe

_pipes: WeakKeyDictionary[Browser, SharedPipe] = WeakKeyDictionary()


def pipe_of(page: Page) -> SharedPipe | None:
    return _pipes.get(page.context.browser) if page.context.browser else None


async def start_sharing(executable: Path, start: Callable[[Path], Awaitable[Browser]]) -> Browser:
    """Have `start` run the browser, with its pipe shared where this system allows that."""
    with _stand_in(executable) as offer:
        if offer is None:
            return await start(executable)
        script, listener = offer
        pipe = SharedPipe(listener)
        try:
            browser = await start(script)
        except BaseException:
            await pipe.close()
            raise
    _pipes[browser] = pipe
    return browser


@contextlib.contextmanager
def _stand_in(executable: Path) -> Iterator[tuple[Path, socket.socket] | None]:
    """A script to start in the browser's place and the socket that it calls, in a folder of this user's."""
    if sys.platform == "win32":
        yield None
        return
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        address, script = f"{folder}/pipe", Path(folder, "browser")
        handover = (sys.executable, "-PS", Path(__file__).with_name("handover.py"), address, executable)
        script.write_text(
            f'#!/bin/sh\nexec {shlex.join(map(str, handover))} "$@"\n', errors="surrogateescape"
        )
        script.chmod(0o700)
        # A socket's path may be about 100 bytes long, and a temporary folder may forbid running programs.
        usable = len(address.encode(errors="replace")) < 100 and os.access(script, os.X_OK)
        if usable:
            listener.bind(address)
            listener.listen()
        yield (script, listener) if usable else None
