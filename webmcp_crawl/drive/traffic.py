"""A tab's network requests and console messages."""

import itertools
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from playwright.async_api import ConsoleMessage, Error, Page, Request, Response, WebSocket

from webmcp_crawl.capture.channel import is_report
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.records.call import SentRequest

_KEPT = 1000
_LONGEST_TEXT = 20_000
_LONGEST_BODY = 200_000


@dataclass(slots=True, kw_only=True)
class Exchange:
    """A request, or a message sent on a WebSocket, whose method is SEND."""

    id: int
    method: str
    url: str
    kind: str
    body: str = ""
    status: int | None = None
    failure: str | None = None
    request: Request | None = None

    @property
    def outcome(self) -> str:
        return str(self.status or self.failure or ("sent" if self.request is None else "pending"))

    @property
    def endpoint(self) -> tuple[str, str]:
        return self.method, self.url.partition("?")[0]

    def record(self, *, routine: bool) -> SentRequest:
        values = added_headers(self.request.headers if self.request else {})
        return SentRequest(
            method=self.method,
            url=self.url,
            kind=self.kind,
            body=self.body,
            header_values=values,
            routine=routine,
        )


def added_headers(headers: Mapping[str, str]) -> str:
    """The values of the headers in which a page's own code may send something."""
    return "\n".join(v for name, v in headers.items() if name.lower().startswith(("x-", "authorization")))


@dataclass(frozen=True, slots=True)
class Message:
    id: int
    level: str
    text: str


class Traffic:
    """The latest entries of each log. Ids rise across both, so one id marks a moment."""

    def __init__(self, page: Page, redactor: Redactor) -> None:
        self.exchanges: deque[Exchange] = deque(maxlen=_KEPT)
        self.messages: deque[Message] = deque(maxlen=_KEPT)
        self._ids = itertools.count(1)
        self._redactor = redactor
        page.on("request", self._requested)
        page.on("response", self._answered)
        page.on("requestfailed", self._failed)
        page.on("websocket", self._connected)
        page.on("console", self._logged)
        page.on("pageerror", self._threw)

    def mark(self) -> int:
        """An id above all that are in the logs, and below all to come."""
        return next(self._ids)

    def note(self, level: str, text: str) -> None:
        text = text if len(text) <= _LONGEST_TEXT else self._redactor.shorten(text, _LONGEST_TEXT)
        self.messages.append(Message(self.mark(), level, text))

    def _logged(self, message: ConsoleMessage) -> None:
        if not is_report(message.text):
            self.note(message.type, message.text)

    def _threw(self, error: Error) -> None:
        self.note("exception", error.message)

    def _requested(self, request: Request) -> None:
        if request.url.startswith(("http:", "https:")):
            self._redactor.learn_headers(request.headers)
            self._add(request.method, request.url, request.resource_type, request.post_data_buffer, request)

    def _connected(self, socket: WebSocket) -> None:
        self._add("GET", socket.url, "websocket", None)
        socket.on("framesent", lambda payload: self._add("SEND", socket.url, "websocket", payload))

    def _add(
        self, method: str, url: str, kind: str, body: bytes | str | None, request: Request | None = None
    ) -> None:
        start = (body or "")[:_LONGEST_BODY]
        text = start.decode(errors="replace") if isinstance(start, bytes) else start
        self.exchanges.append(
            Exchange(id=self.mark(), method=method, url=url, kind=kind, body=text, request=request)
        )

    def _answered(self, response: Response) -> None:
        if exchange := self._find(response.request):
            exchange.status = response.status

    def _failed(self, request: Request) -> None:
        if exchange := self._find(request):
            exchange.failure = request.failure

    def _find(self, request: Request) -> Exchange | None:
        return next((each for each in reversed(self.exchanges) if each.request is request), None)
