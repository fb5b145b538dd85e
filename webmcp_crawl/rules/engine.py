"""Running the rules over a page."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from math import inf
from typing import Any, TypeVar

import orjson
from cachetools import LRUCache

from webmcp_crawl.records.finding import Confidence, Finding, Severity
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.calls.verdicts import judge_calls
from webmcp_crawl.rules.fingerprint import Fingerprints, cause
from webmcp_crawl.rules.registry import all_rules, builtin_rules
from webmcp_crawl.rules.rule import BaselineSite, Hit, PageView, Rule
from webmcp_crawl.rules.text.fields import fields
from webmcp_crawl.rules.text.judge import built_in_only, judge_name
from webmcp_crawl.rules.traits.flows import SiteLegs
from webmcp_crawl.rules.traits.requests import without_what_was_observed
from webmcp_crawl.rules.unresolved import rests_on_a_gap
from webmcp_crawl.rules.unreviewed_tool import failure, unreviewed_tool
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.origins import OPAQUE, origin_of
from webmcp_crawl.text.visible import escaped

Subject = TypeVar("Subject")
_Verdicts = tuple[tuple[Rule[Any], Hit], ...]

_CACHED_TOOLS = 4096
_LARGEST_CACHED_TOOL = 16_384
# Characters. The built-in scorer judges a page's further tools alone, or a page could buy an hour of CPU.
_PAGE_TEXT_FOR_THE_ENCODER = 150_000


class Linter:
    """Every rule, ready to judge normalized pages. Raises UsageError for a broken pattern or plugin."""

    def __init__(
        self, patterns: Iterable[Mapping[str, Any]] = (), aliases: Mapping[str, str] | None = None
    ) -> None:
        self.rules = all_rules(patterns)
        self._aliases = aliases or {}
        self._page_rules = [rule for rule in self.rules.values() if rule.of_page]
        tool_rules = [rule for rule in self.rules.values() if not rule.of_page]
        # The built-in tool rules read what a tool says and does, never where it is, so their verdicts carry
        # over to the thousands of sites that share a platform's tools. Added rules make no such promise.
        self._cached_rules = [rule for rule in tool_rules if rule.id in builtin_rules()]
        self._added_rules = [rule for rule in tool_rules if rule.id not in builtin_rules()]
        self._cache: LRUCache[bytes, _Verdicts] = LRUCache(_CACHED_TOOLS)

    def lint(
        self,
        page: Page,
        previous: Page | None = None,
        baseline: BaselineSite | None = None,
        sites: SiteLegs | None = None,
    ) -> list[Finding]:
        """One finding for each cause, the worst first. A rule that fails gives `unreviewed-tool`.

        Give the same `sites` for all the pages of a run, so that a site's tools are also judged together.
        """
        fingerprints = Fingerprints(page, self._aliases)
        findings: dict[object, Finding] = {}
        for rule, hit, version in self._verdicts(page, previous, baseline, sites):
            draft = draft_finding(page, rule, hit, version)
            # A page's versions of a tool are one tool. Each entry of a listing is a tool of its own.
            identity = (cause(draft, hit.key), version if page.kind == "listing" else None)
            if identity not in findings:
                findings[identity] = _printable(draft, fingerprints.of(draft, hit.key))
        return sorted(findings.values(), key=lambda finding: -finding.severity.rank)

    def hits(self, tool: Tool) -> _Verdicts:
        """What the tool rules say of one tool."""
        key = _content_key(tool)
        verdicts = self._cache.get(key) if key else None
        if verdicts is None:
            verdicts = _run(self._cached_rules, tool)
            if key:
                self._cache[key] = verdicts
        verdicts += _run(self._added_rules, tool)
        return (
            tuple(each for each in verdicts if not rests_on_a_gap(tool, *each))
            if tool.unresolved
            else verdicts
        )

    def _verdicts(
        self, page: Page, previous: Page | None, baseline: BaselineSite | None, sites: SiteLegs | None
    ) -> Iterator[tuple[Rule[Any], Hit, int | None]]:
        # Each entry keeps its tool alive, so that Python cannot give that `id` to another object.
        known: dict[int, tuple[Tool, _Verdicts]] = {}
        # A listing is the user's own choice, and may be as long as a registry.
        left = _PAGE_TEXT_FOR_THE_ENCODER if page.kind == "page" else inf

        def hits(tool: Tool) -> _Verdicts:
            nonlocal left
            if id(tool) not in known:
                with built_in_only(left <= 0):
                    known[id(tool)] = tool, self.hits(tool)
                if 0 < left < inf:
                    left -= sum(len(field.text) for field in fields(tool))
            return known[id(tool)][1]

        for version, tool in enumerate(page.defined):
            for rule, hit in hits(without_what_was_observed(page, version, tool)):
                yield rule, _with_its_target(page, tool, hit) if hit.about else hit, version
        yield from judge_calls(page)
        view = PageView(page, previous, hits, self._aliases, baseline, sites.exchange(page) if sites else ())
        for rule, hit in _run(self._page_rules, view):
            yield (
                rule,
                hit,
                hit.version if hit.version in range(len(page.tools) + len(page.unreached)) else None,
            )


def _with_its_target(page: Page, tool: Tool, hit: Hit) -> Hit:
    if hit.about == tool.name or all(other.name != hit.about for other in page.defined):
        return hit
    surer = Confidence.MEDIUM if hit.confidence is Confidence.LOW else Confidence.HIGH
    return replace(hit, message=f"{hit.message} {hit.about} is a tool of this {page.kind}.", confidence=surer)


def _run(rules: list[Rule[Subject]], subject: Subject) -> _Verdicts:
    verdicts: list[tuple[Rule[Any], Hit]] = []
    for rule in rules:
        try:
            for hit in rule.check(subject):
                verdicts.append((rule, _checked(hit)))
        except Exception as error:
            verdicts.append((unreviewed_tool, failure(rule, error)))
    return tuple(verdicts)


def _checked(hit: Hit) -> Hit:
    """A plugin's slip must fail inside its own rule, not later in the engine."""
    texts = (hit.message, hit.evidence, hit.key, *filter(None, (hit.path, hit.fix, hit.tool, hit.origin)))
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("the texts of a Hit must be strings")
    if isinstance(hit.severity, Severity) and isinstance(hit.confidence, Confidence):
        return hit
    return replace(hit, severity=Severity(hit.severity), confidence=Confidence(hit.confidence))


