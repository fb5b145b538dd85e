"""Whether a page's app started: scripts that failed to load, and errors that its code threw."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from webmcp_crawl.capture.channel import Channel, Report, stack_of
from webmcp_crawl.capture.documents import Document, Documents
from webmcp_crawl.capture.resources import Resource, Resources
from webmcp_crawl.capture.sessions import Json, Session, Sessions
from webmcp_crawl.capture.timeline import Timeline
from webmcp_crawl.records.page import FailedScript
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import same_site

_MOST = 100


@dataclass(frozen=True, slots=True)
class StartupFacts:
    """`failed` is for the record. The rest is what kept an app from starting."""

    failed: tuple[FailedScript, ...] = ()
    # Those of `failed` that are the app's own, or that its own modules import.
    missing: tuple[FailedScript, ...] = ()
    # Modules of other sites that the top document's HTML names, as an app on a CDN has.
    missing_from_other_sites: tuple[FailedScript, ...] = ()
    # What was thrown in documents whose code names the API and that registered nothing.
    errors: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class _Thrown:
    document: Document
    # The first line, and the whole message with its stack.
    summary: str
    text: str
    scripts: tuple[str, ...]


class Startup:
    def __init__(
        self,
        sessions: Sessions,
        documents: Documents,
        channel: Channel,
        resources: Resources,
        timeline: Timeline,
    ) -> None:
        self._documents, self._resources, self._timeline = documents, resources, timeline
        self._thrown: dict[tuple[Session, int], _Thrown] = {}
        # The script elements that got an error event, by address.
        self._elements: dict[tuple[Document, str], Json] = {}
        sessions.on("Runtime.exceptionThrown", self._threw)
        sessions.on("Runtime.exceptionRevoked", self._caught_after_all)
        channel.on("script-failed", self._element_failed)

    def facts(self, optional: Sequence[str]) -> StartupFacts:
        """`optional` holds patterns for the scripts that are known to be absent."""
        scripts = [each for each in self._resources.code() if each.type == "Script"]
        by_url = {each.url: each for each in scripts}
        failed, missing, elsewhere = {}, {}, {}
        for script in scripts:
            document = self._resources.document_of(script)
            if document and (failure := self._failure(script, document, scripts)):
                failed[script.url] = failure
                if not _may_have_tools(document) or _matches(script.url, optional):
                    continue
                if self._is_needed(script, document, by_url):
                    missing[script.url] = failure
                elif self._elements.get((document, script.url), {}).get("module") and script.in_markup:
                    elsewhere[script.url] = failure
        return StartupFacts(
            tuple(failed.values())[:_MOST],
            tuple(missing.values()),
            tuple(elsewhere.values()),
            tuple(self._errors(set(failed))),
        )

    def _failure(self, script: Resource, document: Document, scripts: list[Resource]) -> FailedScript | None:
        url = shorten(script.url, 2000)
        if script.status and script.status >= 400:
            return FailedScript(url=url, status=script.status)
        if script.error or script.came_as_html:
            return FailedScript(url=url, status=script.status, error=script.error or "came back as HTML")
        # A module's element also gets an error when one of its imports fails, which is then the one to name.
        if (element := self._elements.get((document, script.url))) and not (
            element["module"] and any(each.importer and (each.error or each.came_as_html) for each in scripts)
        ):
            error = "the browser refused to run it or one of its imports; check their type and integrity"
            return FailedScript(url=url, status=script.status, error=error)
        return None

    def _is_needed(self, script: Resource, document: Document, by_url: dict[str, Resource]) -> bool:
        """A tracker is another site's, or a classic script that code adds and never misses."""
        for _ in range(len(by_url)):
            if same_site(script.url, document.origin) or script.importer is None:
                break
            if script.importer not in by_url:
                return True  # An inline module imports it.
            script = by_url[script.importer]
        if not same_site(script.url, document.origin):
            return False
        # webpack turns `import()` into a script element, which it marks.
        element = self._elements.get((document, script.url))
        imported = element["module"] or element["chunk"] if element else script.cors
        path = urlsplit(script.url).path
        return bool(
            script.in_markup
            or imported
            or any(path in each.summary for each in self._thrown.values() if each.document is document)
        )

    def _errors(self, failed: set[str]) -> list[str]:
        using = {
            each.url: self._resources.document_of(each) for each in self._resources.code() if each.names_api
        }
        # The browser's refusal of a registration is a finding of its own, and shows that the app ran.
        refusals = [event.error for event in self._timeline.events if event.error]
        registered = {_root(document) for document in self._timeline.owners}
        return [
            thrown.summary
            for thrown in self._thrown.values()
            if (document := thrown.document).active
            and (document.uses_api or document in using.values())
            and _may_have_tools(document)
            and _root(document) not in registered
            and not any(refusal.partition(": ")[2] in thrown.text for refusal in refusals)
            and any(
                url not in failed and (url in using or same_site(url, document.origin))
                for url in thrown.scripts or (document.origin,)
            )
        ]

    def _threw(self, session: Session, event: Json) -> None:
        details = event["exceptionDetails"]
        document = self._documents.of_context(session, details.get("executionContextId", 0))
        if document and len(self._thrown) < _MOST:
            thrown = details.get("exception", {})
            text = str(thrown.get("description") or thrown.get("value") or details["text"])
            stack = [source.url for source in stack_of(details.get("stackTrace"))]
            scripts = tuple(url for url in stack[:1] or [details.get("url", "")] if url.startswith("http"))
            summary = shorten(text.partition("\n    at ")[0], 300)
            self._thrown[session, details["exceptionId"]] = _Thrown(document, summary, text[:10_000], scripts)

    def _caught_after_all(self, session: Session, event: Json) -> None:
        self._thrown.pop((session, event["exceptionId"]), None)

    def _element_failed(self, report: Report) -> None:
        if len(self._elements) < _MOST:
            self._elements[report.document, report.facts["url"]] = report.facts


def _may_have_tools(document: Document) -> bool:
    """An advertisement's frame is not allowed any, so its faults hide nothing."""
    return document.parent is None or document.hello.get("allowed") is not False


def _root(document: Document) -> Document:
    """The outermost of the documents of one origin that are nested in each other, which are one app."""
    while document.parent and document.parent.origin == document.origin:
        document = document.parent
    return document


def _matches(url: str, patterns: Sequence[str]) -> bool:
    address, path = url.partition("?")[0], urlsplit(url).path
    return any(fnmatchcase(address, each) or fnmatchcase(path, f"/{each.lstrip('/')}") for each in patterns)
