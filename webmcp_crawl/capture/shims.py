"""Tools that a page gives to a `modelContext` of its own, or to the stand-in for the old API.

The browser knows of these only if the shim passes them on. Then the two accounts become one record.
"""

import json
from dataclasses import replace

from webmcp_crawl.capture.channel import Channel, Report
from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.drafts import STRING, Drafts, rejection
from webmcp_crawl.capture.timeline import Timeline
from webmcp_crawl.records.tool import Tool

_DEFAULTS = {
    json.dumps(word) for word in ("type", "object", "properties", "required", "additionalProperties", "")
}


def _adds_nothing(shim: Tool, native: Tool) -> bool:
    """Whether all of a shim's tool is in the browser's. Shims fill in a default schema on the way."""
    if native.description != shim.description or shim.title not in (None, native.title):
        return False
    if shim.input_schema is None:
        return shim.input_schema_raw in (None, native.input_schema_raw)
    return all((native.input_schema or {}).get(key) == value for key, value in shim.input_schema.items())


def _as_called(native: Tool, shim: Tool) -> Tool:
    """The browser's tool, credited to the script that called the polyfill, with what the polyfill dropped."""
    source = shim.source if shim.provider == "polyfill" else None
    output = native if native.output_schema or native.output_schema_raw else shim
    return replace(
        native,
        source=source or native.source,
        deprecated_api=shim.deprecated_api or native.deprecated_api,
        title=native.title or shim.title,
        annotations=native.annotations | {hint: True for hint, on in shim.annotations.items() if on},
        annotation_texts=shim.annotation_texts | native.annotation_texts,
        output_schema=output.output_schema,
        output_schema_raw=output.output_schema_raw,
    )


def _words(tool: Tool) -> set[str]:
    """Every string in a tool, keys included, without those that a shim adds as it reshapes a schema."""
    schemas = [tool.input_schema, tool.output_schema]
    texts = [
        tool.title,
        tool.description,
        tool.input_schema_raw,
        tool.output_schema_raw,
        tool.annotation_texts,
    ]
    return set(STRING.findall(json.dumps([schemas, texts]))) - _DEFAULTS


def _is_converted(tool: Tool) -> bool:
    """Whether the shim was given a library's object, such as Zod's, and so had to make the schema itself."""
    schemas = filter(None, (tool.input_schema, tool.output_schema))
    return any(not isinstance(schema.get("type"), str) or "~standard" in schema for schema in schemas)


class Shims:
    def __init__(self, channel: Channel, timeline: Timeline, drafts: Drafts) -> None:
        self._timeline, self._drafts = timeline, drafts
        # Registrations that their shim has neither accepted nor refused yet, by name and then by number.
        self._pending: dict[tuple[Document, str], dict[int, Report]] = {}
        # The names known only from a shim's listing.
        self._listed: dict[tuple[Document, int], set[str]] = {}
        channel.on("shim-offer", self._offered)
        channel.on("shim-outcome", self._outcome)
        channel.on("withdrawn", self._withdrawn)
        channel.on("swept", self._swept)

    def flush(self, document: Document | None) -> None:
        for key in [key for key in self._pending if document in (None, key[0])]:
            self._accept_all(key)

    def merge(self, document: Document, native: Tool) -> bool:
        """Record a native tool as one that came through a shim, if it did."""
        slot, pending = (document, native.name, True), self._pending.get((document, native.name), {})
        for number, offer in reversed(pending.items()):
            shim = self._draft(offer)
            # A wrapper may convert the schema, as from Zod. One that changes the words does more than wrap.
            if shim.description == native.description:
                del pending[number]
                self._timeline.register(slot, _as_called(native, shim))
                return True
        held = self._timeline.active((document, native.name, False))
        if held is None or not _adds_nothing(shim := self._timeline.tool(held), native):
            return False
        self._timeline.supersede(slot, held, _as_called(native, shim))
        return True

    def _draft(self, offer: Report) -> Tool:
        return self._drafts.from_shim(offer.document, offer.facts, offer.stack)

    def _offered(self, report: Report) -> None:
        self._pending.setdefault(_key(report), {})[report.facts["id"]] = report

    def _outcome(self, report: Report) -> None:
        pending = self._pending.get(_key(report), {})
        offer, error = pending.pop(report.facts["id"], None), report.facts.get("error")
        if not pending:
            self._pending.pop(_key(report), None)
        if offer and error is None:
            self._register(offer.document, self._draft(offer))
        elif (
            offer
            and error
            and (details := rejection(offer, error))
            and not self._browser_just_rejected(offer)
        ):
            self._timeline.add("rejected", offer.document, **details)

    def _browser_just_rejected(self, offer: Report) -> bool:
        """A shim that wraps the browser's API passes its rejection on."""
        wanted = ("rejected", offer.document.id, offer.facts.get("name"), "native")
        return any((e.type, e.frame, e.tool, e.provider) == wanted for e in self._timeline.events[-10:])

    def _accept_all(self, key: tuple[Document, str]) -> None:
        for offer in self._pending.pop(key, {}).values():
            self._register(offer.document, self._draft(offer))

    def _withdrawn(self, report: Report) -> None:
        self._accept_all(key := _key(report))
        self._timeline.remove((*key, False), report.stack[0] if report.stack else None)

    def _register(self, document: Document, tool: Tool) -> None:
        native = self._timeline.active((document, tool.name, True))
        if native is None or not _adds_nothing(tool, self._timeline.tool(native)):
            self._timeline.register((document, tool.name, False), tool)
        else:
            self._timeline.complete(
                native, _as_called(self._timeline.tool(native), replace(tool, source=None))
            )

    def _swept(self, report: Report) -> None:
        document, deprecated = report.document, {"deprecated": report.facts.get("deprecated")}
        self.flush(document)
        before = self._listed.get((document, report.facts["shim"]), set())
        now = self._listed[document, report.facts["shim"]] = set()
        for facts in report.facts["tools"]:
            tool = self._drafts.from_shim(document, facts | deprecated, None)
            versions = (self._timeline.active((document, tool.name, native)) for native in (True, False))
            known = {version: self._timeline.tool(version) for version in versions if version is not None}
            # A shim reshapes what it lists, so a tool that was seen going in is recognized by its words.
            if tool.name not in before and any(_words(tool) <= _words(other) for other in known.values()):
                continue
            converted = (
                version
                for version, other in known.items()
                if other.description == tool.description and _is_converted(other)
            )
            if tool.name not in before and (version := next(converted, None)) is not None:
                schemas = {"input_schema": tool.input_schema, "output_schema": tool.output_schema}
                self._timeline.amend(version, **{key: value for key, value in schemas.items() if value})
                continue
            now.add(tool.name)
            if tool not in known.values():
                self._register(document, tool)
        for name in before - now:
            self._timeline.remove((document, name, False))


def _key(report: Report) -> tuple[Document, str]:
    return report.document, report.facts.get("name") or ""
