"""Each tool's way from the script that registers it to the browser, with the `execute` of every hop."""

import asyncio
import contextlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from webmcp_crawl.capture import limits
from webmcp_crawl.capture.channel import Channel, Report
from webmcp_crawl.capture.drafts import STRING
from webmcp_crawl.capture.sessions import Json, ProtocolError, Session, Sessions
from webmcp_crawl.code.registered import Hop
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.text.masking import shorten

# The latest ways of one name that are kept, each from another script or with other words.
_WAYS = 8
_MAX_BINDINGS = 4


class Handoffs:
    def __init__(self, sessions: Sessions, channel: Channel) -> None:
        self._ways: dict[tuple[str | None, str], list[list[Report]]] = defaultdict(list)
        self._scripts: dict[tuple[Session, str], str] = {}
        self._functions: dict[tuple[Session, str], Json | None] = {}
        for kind in ("offer", "shim-offer", "passed"):
            channel.on(kind, self._hop)
        sessions.on("Debugger.scriptParsed", self._parsed)

    async def locate(self) -> None:
        """Ask the browser where each function is defined. It changes nothing in the page."""
        reports = (report for ways in self._ways.values() for way in ways for report in way)
        wanted = {(r.document.session, r.handle) for r in reports if r.handle and r.document.active}
        await asyncio.gather(*(self._ask(*each) for each in wanted - self._functions.keys()))
        unnamed = {
            session
            for (session, _), place in self._functions.items()
            if place and (session, place["scriptId"]) not in self._scripts
        }
        await asyncio.gather(*map(_list_scripts, unnamed))

    def hops(self, tool: Tool) -> tuple[Hop, ...]:
        """The latest way that this version of the tool took."""
        ways = [
            way
            for way in self._ways.get((tool.frame, tool.name), ())
            if any(report.facts.get("description", "") == tool.description for report in way)
        ]
        script = tool.source.url if tool.source else None
        own = [way for way in ways if any(at.url == script for report in way for at in report.stack)]
        way = (own or ways or [[]])[-1]
        return tuple(
            Hop(
                report.stack[0] if report.stack else None,
                self._source(report),
                report.facts.get("description") or "",
                tuple(_changed(way[index - 1].facts, report.facts)) if index else (),
            )
            for index, report in enumerate(way)
        )

    def _hop(self, report: Report) -> None:
        key = report.document.id, report.facts.get("name") or ""
        if key not in self._ways and len(self._ways) >= limits.TOOLS:
            return
        ways = self._ways[key]
        # `into` numbers the page's own method that was called. A wrapper may call the next one much later.
        methods = [each.facts.get("into") for each in ways[-1]] if ways else [None]
        if methods[-1] and report.facts.get("into") not in methods:
            ways[-1].append(report)
        else:
            ways[:] = [*(way for way in ways[-_WAYS:] if not _same_start(way, report)), [report]]

    def _parsed(self, session: Session, event: Json) -> None:
        # A script can give itself any `url` with a comment. `embedderName` is where it came from.
        self._scripts[session, event["scriptId"]] = event.get("embedderName") or event["url"]

    async def _ask(self, session: Session, handle: str) -> None:
        place, function = None, handle
        with contextlib.suppress(ProtocolError):
            for _ in range(_MAX_BINDINGS):
                answer = await session.send("Runtime.getProperties", objectId=function, ownProperties=True)
                inner = {each["name"]: each.get("value", {}) for each in answer.get("internalProperties", ())}
                if "[[Handler]]" in inner:
                    traps = await session.send(
                        "Runtime.getProperties", objectId=inner["[[Handler]]"].get("objectId")
                    )
                    inner |= {each["name"]: each.get("value", {}) for each in traps["result"]}
                behind = (
                    inner.get("apply") or inner.get("[[Target]]") or inner.get("[[TargetFunction]]") or {}
                )
                if not (function := behind.get("objectId", "")):
                    place = inner.get("[[FunctionLocation]]", {}).get("value")
                    break
        self._functions[session, handle] = place

    def _source(self, report: Report) -> Source | None:
        session = report.document.session
        if not (place := self._functions.get((session, report.handle or ""))):
            return None
        url = self._scripts.get((session, place["scriptId"]), "").partition("#")[0]
        if not url:
            # It was made by `eval`, so the script that handed it over answers for it.
            return Source(url=report.stack[0].url) if report.stack else None
        return Source(url=shorten(url, 2000), line=place["lineNumber"] + 1, column=place["columnNumber"] + 1)


async def _list_scripts(session: Session) -> None:
    """The debugger names every script as it starts. It is on for that moment only, and never pauses."""
    commands = (
        session.send("Debugger.enable"),
        session.send("Debugger.setSkipAllPauses", skip=True),
        session.send("Debugger.disable"),
    )
    await asyncio.gather(*commands, return_exceptions=True)


def _same_start(way: Sequence[Report], report: Report) -> bool:
    return all(way[0].facts.get(key) == report.facts.get(key) for key in ("description", "into")) and (
        way[0].stack[:1] == report.stack[:1]
    )


def _changed(before: Json, after: Json) -> Iterator[str]:
    """What a hop adds for an agent to read or to trust. Polyfills drop fields and reshape schemas."""
    for key in ("title", "description"):
        old, new = ((facts.get(key) or "").split() for facts in (before, after))
        # A polyfill may give a tool its name as its title.
        if new != old and len(new) > (key == "title"):
            yield key
    if _is_plain(before.get("schema")) and _words(after.get("schema")) - _words(before.get("schema")):
        yield "inputSchema"
    if after.get("readOnly") and not before.get("readOnly"):
        yield "annotations.readOnlyHint"
    if set(after.get("exposedTo") or ()) - set(before.get("exposedTo") or ()):
        yield "exposedTo"


def _loaded(schema: str | None) -> Json:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(schema or "{}"), dict):
            return found
    return {}


def _is_plain(schema: str | None) -> bool:
    """Whether it is JSON Schema or absent, and no library's object that a polyfill has to convert."""
    loaded = _loaded(schema)
    return not loaded or (loaded.get("type") == "object" and not {"~standard", "def", "_def"} & loaded.keys())


def _words(schema: str | None) -> set[str]:
    """Its sentences, and the names of its parameters."""
    properties = _loaded(schema).get("properties")
    names = properties if isinstance(properties, dict) else ()
    return {*names, *(text for text in STRING.findall(schema or "") if " " in text)}