def _content_key(tool: Tool) -> bytes | None:
    said = (tool.name, tool.title, tool.description, tool.input_schema, tool.input_schema_raw)
    more = (tool.output_schema, tool.output_schema_raw, tool.annotations, tool.annotation_texts)
    does = tool.handler and replace(tool.handler, source=None, wrapped_by=None)
    try:
        content = orjson.dumps((said, more, tool.api, tool.form, does, judge_name()))
    except orjson.JSONEncodeError:
        return None
    return hashlib.sha256(content).digest() if len(content) <= _LARGEST_CACHED_TOOL else None


def draft_finding(page: Page, rule: Rule[Any], hit: Hit, version: int | None) -> Finding:
    """A hit in its place, before it has a fingerprint and before its text is escaped."""
    index, seen = version or 0, len(page.tools)
    tool = None if version is None else page.tools[index] if index < seen else page.unreached[index - seen]
    unreached = index - seen if tool and index >= seen else None
    origin = hit.origin or (tool.origin if tool else None)
    if origin is None and page.kind == "page" and (top := origin_of(page.final_url or page.url)) != OPAQUE:
        origin = top
    return Finding(
        rule=rule.id,
        category=rule.category,
        severity=hit.severity,
        confidence=hit.confidence,
        page=page.url,
        origin=origin,
        tool=tool.name if tool else hit.tool,
        version=version if unreached is None else None,
        seen=not (tool and tool.from_code),
        unreached=unreached,
        path=hit.path,
        message=hit.message,
        evidence=mask(hit.evidence),
        fix=hit.fix or rule.fix,
        source=hit.source or (tool.source if tool else None),
        fingerprint="",
    )


def _printable(draft: Finding, fingerprint: str) -> Finding:
    return replace(
        draft,
        path=draft.path and escaped(mask(draft.path), 4000),
        message=escaped(mask(draft.message), 1000),
        evidence=escaped(draft.evidence, 1000),
        fix=escaped(mask(draft.fix), 1000),
        fingerprint=fingerprint,
    )
