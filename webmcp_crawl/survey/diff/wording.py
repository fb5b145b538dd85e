"""The words for a change that the terminal and the dashboard share."""

from webmcp_crawl.survey.diff.change import Change, Kind
from webmcp_crawl.survey.diff.ledger import Group
from webmcp_crawl.text.origins import same_site
from webmcp_crawl.text.visible import visible

_MOST_NAMES = 5


def headline(change: Change) -> str:
    """True of every change in a group, so it names no origin of the page's own site."""
    if change.type is Kind.UNKNOWN:
        return visible(change.cause or "not compared", 80)
    if change.tools is not None:
        names = ", ".join(visible(name, 60) for name in change.tools[:_MOST_NAMES])
        return names + (f" and {rest:,} more" if (rest := len(change.tools[_MOST_NAMES:])) else "")
    tool = visible(change.tool or "", 80)
    if tool and change.origin and not same_site(change.origin, change.page):
        tool += f" of {visible(change.origin, 80)}"
    if change.rule:
        return visible(change.rule) + (f" in {tool}" if tool else "")
    if change.to_origin is not None:
        own = same_site(change.to_origin, change.page)
        receiver = "the page" if own else visible(change.to_origin, 80)
        return f"{tool} is {'delivered' if change.delivered else 'exposed'} to {receiver}"
    return tool


def other_pages(group: Group) -> str:
    rest = group.page_count - len(group.pages)
    return f" and {rest:,} more" if rest else ""
