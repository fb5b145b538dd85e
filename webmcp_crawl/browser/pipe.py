"""The browser's debugging pipe, shared between Playwright and the capture.

A page causes hundreds of messages, and passing them through Playwright's driver costs more than reading
them. A debugging port would be open to every user of the machine. So Playwright starts the browser through
`handover.py`, and this process stands in the middle of the pipe: it keeps the messages of its own sessions,
and passes the rest on.
"""

import asyncio
import contextlib
import json
import re
import socket
from collections.abc import AsyncIterator, Callable
from functools import partial

from webmcp_crawl.capture.sessions import FIRST_ID, Json, Session

Receive = Callable[[str], None]
_CHUNK = 64 * 1024
# Messages come in bursts, and waking for each one costs more than reading it.
_GATHER_SECONDS = 0.003
# The browser puts the session last, after anything that a page has supplied.
_SESSION = re.compile(rb',"sessionId":"(\w{32})"\}')
_SESSION_LENGTH = 48
_OWN_ANSWER = re.compile(rb'\{"id":\d{%d},' % len(str(FIRST_ID)))


class SharedPipe:
    """When either side hangs up, so does this, and the other sees what it would have seen without it."""

    def __init__(self, listener: socket.socket) -> None:
        self._receivers: dict[str, Receive] = {}
        # The sessions of each page's frames, which end with the page's own without a word.
        self._frames: dict[str, list[str]] = {}
        self._outbox: list[bytes] = []
        self._to_send = asyncio.Event()
        self._root = Session("", partial(self.write, None), None)
        # Pages are attached from a session of its own on the browser, so that Playwright hears of none.
        self._browser: Session | None = None
        self._opening = asyncio.Lock()
        self._relay = asyncio.ensure_future(self._run(listener))

    async def close(self) -> None:
        self._relay.cancel()
        await asyncio.wait([self._relay])

    async def attach(self, target: str, receive: Receive) -> str:
        async with self._opening:
            browser = self._browser = self._browser or await self._attach_to_browser()
        attached = await browser.send("Target.attachToTarget", targetId=target, flatten=True)
        session: str = attached["sessionId"]
        self._receivers[session], self._frames[session] = receive, []
        return session

    def follow(self, page: str, frame: str, receive: Receive) -> None:
        self._receivers[frame] = receive
        self._frames[page].append(frame)

    async def write(self, session: str | None, command: str) -> None:
        self._send((f'{command[:-1]},"sessionId":"{session}"}}' if session else command).encode())

    def _send(self, message: bytes) -> None:
        self._outbox.append(message + b"\0")
        self._to_send.set()

    async def _attach_to_browser(self) -> Session:
        session = (await self._root.send("Target.attachToBrowserTarget"))["sessionId"]
        browser = self._root.children[session] = Session("", partial(self.write, session), self._root)
        self._receivers[session] = partial(self._of_browser, browser)
        return browser

    def _of_browser(self, browser: Session, text: str) -> None:
        message: Json = json.loads(text)
        if "id" in message:
            browser.answer(message)
        elif message["method"] == "Target.detachedFromTarget":
            page = message["params"]["sessionId"]
            for session in (page, *self._frames.pop(page, ())):
                self._receivers.pop(session, None)

    async def _run(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        with contextlib.ExitStack() as stack:
            stack.callback(self._root.close)
            stack.callback(self._receivers.clear)
            connection = stack.enter_context((await asyncio.get_running_loop().sock_accept(listener))[0])
            connection.setblocking(True)
            ends = [socket.socket(fileno=each) for each in socket.recv_fds(connection, 4, 3)[1]]
            for end in ends:
                stack.enter_context(end).setblocking(False)
            browser, commands, answers = ends
            try:
                async with asyncio.TaskGroup() as group:
                    group.create_task(self._from_browser(browser, answers))
                    group.create_task(self._from_playwright(commands))
                    group.create_task(self._to_browser(browser))
            except* (OSError, EOFError):
                pass

    async def _from_browser(self, browser: socket.socket, playwright: socket.socket) -> None:
        async for messages in _batches(browser, _GATHER_SECONDS):
            passed = []
            for message in messages:
                session = _SESSION.fullmatch(message[-_SESSION_LENGTH:])
                if receive := session and self._receivers.get(session[1].decode()):
                    receive(message.decode(errors="replace"))
                elif not _OWN_ANSWER.match(message):
                    passed.append(message + b"\0")
                elif not session:
                    self._root.answer(json.loads(message))
            await asyncio.get_running_loop().sock_sendall(playwright, b"".join(passed))

    async def _from_playwright(self, playwright: socket.socket) -> None:
        async for messages in _batches(playwright, 0):
            for message in messages:
                for command in _without_request_reports(message):
                    self._send(command)

    async def _to_browser(self, browser: socket.socket) -> None:
        while await self._to_send.wait():
            self._to_send.clear()
            waiting, self._outbox = self._outbox, []
            await asyncio.get_running_loop().sock_sendall(browser, b"".join(waiting))


def _without_request_reports(message: bytes) -> list[bytes]:
    """Playwright asks to hear of every request, and needs to only where it intercepts them."""
    command = json.loads(message)
    if command["method"] == "Network.enable":
        return [json.dumps(command | {"method": "Network.disable", "params": {}}).encode()]
    if command["method"] == "Fetch.enable":
        reports = command | {"id": FIRST_ID, "method": "Network.enable", "params": {}}
        return [json.dumps(reports).encode(), message]
    return [message]


async def _batches(end: socket.socket, pause: float) -> AsyncIterator[list[bytes]]:
    """The whole messages that each read completes. Raises EOFError when the other side hangs up."""
    begun: list[bytes] = []
    while data := await asyncio.get_running_loop().sock_recv(end, _CHUNK):
        *whole, rest = data.split(b"\0")
        if whole:
            whole[0], begun = b"".join([*begun, whole[0]]), []
            yield whole
        begun.append(rest)
        await asyncio.sleep(0 if rest else pause)
    raise EOFError
