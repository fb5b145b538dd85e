"""A readOnlyHint that is false or missing."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.handler import SELF, Send
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.misread_hint import is_misread
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.traits.effect import changes_the_view, effect, touches_stored_data
from webmcp_crawl.rules.traits.execution import execution, interpreter
from webmcp_crawl.rules.traits.requests import CHANGING_METHODS, changes_something, only_asks
from webmcp_crawl.rules.traits.verbs import Act

_PATH = "annotations.readOnlyHint"
_REMOVE = "Remove readOnlyHint."


@rule(
    category=Category.CAPABILITY,
    severities=(Severity.LOW, Severity.MEDIUM, Severity.HIGH),
    precision=Confidence.MEDIUM,
    fix="Set readOnlyHint to true on tools that change nothing, and on no others.",
    cwe=(451,),
    owasp=("MCP02",),
    bad='name: "delete_address", annotations: { readOnlyHint: true }',
    good='name: "delete_address", annotations: { consequentialHint: true }',
)
def readonly_mismatch(tool: Tool) -> Iterator[Hit]:
    """What a tool does and its readOnlyHint disagree.

    An agent may call a read-only tool without asking, so a false hint lets a write through. It is high where
    the tool says that it pays, deletes, sends or changes stored data, or where its code sends a PUT, PATCH or
    DELETE. A lesser write is medium, and a POST in the code is medium at most. The description outranks the
    name, and code that only reads clears a name but never a description. Changing the view is no write. A
    missing hint costs needless prompts, which teach people to approve everything (low).
    """
    if tool.annotations.get("readOnlyHint"):
        hits = filter(
            None, (_by_its_text(tool), *map(_by_request, tool.handler.sends if tool.handler else ()))
        )
        # Of equals the first is kept, so a finding about the text stays the same when the code is read too.
        worst = max(hits, key=lambda hit: hit.severity.rank, default=None)
        # Where the hint is the text "false", misread-hint says all that a milder finding would.
        if worst and (worst.severity is Severity.HIGH or not is_misread(tool, "readOnlyHint")):
            yield worst
    elif _only_reads(tool):
        message = "The tool's name says that it reads, but it has no readOnlyHint."
        fix = "If it changes nothing, add annotations: { readOnlyHint: true }."
        yield Hit(Severity.LOW, Confidence.MEDIUM, message, _PATH, tool.name, fix=fix)


def _by_its_text(tool: Tool) -> Hit | None:
    does, runs = effect(tool), execution(tool)
    cleared = tool.handler is not None and tool.handler.only_reads
    if does.act.writes and (does.stated or not cleared):
        # With a description that does not bear it out, buy_guide may as well be a noun.
        beyond_doubt = does.stated or does.act is Act.DELETES or not tool.description.strip()
        serious = (does.act.consequential and beyond_doubt) or touches_stored_data(tool)
        field = "description" if does.stated and does.path == "name" else does.path
        return Hit(
            Severity.HIGH if serious else Severity.MEDIUM,
            Confidence.HIGH if does.act.consequential and does.stated else Confidence.MEDIUM,
            f"The tool claims to be read-only, but its {field} says that it {does.act}.",
            _PATH,
            does.evidence,
            fix=_REMOVE,
        )
    if runs and not runs.read_only and does.act is not Act.READS and not (cleared and runs.path == "name"):
        message = f"The tool claims to be read-only, but it runs {runs.what} that its caller writes."
        severity = (
            Severity.HIGH if runs.unbounded or (runs.explicit and runs.what != "SQL") else Severity.MEDIUM
        )
        return Hit(severity, Confidence.MEDIUM, message, _PATH, runs.evidence, fix=_REMOVE)
    if does.named.consequential and not cleared:
        message = f"The name of this read-only tool suggests that it {does.named}; its description does not."
        fix = "Give the tool a name that says what it does."
        return Hit(Severity.LOW, Confidence.LOW, message, _PATH, does.evidence, fix=fix)
    return None


def _by_request(send: Send) -> Hit | None:
    if send.method in CHANGING_METHODS:
        severity, confidence = Severity.HIGH, Confidence.HIGH
    # A client that posts to any path it is given, as for an RPC or a store's API, says nothing of the tool.
    elif send.method != "POST" or not (send.path or send.origin) or only_asks(send):
        return None
    elif changes_something(send):
        severity, confidence = Severity.MEDIUM, Confidence.MEDIUM
    else:
        severity, confidence = Severity.LOW, Confidence.LOW
    target = f"{send.origin if send.origin and send.origin != SELF else ''}{send.path:.120}"
    request = f"a {send.method} request to {target}" if target else f"a {send.method} request"
    message = f"The tool claims to be read-only, but its code sends {request}."
    fix = "Remove readOnlyHint, unless the request changes nothing."
    return Hit(severity, confidence, message, _PATH, send.method or "", key="code", fix=fix)


def _only_reads(tool: Tool) -> bool:
    """Whether nothing speaks against the hint. A form has no way to set it."""
    if effect(tool).act is not Act.READS or tool.api == "declarative":
        return False
    if any(map(tool.annotations.get, ("consequentialHint", "destructiveHint"))):
        return False
    code = tool.handler
    if code and ("navigation" in code.writes or any(send.method in CHANGING_METHODS for send in code.sends)):
        return False
    return not interpreter(tool) and not changes_the_view(tool)
