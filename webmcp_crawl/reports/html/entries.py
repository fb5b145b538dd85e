"""Records as the report's scripts read them: bounded in size, and without empty fields."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import orjson

from webmcp_crawl.records.call import DrivenCall
from webmcp_crawl.records.page import Event, Frame, Page
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.reports.coverage import tool_site
from webmcp_crawl.reports.html.limits import Limits, cut
from webmcp_crawl.reports.tally import count_tools
from webmcp_crawl.reports.tool_table import ToolRow
from webmcp_crawl.reports.verdict import counted
from webmcp_crawl.rules.traits.abilities import abilities
from webmcp_crawl.rules.traits.parties import home
from webmcp_crawl.text.origins import site_of

Json = dict[str, Any]

_LIST_ITEMS = 50
_ENDINGS = {
    "done": "nothing was left to look for",
    "exhausted": "nothing was left to try",
    "step-budget": "the budget of steps was spent",
    "time-budget": "the budget of time was spent",
    "error": "an error ended it",
}
_OPENED = {
    "sign": "It has a sign of WebMCP.",
    "known": "Its site had tools before.",
    "redirect": "It only leads to another page.",
    "unread": "Some of it could not be read.",
    "budget": "It has too much code to read.",
    "audit": "It was drawn for the audit.",
}


def compact(limit: int, /, **fields: Any) -> Json:
    """The fields that say something, each text cut to `limit`."""
    return {name: _bounded(value, limit) for name, value in fields.items() if value not in (None, "", (), [])}


def _bounded(value: Any, limit: int) -> Any:
    if isinstance(value, str):
        return cut(value, limit)
    if isinstance(value, tuple):
        more = [f"and {len(value) - _LIST_ITEMS:,} more"] if len(value) > _LIST_ITEMS else []
        return [cut(text, limit) for text in value[:_LIST_ITEMS]] + more
    return value


def position(source: Source | None) -> str | None:
    if source is None:
        return None
    in_checkout = (source.file, source.file_line, source.file_column)
    parts = in_checkout if source.file else (source.url, source.line, source.column)
    return ":".join(str(part) for part in parts if part)


def tool_identity(tool: Tool) -> bytes:
    """What makes two tools the same one, wherever they are offered."""
    said = (tool.name, tool.title, tool.description, tool.input_schema_raw, tool.output_schema_raw)
    parts = (said, tool.annotations, tool.annotation_texts, tool.api, tool.input_schema, tool.output_schema)
    return b"\n".join(_json(part, orjson.OPT_SORT_KEYS) for part in parts)


def _json(value: object, option: int) -> bytes:
    try:
        return b"" if value is None else orjson.dumps(value, option=option)
    except orjson.JSONEncodeError:  # It reads deeper nesting than it writes.
        return b"(nested too deeply to show)"


def tool_entry(tool: Tool, limits: Limits) -> Json:
    schema = _json(tool.input_schema, orjson.OPT_INDENT_2).decode() or tool.input_schema_raw
    output = _json(tool.output_schema, orjson.OPT_INDENT_2).decode() or tool.output_schema_raw
    hints = (
        *(name for name, value in tool.annotations.items() if value),
        *(f"{name}: {text}" for name, text in tool.annotation_texts.items()),
    )
    return (
        {"name": ""}
        | compact(
            limits.line, name=tool.name, title=tool.title, api=tool.api, hints=hints, does=abilities(tool)
        )
        | compact(limits.description, description=tool.description)
        | compact(limits.schema, schema=schema, unparsed=(schema and tool.input_schema is None) or None)
        | compact(limits.schema, output=output)
    )


def brief_page_entry(page: Page, limits: Limits) -> Json:
    return compact(
        limits.line,
        url=page.url,
        site=site_of(page.url) if page.kind == "page" else None,
        status=page.status,
        reason=page.reason,
        cause=page.cause,
        toolCount=count_tools(page) or None,
    )


def page_entry(page: Page, definitions: dict[int, int], rows: list[ToolRow], limits: Limits) -> Json:
    """`definitions` maps each version to be shown to its place in the report's list of tools."""
    used = {tool.frame for tool in page.tools} | {event.frame for event in page.events}
    used |= {frame.parent for frame in page.frames}
    # Nearly every frame starts out as a blank document, which says nothing unless something happened in it.
    telling = [
        frame
        for frame in page.frames
        if frame.url != "about:blank" or frame.active or not frame.inspected or frame.id in used
    ]
    frames = telling[: limits.frames]
    numbers: dict[str | None, int] = {frame.id: number for number, frame in enumerate(frames)}
    left_out = {
        "tools": len(page.defined) - len(definitions),
        "frames": len(telling) - limits.frames,
        "events": len(page.events) - limits.events,
        "calls": len(page.calls) - limits.events,
        "links between origins": len(page.reach) - limits.tools,
    }
    line, tools, explored = limits.line, page.defined, page.exploration
    return brief_page_entry(page, limits) | compact(
        line,
        finalUrl=page.final_url if page.final_url != page.url else None,
        http=page.http_status,
        ms=page.duration_ms,
        seed=page.seed,
        trial=page.origin_trial,
        tampering=page.tampering,
        unloaded=page.unloaded_frames,
        failedScripts=tuple(f"{each.url} ({each.error or each.status})" for each in page.failed_scripts),
        frames=[_frame(frame, numbers, page, line) for frame in frames],
        unread=page.unread_code,
        routesLeftOut=page.routes_left_out,
        opened=page.rendered and " ".join(filter(None, (_OPENED[page.rendered.why], page.rendered.detail))),
        explored=explored and f"{counted(explored.steps, 'step')}, until {_ENDINGS[explored.ended]}",
        cutShort=(explored and explored.cut_short) or None,
        leftAlone=explored and explored.left_alone,
        calls=[_call(call, limits) for call in page.calls[: limits.events]],
        offers=[
            _offer(page, tools[version], version, at, numbers, line)
            | {"can": list(map("; ".join, rows[version].cells))}
            for version, at in definitions.items()
        ],
        events=[_event(event, numbers, line) for event in page.events[: limits.events]],
        reach=[compact(line, **dataclasses.asdict(reach)) for reach in page.reach[: limits.tools]],
        leftOut=tuple(f"{count:,} {kind}" for kind, count in left_out.items() if count > 0),
    )


