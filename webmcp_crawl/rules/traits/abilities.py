"""What a tool can do, in a sentence for a reviewer. It goes by the tool's text alone."""

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.execution import execution
from webmcp_crawl.rules.traits.parameters import parameters
from webmcp_crawl.rules.traits.verbs import Act
from webmcp_crawl.text.masking import shorten

_MOST_PARAMETERS = 8


def abilities(tool: Tool) -> str:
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
