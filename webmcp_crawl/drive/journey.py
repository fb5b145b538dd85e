"""A team's own Playwright code, for logins and for flows that no search finds."""

import asyncio
import contextlib
import json
import re
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, urlsplit

from playwright.async_api import BrowserContext, Frame, Request
from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as BrowserPage

from webmcp_crawl.capture.scripts import script
from webmcp_crawl.drive.journey_file import load_journey
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.network.redaction import redact
from webmcp_crawl.records.page import Page
from webmcp_crawl.text.origins import host_of, is_loopback, same_site

# A journey has --timeout for each of its actions, and this many times as long in all.
_TIMEOUTS = 6
# Shorter text is part of too many words.
SHORTEST_PASSWORD = 4
_TYPING = re.compile(r"(\.(?:fill|type|press_sequentially|insert_text)\().*")
_BINDING = "__webmcpCrawlTyped"
_QUIET_SECONDS = 0.2
_ANSWER_SECONDS = 10


class Journey:
    """One run of a journey, and the session that it leaves for the pages that follow."""

    def __init__(self, file: Path) -> None:
        """Raises UsageError."""
        self._file, self._code = file, load_journey(file)
        self.step = f"Run the journey {file.name}"
        self.due = True
        self._url = ""
        self._watched: BrowserContext | None = None
        self._passwords: set[str] = set()
        # Playwright's storage state, which has the cookies, local storage and IndexedDB.
        self._state: dict[str, Any] = {}
        self._session_storage: dict[str, dict[str, str]] = {}

    def login(self, given: Login, url: str, listed: str) -> Login:
        """The credentials for the page at `url`, which after the journey are those that it ended with."""
        if not self._state:
            return given
        saved = Login(state=self._state)
        return replace(given, state=saved.state_for(url, listed) or saved.state_for(url, self._url))

    async def prepare(self, page: BrowserPage) -> None:
        """Call this for every page, before it loads."""
        if self.due and self._watched is not page.context:
            self._watched = page.context
            await page.context.expose_function(_BINDING, self._typed)
            await page.context.add_init_script(f"({script('drive/watch_passwords')})({json.dumps(_BINDING)})")
        elif self._session_storage:
            saved = json.dumps(self._session_storage)
            await page.add_init_script(f"({script('drive/restore_session')})({saved})")

    async def take(
        self, page: BrowserPage, url: str, seconds: float, settle: Callable[[], Awaitable[None]]
    ) -> str | None:
        """Run it on a page that has loaded `url`. Returns why it failed, if it did."""
        self._url, shown, failure = url, {_path(page.url)}, None

        def navigated(frame: Frame) -> None:
            shown.add(_path(frame.url))

        page.on("framenavigated", navigated)
        page.context.set_default_timeout(seconds * 1000)
        try:
            async with _answered(page), asyncio.timeout(_TIMEOUTS * seconds):
                await self._code.run(page)
        except (Exception, SystemExit) as error:
            failure = self._explain(error)
        await settle()
        await self._save(page)
        page.remove_listener("framenavigated", navigated)
        # The login took the place of the page that was asked for, and led elsewhere. A home page often does.
        if not failure and _path(url) not in {*shown, ""} and self._tokens():
            with contextlib.suppress(BrowserError):
                await page.goto(url, wait_until="commit")
            await settle()
        self.due = False
        return failure

    def secrets(self) -> list[str]:
        """The passwords, also as a URL, a form or JSON spells them, and the session's tokens."""
        spellings = (str, quote, quote_plus, lambda text: json.dumps(text, ensure_ascii=False)[1:-1])
        typed = (each for each in self._passwords if len(each) >= SHORTEST_PASSWORD)
        return [*{spell(each) for each in typed for spell in spellings}, *self._tokens()]

    def redact(self, page: Page) -> Page:
        return redact(page, self.secrets())

    def _tokens(self) -> list[str]:
        stored = [{"value": each} for entries in self._session_storage.values() for each in entries.values()]
        return Login(state=self._state).tokens() + Login(state={"cookies": stored}).tokens()

    def _typed(self, value: object, beginning: object) -> None:
        """A password that is typed key by key passes through each of its beginnings, which are dropped."""
        self._passwords.discard(str(beginning))
        self._passwords.add(str(value).encode(errors="replace").decode())

    async def _save(self, page: BrowserPage) -> None:
        with contextlib.suppress(TimeoutError, BrowserError):
            async with asyncio.timeout(_ANSWER_SECONDS):
                self._state = dict(await page.context.storage_state())
                for frame in (each for each in page.frames if same_site(each.url, self._url)):
                    with contextlib.suppress(BrowserError):
                        origin, entries = await frame.evaluate(script("drive/read_session"))
                        self._session_storage |= {origin: dict(entries)} if entries else {}
                # This comes last, because not all that a database can hold can be saved.
                self._state = dict(await page.context.storage_state(indexed_db=True))

    def _explain(self, error: BaseException) -> str:
        # When the time is up, the line is in the cancellation that stopped it.
        stopped = error.__cause__ if isinstance(error.__cause__, asyncio.CancelledError) else error
        frames = traceback.extract_tb(stopped.__traceback__)
        where = self._file.name
        if numbers := [
            frame.lineno for frame in frames if frame.filename == str(self._file) and frame.lineno
        ]:
            # What the line was about to type may be a password.
            line = _TYPING.sub(r"\1…)", self._code.lines[numbers[-1] - 1].strip())
            where += f", line {numbers[-1]}, `{line}`"
        said = str(error).partition("\n")[0] or ("it took too long" if stopped is not error else "")
        if said.startswith("Page.goto: net::") and is_loopback(host_of(self._url)):
            said += '; if it was recorded on another port, give only the path, as in page.goto("/cart")'
        redactor = Redactor()
        redactor.learn(self.secrets(), SHORTEST_PASSWORD)
        text = f"the journey failed at {where}: {type(error).__name__}: {said}"
        return redactor.shorten(text.rstrip(".: "), 500)


def _path(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.path.rstrip('/')}#{parts.fragment.partition('?')[0].strip('/')}".rstrip("#")


@contextlib.asynccontextmanager
async def _answered(page: BrowserPage) -> AsyncIterator[None]:
    """A recording ends with the click on "Sign in", so wait for the requests that its last step began."""
    pending: set[Request] = set()

    def requested(request: Request) -> None:
        if request.resource_type in ("document", "fetch", "xhr"):
            pending.add(request)

    listeners: dict[Any, Callable[[Any], None]] = {
        "request": requested,
        "response": lambda response: pending.discard(response.request),
        "requestfailed": lambda request: pending.discard(request),
    }
    for event, listener in listeners.items():
        page.context.on(event, listener)
    try:
        yield
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_ANSWER_SECONDS):
                busy = True
                while busy or pending:
                    busy = bool(pending)
                    await asyncio.sleep(_QUIET_SECONDS)
    finally:
        for event, listener in listeners.items():
            page.context.remove_listener(event, listener)