def _frame(frame: Frame, numbers: dict[str | None, int], page: Page, line: int) -> Json:
    facts = {
        f'allow="{frame.allow}"': frame.allow is not None,
        f'sandbox="{frame.sandbox}"': frame.sandbox is not None,
        f"Permissions-Policy: {frame.permissions_policy}": frame.permissions_policy is not None,
        "tools not allowed": frame.tools_allowed is False,
        "not a secure context": frame.secure_context is False,
        "not origin-isolated": frame.origin_isolated is False,
        "navigated away": not frame.active,
    } | {f"polyfill {script}": True for script in frame.polyfills}
    return compact(
        line,
        url=frame.url if frame.url != page.url else None,
        origin=frame.origin,
        parent=numbers.get(frame.parent),
        missed=None if frame.inspected else frame.reason or "no reason was recorded",
        facts=_true(facts),
    )


def _offer(
    page: Page, tool: Tool, version: int, definition: int, numbers: dict[str | None, int], line: int
) -> Json:
    """What is particular to a tool on one page."""
    form = tool.form
    fields = ", ".join(f"{field.name} ({field.type})" for field in form.fields) if form else ""
    return compact(
        line,
        tool=definition,
        version=version,
        frame=numbers.get(tool.frame),
        origin=tool.origin,
        # Totals count a name once for its origin, and as reached if it was seen anywhere on its site.
        home=None if page.kind == "listing" else home(page, tool),
        site=None if page.kind == "listing" else tool_site(page, tool),
        inCode=tool.from_code or None,
        unresolved=tool.unresolved,
        steps=tool.reached_by,
        source=position(tool.source),
        exposedTo=tool.exposed_to,
        deprecated=tool.deprecated_api,
        form=form and f"{form.method.upper()} {form.action}" + (f" with {fields}" if fields else ""),
        facts=_true(
            {
                tool.provider: tool.provider != "native",
                "in the code": tool.from_code,
                "no longer registered": not (tool.active or tool.from_code),
            }
        ),
    )


def _event(event: Event, numbers: dict[str | None, int], line: int) -> Json:
    details = {
        f"{event.error}": bool(event.error),
        f"“{event.description}”" if event.type == "rejected" else f"{event.description}": bool(
            event.description
        ),
        f"exposed to {_listed(event.exposed_to)}": bool(event.exposed_to),
        f"asked {_listed(event.from_origins)}": bool(event.from_origins),
        f"got {_listed([tool.name for tool in event.returned or ()])}": event.returned is not None,
        # A registration's position is shown with its tool.
        f"by {position(event.source)}": event.source is not None and event.type != "registered",
    }
    return compact(
        line,
        ms=event.ms,
        type=event.type,
        tool=event.tool,
        frame=numbers.get(event.frame),
        details=_true(details),
    )


def _call(call: DrivenCall, limits: Limits) -> Json:
    sent = (request for request in call.requests if not request.routine)
    return compact(
        limits.line,
        tool=call.tool,
        status=call.status,
        arguments=_json(call.arguments, 0).decode(),
        error=call.error,
        unjudged=call.result_cut or None,
        requests=tuple(f"{each.method} {each.url}{' (held back)' if each.held else ''}" for each in sent),
    ) | compact(limits.description, result=call.result)


def _true(facts: dict[str, bool]) -> tuple[str, ...]:
    return tuple(fact for fact, holds in facts.items() if holds)


def _listed(texts: Sequence[str] | None) -> str:
    return ", ".join(texts or ()) or "nothing"
