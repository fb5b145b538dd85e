"""The status and headers of each document, and a say in which documents load.

Only documents are paused. While pausing is on, each subresource takes a detour through the browser process.
So a crawl turns it off while the top document is parsed, when most subresources are asked for. A document
that is requested in that time is described afterwards, by what the browser made of it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.sessions import Json, Session, Sessions
from webmcp_crawl.text.masking import shorten


@dataclass(frozen=True, slots=True)
class Answer:
    """A document's response, or with `error` the lack of one."""

    url: str
    status: int | None
    headers: dict[str, str]
    error: str | None = None


class Steering:
    """What a crawler decides about a page's requests. This one lets everything pass unchanged."""

    # Whether `headers_for` has anything to add. If so, every request is paused.
    adds_headers = False
    # False for a tab that someone is using, which is given headers and otherwise only watched.
    crawls = True

    def headers_for(self, url: str) -> Mapping[str, str]:
        return {}

    async def may_request(self, url: str) -> bool:
        """Asked before each request for the top document, redirects included."""
        return True

    def may_show(self, answer: Answer) -> bool:
        """Asked for each final response for the top document."""
        return True

    def shown_unasked(self, url: str) -> None:
        """A script led to a top document while pausing was off, so neither question was asked."""


async def recover(document: Document) -> None:
    """Ask the browser for what the missed response's headers made it do."""
    if document.uses_api and document.hello.get("allowed") is False:
        policy = await document.session.send("Page.getPermissionsPolicyState", frameId=document.frame_id)
        own_header = {"frameId": document.frame_id, "blockReason": "Header"}
        if any(
            state["feature"] == "tools" and state.get("locator") == own_header for state in policy["states"]
        ):
            document.headers["permissions-policy"] = "tools=()"
    if document.parent is None:
        trials = await document.session.send("Page.getOriginTrials", frameId=document.frame_id)
        tokens = [token for trial in trials["originTrials"] for token in trial["tokensWithStatus"]]
        document.headers["origin-trial"] = ",".join(token["rawTokenText"] for token in tokens)


class Responses:
    def __init__(self, sessions: Sessions, steering: Steering | None) -> None:
        self._sessions, self._steering = sessions, steering or Steering()
        self._latest: dict[str, Answer] = {}
        patterns = [{"resourceType": "Document", "requestStage": "Response"}]
        if steering:
            patterns.append(
                {"requestStage": "Request"} | ({} if steering.adds_headers else {"resourceType": "Document"})
            )
        sessions.require("Fetch.enable", patterns=patterns)
        sessions.on("Fetch.requestPaused", self._paused)
        self._patterns, self._off = patterns, False
        self._saving = steering is not None and not steering.adds_headers
        sessions.on("Page.domContentEventFired", self._parsed)

    def describe(self, document: Document) -> None:
        """Give a document that has just committed the facts of its response."""
        answer = self._latest.pop(document.frame_id, None)
        if answer and answer.url == document.url:
            document.status, document.headers = answer.status, answer.headers
        elif document.url.startswith("http"):
            document.response_missed = True
            if document.parent is None:
                self._steering.shown_unasked(document.url)

    def _parsed(self, session: Session, _: Json) -> None:
        if self._off and session is self._sessions.root:
            self._off = False
            self._sessions.spawn(session.send("Fetch.enable", patterns=self._patterns))

    def _paused(self, session: Session, event: Json) -> None:
        answered = "responseStatusCode" in event or "responseErrorReason" in event
        self._sessions.spawn((self._response if answered else self._request)(session, event))

    def _is_top(self, event: Json) -> bool:
        return bool(event["frameId"] == self._sessions.root.target and event["resourceType"] == "Document")

    async def _request(self, session: Session, event: Json) -> None:
        request = event["request"]
        if self._is_top(event) and not await self._steering.may_request(request["url"]):
            await session.send("Fetch.failRequest", requestId=event["requestId"], errorReason="Aborted")
            return
        changes = {}
        # Set for this hop alone: a redirect is paused again, and may lead to another site.
        if extra := self._steering.headers_for(request["url"]):
            replaced = {name.lower() for name in extra}
            kept = {name: value for name, value in request["headers"].items() if name.lower() not in replaced}
            changes["headers"] = [{"name": name, "value": value} for name, value in {**kept, **extra}.items()]
        await session.send("Fetch.continueRequest", requestId=event["requestId"], **changes)

    async def _response(self, session: Session, event: Json) -> None:
        headers: dict[str, str] = {}
        for header in event.get("responseHeaders", ()):
            name = header["name"].lower()
            headers[name] = f"{headers[name]}, {header['value']}" if name in headers else header["value"]
        answer = Answer(
            shorten(event["request"]["url"], 4000),
            event.get("responseStatusCode"),
            headers,
            event.get("responseErrorReason"),
        )
        self._latest[event["frameId"]] = answer
        redirect = "location" in headers and answer.status in (301, 302, 303, 307, 308)
        final = self._is_top(event) and not redirect
        if final and not self._steering.may_show(answer):
            await session.send("Fetch.failRequest", requestId=event["requestId"], errorReason="Aborted")
        elif final and self._saving and not answer.error:
            self._off = True
            await session.send("Fetch.disable")  # This lets the response go on too.
        else:
            await session.send("Fetch.continueRequest", requestId=event["requestId"])
