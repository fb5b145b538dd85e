"""What the four live commands share: their browser flags, and how they end."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import Coroutine
from typing import Annotated, Any, TypeVar

from playwright.async_api import Error as BrowserError
from typer import Exit, Option

from webmcp_crawl.capture.sessions import ProtocolError
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.drive.tab import Unreachable, complaint
from webmcp_crawl.text.visible import visible

T = TypeVar("T")
INCOMPLETE = 3

Headed = Annotated[bool, Option("--headed", help="Show the browser's window.", rich_help_panel="Browser")]
Cdp = Annotated[
    str | None,
    Option(
        "--cdp",
        metavar="URL",
        help="Open tabs in your running Chrome, at its debugging address.",
        rich_help_panel="Browser",
    ),
]


def run(work: Coroutine[Any, Any, T]) -> T:
    """Exit 3 if the page or the browser is lost. SIGTERM acts as Ctrl-C, so that our tabs are closed."""

    async def until_terminated() -> T:
        with contextlib.suppress(NotImplementedError):
            if task := asyncio.current_task():
                # SIGINT too: a command that a script starts in the background inherits it as ignored.
                for number in (signal.SIGINT, signal.SIGTERM):
                    task.get_loop().add_signal_handler(number, task.cancel)
        return await work

    try:
        return asyncio.run(until_terminated())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    except (Unreachable, BrowserError, ProtocolError) as error:
        with contextlib.suppress(OSError):
            print(f"error: {visible(Redactor().text(complaint(error)), 2000)}.", file=sys.stderr)
        raise Exit(INCOMPLETE) from None
