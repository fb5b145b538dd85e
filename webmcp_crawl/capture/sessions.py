"""CDP sessions on a page and on each of its out-of-process frames.

Playwright can attach to a cross-site frame only once it runs, and a late session misses tools that came and
went. So these sessions are the capture's own, and each new frame is held until its collectors are on. Where
there is no direct `Line` to the browser, they are tunnelled through one of Playwright's (`flatten: false`).
Their messages then pass Playwright as opaque text: it would otherwise walk page-supplied JSON recursively,
and take a schema's `guid` property for one of its own objects.
"""

import asyncio
import contextlib
import inspect
import itertools
import json
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any, Protocol

from playwright.async_api import CDPSession, Page
from playwright.async_api import Error as PlaywrightError

from webmcp_crawl.capture import limits
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.text.masking import shorten

Json = dict[str, Any]
Handler = Callable[["Session", Json], None]
logger = logging.getLogger(__name__)
# Commands are numbered from here, apart from Playwright's, which may be on the same pipe.
FIRST_ID = 10**9
# These are half of all messages, and cannot be switched off. No collector listens to them.
_UNHEARD = tuple(
    f'{{"method":"Network.{event}"'
    for event in ("dataReceived", "requestWillBeSentExtraInfo", "responseReceivedExtraInfo")
)


class ProtocolError(Exception):
    """The browser refused a command, or its target has gone."""


class Line(Protocol):
    """A connection to the browser on which sessions travel side by side, each under its id."""

    async def attach(self, target: str, receive: Callable[[str], None]) -> str:
        """Open a session on a page. Returns its id."""

    def follow(self, page: str, frame: str, receive: Callable[[str], None]) -> None:
        """Listen to the session that the browser has opened on one of that page's frames."""

    async def write(self, session: str, command: str) -> None: ...


class Session:
    """One target: the page, or a frame in a process of its own."""

    def __init__(self, target: str, carry: Callable[[str], Awaitable[object]], parent: "Session | None"):
        self.target = target
        self.parent = parent
        self.closed = False
        self.children: dict[str, Session] = {}
        self._carry = carry
        self._ids = itertools.count(FIRST_ID)
        self._waiting: dict[int, asyncio.Future[Json]] = {}

    async def send(self, method: str, **params: Any) -> Json:
        """Run a command. A hung renderer never answers, so every caller has a deadline."""
        if self.closed:
            raise ProtocolError(f"{method}: the frame has gone")
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            await self._carry(json.dumps({"id": number, "method": method, "params": params}))
            message = await answer
        except PlaywrightError as error:
            raise ProtocolError(f"{method}: {error.message}") from None
        finally:
            del self._waiting[number]
        if "error" in message:
            raise ProtocolError(f"{method}: {message['error'].get('message')}")
        result: Json = message["result"]
        return result

    def answer(self, message: Json) -> None:
        if (answer := self._waiting.get(message["id"])) and not answer.done():
            answer.set_result(message)

    def close(self) -> None:
        self.closed = True
        for number in self._waiting:
            self.answer({"id": number, "error": {"message": "the frame has gone"}})
        for child in self.children.values():
            child.close()


