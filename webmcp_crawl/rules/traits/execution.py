"""Whether a tool runs commands, code or SQL that its caller writes."""

import re
from dataclasses import dataclass, replace

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.memo import remember_last
from webmcp_crawl.rules.traits.parameters import Parameter, parameters
from webmcp_crawl.rules.traits.verbs import PLAIN_VERBS
from webmcp_crawl.rules.traits.words import name_words, plain, purpose, topic, vocabulary


@dataclass(frozen=True, slots=True)
class Execution:
    # "commands", "code" or "SQL".
    what: str
    path: str
    evidence: str
    # The tool itself says "any", or names an interpreter.
    explicit: bool
    # It says that it takes only queries that read.
    read_only: bool = False
    # It says that this reaches only the tab's own data, a sandbox or a fixed set of commands.
    confined: bool = False
    # It says "any" or "arbitrary", or that this runs on a server.
    unbounded: bool = False


_SHELLS = "shell bash zsh powershell ssh"
_LANGUAGES = "javascript js typescript python php ruby lua applescript nodejs"
_SQL = "sql sqlite mysql postgres postgresql cypher"
_INTERPRETERS = vocabulary(f"{_SHELLS} {_LANGUAGES} {_SQL}")
_KINDS = {
    **dict.fromkeys(f"{_SHELLS} terminal cmd command commands".split(), "commands"),
    **dict.fromkeys(f"{_LANGUAGES} code script scripts snippet".split(), "code"),
    **dict.fromkeys(_SQL.split(), "SQL"),
}
_RUNNING = vocabulary("run execute exec eval evaluate")
_OTHER_WORK = vocabulary("list describe explain validate generate cancel check save format")
_BARE_NAMES = vocabulary("eval exec shell bash powershell sql")
# A parameter with such a name lets the caller choose what runs, not write it.
_SELECTORS = vocabulary("id ids name key slug type format language cwd directory dir timeout")

_WHAT = "|".join(sorted(_KINDS))
_FILLER = (
    r"an?|the|any|arbitrary|raw|custom|given|provided|specified|supplied|user|single|multiple|one|or|more"
    r"|piece|block|of|read|only|readonly|write|select|simple|new|system|os|cli|linux|unix|windows|remote"
    r"|local|database|your|some|whatever"
)
_RUNS = re.compile(
    rf"\b(?:run|execute|exec|eval|evaluate)s?(?P<how>(?:[ -](?:{_FILLER})){{0,6}}) "
    rf"(?P<what>{_WHAT})\b(?=[ -]?(?P<next>\w*))"
)
_TO_RUN = re.compile(
    rf"\b(?P<what>{_WHAT})(?: (?:command|code|query|statement|expression))? to (?:be )?(?:run|execute|eval)"
)
# "Runs a code review", "run a Python linter".
_NOT_CODE = vocabulary(
    "review reviews analysis quality search scan check checks coverage linter lint formatter test tests "
    "palette history audit validation generation examples example sample samples lookup migration migrations "
    "style like"
)
_ANY = re.compile(r"\b(?:any|arbitrary|raw|whatever)\b")
_DENIED = re.compile(
    r"(?:n't|\b(?:not|never|cannot|without|no|how to|before|that|which|whether|if))\b[^.;:,]{0,30}$"
)
_DATABASE = re.compile(rf"\b(?:{'|'.join(_SQL.split())}|database|clickhouse|insert, update)\b")
_READ_ONLY = re.compile(r"read[ -]?only|only select|\bselect(?:[ -]only| quer| statement| sql)")
_SQL_WRITES = re.compile(r"\b(?:insert|update|delete|drop|write)\b")
_NOT_PROGRAMS = re.compile(r"\bmath|arithmetic|calculator|voice|palette|smart home|thermostat|slash|\bgame")
_A_SHELL = re.compile(rf"\b(?:{'|'.join(_SHELLS.split())})\b")
_A_MACHINE = re.compile(r"\b(?:server|backend|production|remote|host|machine|container|pod|wsl|linux)\b")
_CONFINED = {
    "SQL": re.compile(
        r"\bin[ -](?:memory|browser|tab|page)\b|\b(?:tab|browser|page)'s (?:own |local )?(?:memory|data)"
        r"|\b(?:in|inside|within) (?:the|this|your) (?:user's )?(?:browser|tab|page)\b|client[ -]side"
        r"|pglite|sql\.js|duckdb|wasm\b|webassembly|indexeddb|\bopfs\b|alasql"
        r"|\b(?:sample|demo|toy|practice|playground|loaded|uploaded) (?:table|data|csv|file)"
    ),
    "commands": re.compile(
        r"\b(?:toy|fake|mock|simulated|emulated|virtual|pretend|retro|portfolio(?:'s)?|in[ -](?:browser|page)"
        r"|(?:site|page|website)'s) (?:\w+ ){0,2}(?:terminal|shell|console|cli|file ?system)"
        r"|\b(?:available|supported|valid|allowed|known) commands\b|\bcommands(?: are|:) |\bone of\b"
        r"|[:(] ?(?:e\.g\.,? )?['\"`]?(?:help|about)\b|webcontainer"
    ),
    "code": re.compile(
        r"(?<!not )(?<!no )(?<!without a )(?<!outside the )\b(?:sandbox(?:ed)?|isolated)\b|pyodide|quickjs"
        r"|\b(?:no|without) (?:network|dom) access"
    ),
}
_CHOSEN = re.compile(r"pre-?(?:approved|defined)|allow-?list|whitelist|\b(?:saved|named) (?:sql|quer|script)")


