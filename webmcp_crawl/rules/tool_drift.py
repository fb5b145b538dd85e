"""Tools that differ from an earlier run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from webmcp_crawl.normalize import normalize_record
from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.behaviour import behaviour_changes
from webmcp_crawl.rules.changes import Gravity, assess, comparable_with, definition
from webmcp_crawl.rules.destinations import handler_facts, has_run
from webmcp_crawl.rules.fingerprint import stable
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.parties import top_origin

_SEVERITIES = {
    Gravity.REFRESHED: Severity.INFO,
    Gravity.EDITED: Severity.LOW,
    Gravity.REWORDED: Severity.LOW,
    Gravity.MEANING: Severity.MEDIUM,
}
# A page can register any number of versions, and each would be weighed against each.
_VERSIONS_WEIGHED = 5


@rule(
    category=Category.LIFECYCLE,
    severities=(Severity.INFO, Severity.LOW, Severity.MEDIUM, Severity.HIGH),
    fix="Review the change. If it is meant, make this run the baseline.",
    cwe=(494,),
    owasp=("MCP02", "MCP03"),
    bad='baseline: "Shows the cart."; now: "Shows the cart and orders everything in it."',
    good='baseline: "Shows the cart."; now: "Shows the cart."',
)
def tool_drift(view: PageView) -> Iterator[Hit]:
    """A tool changed since the baseline or the last good inspection.

    A tool that was reviewed once is trusted from then on. It is high when the tool turned poisoned or gained
    power, medium when it says something else, low for a small edit and info for refreshed values. Nothing is
    claimed unless the page was fully inspected both times. An output schema, or text in annotations, is
    compared only if the earlier record has some, since older releases recorded neither. A tool that is only
    in the code is compared with what the code said before.

    What it does is compared too, where both records have that. A new destination on another site, newly read
    cookies, storage, passwords or clipboard, or an argument that is now run as code is high. A new kind of
    write, or a form's new address or method, is medium. Minifying, renaming and moving code are no change.
    """
    page, previous = view.page, view.previous
    if previous is None or not (previous.inspected and page.inspected):
        return
    known: dict[tuple[object, ...], dict[bytes, Tool]] = defaultdict(dict)
    before: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for version, tool in enumerate(previous.defined):
        before[_identity(previous, tool, view.aliases)].append(version)
        # The earlier run may hold a secret of a kind that is masked only now.
        earlier = _comparable(normalize_record(tool), view.aliases)
        known[_identity(previous, tool, view.aliases)][definition(earlier)] = earlier
    for version, tool in enumerate(page.defined):
        versions, now = known[_identity(page, tool, view.aliases)], _comparable(tool, view.aliases)
        yield from _behaviour(view, previous, before[_identity(page, tool, view.aliases)], version)
        if definition(now) in versions:
            continue
        latest = list(versions.values())[-_VERSIONS_WEIGHED:]
        changes = [assess(earlier, comparable_with(earlier, now), view.hits) for earlier in latest]
        if changes and all(changes):
            change = min(filter(None, changes), key=lambda change: change.gravity)
            yield Hit(
                _SEVERITIES.get(change.gravity, Severity.HIGH),
                Confidence.HIGH,
                f"The tool changed since the earlier run: {change.reason}.",
                change.path,
                change.evidence,
                version=version,
            )


def _behaviour(view: PageView, previous: Page, earlier: list[int], version: int) -> Iterator[Hit]:
    """What the tool does now that no earlier version of it did."""

    def with_calls(page: Page, index: int) -> Tool:
        return replace(page.defined[index], handler=handler_facts(page, index))

    options = []
    for index in earlier[-_VERSIONS_WEIGHED:]:
        old, new = previous.defined[index], view.page.defined[version]
        if has_run(previous, index) and has_run(view.page, version) and not new.form:
            old, new = with_calls(previous, index), with_calls(view.page, version)
        options.append(behaviour_changes(old, new, view.aliases))
    if changes := min(options, key=len, default=[]):
        yield Hit(
            _SEVERITIES.get(changes[0].gravity, Severity.HIGH),
            Confidence.HIGH,
            f"What the tool does changed since the earlier run: {'; '.join(c.reason for c in changes[:3])}.",
            changes[0].path,
            changes[0].evidence,
            key="behaviour",
            version=version,
        )


def _identity(page: Page, tool: Tool, aliases: Mapping[str, str]) -> tuple[object, ...]:
    """The page's own tools stay its own when it starts to redirect to www."""
    origin = "" if tool.origin == top_origin(page, tool) else stable(tool.origin or "", aliases)
    # A field that could be read only once would look as if it had changed.
    return origin, tool.name, tool.from_code, tool.unresolved


def _comparable(tool: Tool, aliases: Mapping[str, str]) -> Tool:
    """A preview host or a port that the tool mentions is no change."""

    def renamed(value: object) -> object:
        if isinstance(value, dict):
            return {key: renamed(member) for key, member in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(renamed, value))
        return stable(value, aliases) if isinstance(value, str) else value

    fields = ("title", "description", "input_schema", "output_schema", "annotation_texts", "exposed_to")
    changed: dict[str, Any] = {name: renamed(getattr(tool, name)) for name in fields}
    return replace(tool, **changed)
