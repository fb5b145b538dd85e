"""What a tool can do, in words for a reviewer."""

from collections.abc import Iterator
from dataclasses import dataclass

from webmcp_crawl.records.handler import SAFE_METHODS, SELF, Handler, Send
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.destinations import handler_facts
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.execution import execution
from webmcp_crawl.rules.traits.openings import chosen_destination, dispatcher
from webmcp_crawl.rules.traits.parameters import parameters
from webmcp_crawl.rules.traits.results import others_text, private_data
from webmcp_crawl.rules.traits.verbs import Act
from webmcp_crawl.text.masking import shorten

_MOST_PARAMETERS = 8
_ANYWHERE = "any address that its caller names"
_WRITTEN = {"navigation": "navigates", "page": "the page"}
_SINKS = {"eval": "runs code", "html": "its arguments as HTML", "navigation": "navigates to any address"}


@dataclass(frozen=True, slots=True)
class Powers:
    """Short phrases, from a tool's text, its code and the calls that were made of it."""

    reads: tuple[str, ...]
    writes: tuple[str, ...]
    sends_to: tuple[str, ...]
    # Whether an empty tuple means "nothing": the handler was followed to its end.
    known: bool


def powers(page: Page, version: int) -> Powers:
    """Of the tool at that index in `page.defined`."""
    tool = page.defined[version]
    code = handler_facts(page, version) or Handler(unfollowed=("it was not read",))
    destinations = [*map(_destination, code.sends), *([_ANYWHERE] if chosen_destination(tool) else [])]
    reads, writes, sends_to = (
        tuple(dict.fromkeys(phrases)) for phrases in (_reads(tool, code), _writes(tool, code), destinations)
    )
    return Powers(reads, writes, sends_to, code.followed)


def _reads(tool: Tool, code: Handler) -> Iterator[str]:
    if tool.annotations.get("untrustedContentHint") or others_text(tool):
        yield "other people's text"
    if private_data(tool) not in (None, *code.reads):
        yield "the visitor's data"
    yield from code.reads


def _writes(tool: Tool, code: Handler) -> Iterator[str]:
    if effect(tool).act.writes:
        yield effect(tool).act.value
    if runs := execution(tool):
        yield f"runs {runs.what}"
    if dispatcher(tool):
        yield "calls any action"
    yield from (_SINKS[sink] for sink in code.argument_sinks)
    for send in code.sends:
        if send.method and send.method not in SAFE_METHODS:
            yield f"{send.method} to {_destination(send)}"
    yield from (_WRITTEN.get(written, written) for written in code.writes)


def _destination(send: Send) -> str:
    if send.caller_chooses:
        return _ANYWHERE
    return "its own site" if send.origin == SELF else send.origin or "an address that the code does not give"


def abilities(tool: Tool) -> str:
    """One sentence, by the tool's text alone."""
    act = effect(tool).act
    if runs := execution(tool):
        does = f"It runs {runs.what} that its caller writes"
    elif act is not Act.UNKNOWN:
        does = f"It {act}"
    else:
        does = "It claims to be read-only" if tool.annotations.get("readOnlyHint") else "It may change things"
    names = [shorten(parameter.name, 40) for parameter in parameters(tool)]
    takes = ", ".join(names[:_MOST_PARAMETERS]) + (" and more" if len(names) > _MOST_PARAMETERS else "")
    return f"{does}, and takes {takes}." if takes else f"{does}."
