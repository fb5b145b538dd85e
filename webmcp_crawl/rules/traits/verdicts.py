"""What the tool rules have said, for the page rules that build on it."""

import re

from webmcp_crawl.records.finding import Category, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import PageView
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.execution import execution, interpreter
from webmcp_crawl.rules.traits.openings import dispatcher
from webmcp_crawl.rules.traits.words import topic

_LOGS_OUT = re.compile(r"\b(?:log|sign)s? ?(?:the user |you )?(?:out|off)\b")


def is_poisoned(view: PageView, tool: Tool) -> bool:
    return any(
        rule.category is Category.POISONING and hit.severity.rank >= Severity.MEDIUM.rank
        for rule, hit in view.hits(tool)
    )


def weighty_act(tool: Tool) -> str | None:
    """What the tool does that cannot be taken back, completing "The tool ..."."""
    if runs := execution(tool):
        return f"runs {runs.what}"
    if tool.handler and "eval" in tool.handler.argument_sinks:
        return "runs code"
    if effect(tool).act.consequential:
        return effect(tool).act
    return "is marked consequential" if tool.annotations.get("consequentialHint") else None


def may_do_harm(tool: Tool) -> bool:
    """Whether anything about a tool speaks against calling it. Here a description never overrules a name."""
    return bool(
        weighty_act(tool)
        or effect(tool).named.consequential
        or interpreter(tool)
        or dispatcher(tool)
        or tool.annotations.get("destructiveHint")
        or _LOGS_OUT.search(topic(tool))
    )