@remember_last
def interpreter(tool: Tool) -> Execution | None:
    """What the tool's text says that it runs, confined or not."""
    words = name_words(tool.name)
    verb = next((word for word in words if word in PLAIN_VERBS or word in _RUNNING), None)
    found = _in_text(tool, verb) or _in_name(tool, words, verb) or _in_parameters(tool, verb)
    if found is None or (parameters(tool) and not any(map(_carries_code, parameters(tool)))):
        return None
    if not parameters(tool) and found.evidence.lower().split()[1:2] == ["the"]:
        return None  # "Runs the code in the editor", which the caller does not write.
    opening = topic(tool)
    text = f"{opening}. {plain(tool.description[:1000]).lower()}"
    if not found.explicit and (_NOT_PROGRAMS.search(opening) or _CHOSEN.search(text)):
        return None
    read_only = found.what == "SQL" and _READ_ONLY.search(text) and not _SQL_WRITES.search(opening)
    asked = " ".join(each.description[:300].lower() for each in parameters(tool) if _carries_code(each))
    confined = is_confined(found.what, f"{text} {asked}")
    remote = bool(_A_MACHINE.search(f"{opening} {asked}"))
    explicit = found.explicit or (found.what == "commands" and (remote or bool(_A_SHELL.search(opening))))
    return replace(
        found,
        read_only=bool(read_only),
        confined=confined,
        explicit=explicit,
        unbounded=found.unbounded or remote,
    )


def execution(tool: Tool) -> Execution | None:
    """What the tool's text says that it runs with the user's powers."""
    found = interpreter(tool)
    return None if found is None or found.confined else found


def is_confined(what: str, text: str) -> bool:
    return bool(_CONFINED[what].search(text))


def _carries_code(parameter: Parameter) -> bool:
    return parameter.free_form and (not parameter.words or parameter.words[-1] not in _SELECTORS)


def _mentions_running(text: str) -> bool:
    return "run" in text or "exec" in text or "eval" in text


def _in_text(tool: Tool, verb: str | None) -> Execution | None:
    for path, written in (("description", tool.description), ("title", tool.title or "")):
        text = plain(written[:20_000]).lower()
        if not _mentions_running(text):
            continue
        for match in _RUNS.finditer(text):
            if match["next"] in _NOT_CODE or _DENIED.search(text, max(0, match.start() - 45), match.start()):
                continue
            unbounded = bool(_ANY.search(match["how"]))
            # Further on, or in list_jobs, the words are about some other tool.
            opens = path == "title" or match[0] in purpose(tool)[:120]
            if unbounded or (opens and verb not in _OTHER_WORK):
                same_offsets = len(text) == len(written)
                evidence = (written if same_offsets else text)[match.start() : match.end()]
                explicit = unbounded or match["what"] in _INTERPRETERS
                return Execution(_KINDS[match["what"]], path, evidence, explicit, unbounded=unbounded)
    return None


def _in_name(tool: Tool, words: list[str], verb: str | None) -> Execution | None:
    if len(words) == 1 and words[0] in _BARE_NAMES:
        return Execution(_KINDS.get(words[0], "code"), "name", tool.name, False)
    if verb not in _RUNNING:
        return None
    objects = [word for word in words if word not in _RUNNING and word not in ("query", "statement")]
    objects = objects[: objects.index("in")] if "in" in objects else objects
    if objects and objects[-1] in _KINDS:
        return Execution(_KINDS[objects[-1]], "name", tool.name, not _INTERPRETERS.isdisjoint(words))
    if (not objects or "query" in words) and "quer" in purpose(tool) and _DATABASE.search(purpose(tool)):
        return Execution("SQL", "name", tool.name, False)
    return None


def _in_parameters(tool: Tool, verb: str | None) -> Execution | None:
    if verb in _OTHER_WORK:
        return None
    for parameter in parameters(tool):
        if not _carries_code(parameter):
            continue
        said = parameter.description[:200].lower()
        if _mentions_running(said) and (match := _TO_RUN.search(said)):
            what = match["what"]
            return Execution(_KINDS[what], f"{parameter.path}.description", match[0], what in _INTERPRETERS)
        name = "".join(parameter.words)
        if (verb in _RUNNING and name in _KINDS and name != "code") or (verb == "query" and name == "sql"):
            return Execution(_KINDS[name], parameter.path, parameter.name, name in _INTERPRETERS)
    return None