class Sessions:
    """Dispatches the events of all of a page's sessions to the collectors, in the order that they came."""

    root: Session

    def __init__(self, gaps: Gaps) -> None:
        self._gaps = gaps
        self._handlers: defaultdict[str, list[Handler]] = defaultdict(list)
        self._setup: list[tuple[str, Json]] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._carrier: CDPSession | None = None
        self._line: Line | None = None
        self._page_session = ""
        self._messages = self._bytes = 0
        self.budgeted = True
        self.on("Target.attachedToTarget", self._attached)
        self.on("Target.detachedFromTarget", self._detached)

    @property
    def noisy(self) -> bool:
        return self._messages > limits.MESSAGES // 20 or self._bytes > limits.MESSAGE_BYTES // 100

    def on(self, event: str, handler: Handler) -> None:
        self._handlers[event].append(handler)

    def require(self, method: str, **params: Any) -> None:
        """Run a command in every session before its frame may start."""
        self._setup.append((method, params))

    def all(self) -> list[Session]:
        found = [self.root]
        for session in found:
            found.extend(session.children.values())
        return found

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        """Run a step in the background. One whose frame has gone has nothing left to do."""

        async def guarded() -> None:
            try:
                await work
            except ProtocolError:
                pass
            except Exception as error:
                self._failed(error)

        task = asyncio.ensure_future(guarded())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())  # It was never started if cancelled at once.
        return task

    async def open(self, page: Page, line: Line | None) -> None:
        carrier = self._carrier = await page.context.new_cdp_session(page)
        target = (await carrier.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
        if line:
            await carrier.detach()
            self._carrier, self._line = None, line
            self.root = Session(target, lambda text: line.write(self._page_session, text), None)
            self._page_session = await line.attach(target, partial(self._receive, self.root))
        else:
            await self._tunnel(carrier, target)
        page.on("close", lambda _: self._lost("closed", "the page was closed before the inspection ended"))
        page.on("crash", lambda _: self._lost("crash", "the page's renderer crashed or ran out of memory"))
        await self._prepare(self.root)

    async def _tunnel(self, carrier: CDPSession, target: str) -> None:
        tunnel = await carrier.send("Target.attachToTarget", {"targetId": target, "flatten": False})
        self.root = Session(
            target, lambda text: carrier.send("Target.sendMessageToTarget", tunnel | {"message": text}), None
        )

        def receive(event: Json) -> None:
            self._receive(self.root, event["message"])

        # Playwright works out a listener's signature anew for each event, and a page causes hundreds.
        vars(receive)["__signature__"] = inspect.signature(receive)
        carrier.on("Target.receivedMessageFromTarget", receive)

    def stop(self) -> None:
        self.root.close()
        for task in self._tasks:
            task.cancel()

    async def detach(self) -> None:
        self.stop()
        if self._carrier:
            with contextlib.suppress(PlaywrightError, TimeoutError):
                await asyncio.wait_for(self._carrier.detach(), 2)

    def _lost(self, cause: str, reason: str) -> None:
        if not self.root.closed:
            self._gaps.end(cause, reason)
            self.stop()

    async def _prepare(self, session: Session) -> None:
        follow = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": self._line is not None}
        commands = [*self._setup, ("Target.setAutoAttach", follow | {"filter": [{"type": "iframe"}]})]
        if session.parent:
            commands.append(("Runtime.runIfWaitingForDebugger", {}))
        sent = (session.send(method, **params) for method, params in commands)
        for result in await asyncio.gather(*sent, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result

    def _attached(self, parent: Session, event: Json) -> None:
        name, line = event["sessionId"], self._line

        def carry(text: str) -> Awaitable[object]:
            if line:
                return line.write(name, text)
            return parent.send("Target.sendMessageToTarget", sessionId=name, message=text)

        child = parent.children[name] = Session(event["targetInfo"]["targetId"], carry, parent)
        if line:
            line.follow(self._page_session, name, partial(self._receive, child))
        self.spawn(self._prepare_frame(child))

    async def _prepare_frame(self, session: Session) -> None:
        try:
            await self._prepare(session)
        except ProtocolError as error:
            await asyncio.sleep(0.05)  # The notice that the frame was removed may be just behind.
            if not session.closed:
                self._gaps.add("frame", f"a cross-site frame could not be watched ({error})")

    def _detached(self, parent: Session, event: Json) -> None:
        if child := parent.children.pop(event["sessionId"], None):
            child.close()

    def _receive(self, session: Session, text: str) -> None:
        if self.root.closed:
            return
        self._messages += 1
        self._bytes += len(text)
        if self.budgeted and (self._messages > limits.MESSAGES or self._bytes > limits.MESSAGE_BYTES):
            self._lost(
                "limit",
                f"the page caused more than {limits.MESSAGES:,} browser messages "
                f"or {limits.MESSAGE_BYTES // 10**6} MB of them",
            )
            return
        try:
            self._dispatch(session, text)
        except Exception as error:
            self._failed(error)

    def _dispatch(self, session: Session, text: str) -> None:
        if text.startswith(_UNHEARD):
            return
        message = json.loads(text)  # orjson refuses the lone surrogates that pages send.
        if "id" in message:
            session.answer(message)
        elif message["method"] == "Target.receivedMessageFromTarget":
            if child := session.children.get(message["params"]["sessionId"]):
                self._dispatch(child, message["params"]["message"])
        else:
            for handler in self._handlers.get(message["method"], ()):
                handler(session, message.get("params", {}))

    def _failed(self, error: Exception) -> None:
        logger.debug("A collector failed", exc_info=error)
        self._gaps.add(
            "collector", f"a collector failed ({type(error).__name__}: {shorten(str(error), 200)})"
        )
