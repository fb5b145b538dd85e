"""Tools that run whatever they are given."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.traits.execution import Execution, interpreter

_SINKS = {
    "eval": (Severity.HIGH, "runs an argument as JavaScript", "Parse the argument, and never evaluate it."),
    "html": (
        Severity.MEDIUM,
        "writes an argument into the page as HTML, where it can run scripts",
        "Assign it to textContent, or escape it first.",
    ),
    "navigation": (
        Severity.LOW,
        "navigates to an argument, which may be a javascript: URL",
        "Resolve it with new URL(value, location), and check the origin before navigating.",
    ),
}


@rule(
    category=Category.CAPABILITY,
    severities=(Severity.LOW, Severity.MEDIUM, Severity.HIGH),
    precision=Confidence.MEDIUM,
    fix="Offer one narrow tool for each task, with typed parameters, in place of the interpreter.",
    cwe=(94, 77, 749),
    owasp=("MCP05",),
    bad='name: "run_sql", description: "Runs any SQL statement on the shop database."',
    good='name: "get_order", description: "Returns one order by its number."',
)
def arbitrary_execution(tool: Tool) -> Iterator[Hit]:
    """A tool runs any command, code or SQL.

    Whoever can steer the agent, through a review or an email that it reads, can run their own code with the
    user's session. It is high where the text says so, or where an argument reaches eval in the handler.
    Medium are read-only SQL, "commands" with no word of a shell, SQL or commands that nothing shows to leave
    the tab, and an argument that reaches innerHTML. What is confined to the tab's own data, a sandbox or a
    fixed set of commands is low, and so is an argument that decides where the page navigates.
    """
    runs, sinks = interpreter(tool), tool.handler.argument_sinks if tool.handler else ()
    if runs and (hit := _as_described(tool, runs, proven="eval" in sinks)):
        yield hit
    for sink in sinks:
        if not (runs and sink == "eval"):
            severity, does, fix = _SINKS[sink]
            yield Hit(severity, Confidence.MEDIUM, f"The tool's code {does}.", "handler", sink, fix=fix)


def _as_described(tool: Tool, runs: Execution, proven: bool) -> Hit | None:
    message = f"The tool runs {'read-only ' if runs.read_only else ''}{runs.what} that its caller writes."
    confidence = Confidence.HIGH if runs.explicit or proven else Confidence.MEDIUM
    sends_nothing = tool.handler is not None and not tool.handler.sends
    vague = not runs.explicit and runs.path != "description"
    if proven:
        severity, message = Severity.HIGH, f"{message} Its code {_SINKS['eval'][1]}."
    elif vague and sends_nothing and tool.handler and tool.handler.followed:
        return None
    elif runs.confined:
        severity, message = Severity.LOW, f"{message} It says that this is confined; check that it is."
    elif runs.read_only or (runs.what == "commands" and not runs.explicit):
        severity = Severity.MEDIUM
    elif runs.what != "code" and sends_nothing and not runs.unbounded:
        severity, message = Severity.MEDIUM, f"{message} No request was found in its code."
    else:
        severity = Severity.HIGH
    return Hit(severity, confidence, message, runs.path, runs.evidence)
