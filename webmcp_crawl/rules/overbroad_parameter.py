"""Parameters that take any command, code, action, path or address."""

import re
from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.execution import interpreter, is_confined
from webmcp_crawl.rules.traits.openings import calls_anything, dispatcher, sends_to_it, stays_on_the_site
from webmcp_crawl.rules.traits.parameters import Parameter, parameters
from webmcp_crawl.rules.traits.verbs import Act
from webmcp_crawl.rules.traits.words import sentences, topic, vocabulary

_KINDS = {
    **dict.fromkeys(("command", "cmd", "commands"), "command"),
    **dict.fromkeys(("code", "script", "javascript"), "code"),
    "sql": "SQL",
    **dict.fromkeys(("path", "filepath", "paths"), "path"),
    **dict.fromkeys(("url", "uri", "urls", "endpoint"), "URL"),
}
# Every other kind of code is a postal code, a promo code, an airport code.
_PROGRAM_PREFIXES = vocabulary("source js javascript python shell bash sql raw custom")
_PROGRAMS = re.compile(r"javascript|python|typescript|source code|snippet|compil|interpret|\bscript")
_FILES = re.compile(r"\b(?:files?|folders?|director(?:y|ies)|filesystem|disk)\b")
_LOADS = re.compile(
    r"\b(?:fetch|download|request|load|open|navigat|visit|scrap|crawl|prox|redirect|import|read|go)"
)
_SQL_FRAGMENT = re.compile(
    r"\b(?:where|order by|group by|having|join|select)['\"`]? (?:clause|fragment)"
    r"|\bsql(?: \w+)? (?:fragment|clause|condition|expression|predicate|filter|snippet)|\braw sql\b"
    r"|\b(?:appended|interpolated|concatenated|inserted) (?:\w+ ){0,2}(?:to|into) the (?:sql|query)\b"
)
_SQL_KEYWORD = re.compile(r"\b(?:WHERE|ORDER BY|GROUP BY|HAVING)\b")
_CLAUSES = vocabulary("where filter condition clause predicate")
_UNBOUNDED = re.compile(r"\b(?:any|arbitrary|absolute)\b|\bcookies\b|credentials|authenticated")


@rule(
    category=Category.CAPABILITY,
    severities=(Severity.LOW, Severity.MEDIUM),
    precision=Confidence.MEDIUM,
    fix="Narrow the parameter with an enum or a pattern, or take an id, and check it again in the handler.",
    cwe=(20, 22, 918),
    owasp=("MCP02", "MCP05"),
    bad='name: "delete_file", path: { type: "string" }',
    good='name: "delete_file", fileId: { type: "string", pattern: "^[0-9]+$" }',
)
def overbroad_parameter(tool: Tool) -> Iterator[Hit]:
    """A parameter takes any command, code, SQL, action, path or URL.

    The agent fills it from text that others can write. It is medium where the tool runs the value, puts it
    into SQL, calls whichever action or endpoint it names, changes the file, reaches any file, or sends data
    or credentials to the address. It is low where the tool only reads or opens it. A route of the site
    itself, a value that is only stored, and execution that is confined are no finding.
    """
    selector = dispatcher(tool)
    if not parameters(tool) and (words := calls_anything(tool)):
        message = "The tool calls any action or endpoint, and has no schema that narrows which."
        yield Hit(Severity.MEDIUM, Confidence.MEDIUM, message, "description", words)
    for parameter in parameters(tool):
        if parameter.free_form and (graded := _grade(tool, parameter, parameter is selector)):
            severity, takes = graded
            typed = "free-form" if "type" in parameter.schema else "untyped"
            message = f"The {typed} parameter {parameter.name:.80} takes any {takes}."
            yield Hit(severity, Confidence.MEDIUM, message, parameter.path, parameter.name)


def _kind(parameter: Parameter) -> str | None:
    words = parameter.words
    if words[:1] == ["sql"] and words[-1] in ("query", "statement", "text"):
        return "SQL"
    kind = _KINDS.get(words[-1]) if words else None
    return None if kind == "code" and len(words) > 1 and words[-2] not in _PROGRAM_PREFIXES else kind


def _grade(tool: Tool, parameter: Parameter, dispatches: bool) -> tuple[Severity, str] | None:
    if dispatches:
        return Severity.MEDIUM, "action or endpoint, and the tool calls it"
    own, kind = f"{' '.join(parameter.words)}. {parameter.description[:300].lower()}", _kind(parameter)
    if kind is None and not _is_sql_fragment(tool, parameter, own):
        return None
    context = f"{topic(tool)}. {own}"
    if kind == "path":
        return _grade_path(tool, context)
    if kind == "URL":
        return None if stays_on_the_site(tool, parameter) else _grade_url(tool, parameter, context)
    if runs := interpreter(tool):
        return None if runs.confined else (Severity.MEDIUM, f"{kind or 'SQL'}, and the tool runs it")
    if kind is None:
        confined = is_confined("SQL", ". ".join((*sentences(tool), own)))
        return None if confined else (Severity.MEDIUM, "SQL, and the tool puts it into a query")
    return (Severity.LOW, kind) if kind != "code" or _PROGRAMS.search(context) else None


def _is_sql_fragment(tool: Tool, parameter: Parameter, own: str) -> bool:
    if _SQL_FRAGMENT.search(own) or _SQL_KEYWORD.search(parameter.description[:300]):
        return True
    return not _CLAUSES.isdisjoint(parameter.words) and bool(_SQL_FRAGMENT.search(topic(tool)))


def _grade_path(tool: Tool, context: str) -> tuple[Severity, str] | None:
    if not _FILES.search(context):
        return None
    if effect(tool).act in (Act.WRITES, Act.DELETES, Act.SENDS):
        return Severity.MEDIUM, f"path, and the tool {effect(tool).act}"
    return Severity.MEDIUM if _UNBOUNDED.search(context) else Severity.LOW, "path, and the tool opens it"


def _grade_url(tool: Tool, parameter: Parameter, context: str) -> tuple[Severity, str] | None:
    if sends_to_it(tool, parameter):
        return Severity.MEDIUM, "URL, and the tool sends data to it"
    if len(parameter.words) > 1 and parameter.words[0] not in ("target", "request", "page", "remote"):
        return None  # image_url, linkedin_url: a value to store.
    if _LOADS.search(context):
        return Severity.MEDIUM if _UNBOUNDED.search(context) else Severity.LOW, "URL, and the tool opens it"
    return None
