"""What a rule is: a pure function, with its documentation beside it."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.rules.traits.flows import Leg

Subject = TypeVar("Subject")


@dataclass(frozen=True, slots=True)
class Hit:
    """What a rule reports. The engine adds the rule, the place and the fingerprint, and escapes the text."""

    severity: Severity
    confidence: Confidence
    message: str
    path: str | None = None
    evidence: str = ""
    # Tells apart hits of one rule at one tool and path. It must not change from run to run.
    key: str = ""
    # Where the rule's general advice is not precise enough.
    fix: str | None = None
    # Page rules only: the index in `Page.defined`, or a bare name for a tool that never registered.
    version: int | None = None
    tool: str | None = None
    origin: str | None = None
    source: Source | None = None
    # The other tool that the text is about. If the page has it, the finding says so and is surer.
    about: str | None = None


@dataclass(frozen=True, slots=True)
class BaselineSite:
    """What the baseline has of a page's site, over all of its pages."""

    # The tools that it saw or found in the code.
    names: frozenset[str] = frozenset()
    # Whether it looked for tools in the code, which the first release did not.
    code_searched: bool = False
    # The tools that this run has anywhere, where that is known at the start, as for a source tree.
    names_now: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class PageView:
    """What a page rule sees."""

    page: Page
    # The same page in the baseline, or at its last good inspection.
    previous: Page | None
    # What the tool rules say of any tool, with the rule that said it.
    hits: Callable[[Tool], tuple[tuple["Rule[Tool]", Hit], ...]]
    # An origin of this page, to the origin that it had in `previous`.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # None without a baseline, or if the baseline inspected no page of this site.
    baseline: BaselineSite | None = None
    # What the tools of the site's other pages, so far in this run, could add to a toxic flow.
    elsewhere: tuple[Leg, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule(Generic[Subject]):
    """A check of one tool (`Rule[Tool]`) or of a whole page (`Rule[PageView]`)."""

    id: str
    category: Category
    # The first line of the check's docstring, and the rest of it.
    summary: str
    rationale: str
    fix: str
    # Every severity that it can give.
    severities: tuple[Severity, ...]
    # How seldom it is wrong.
    precision: Confidence
    cwe: tuple[int, ...] = ()
    # OWASP MCP Top 10 entries, such as "MCP03".
    owasp: tuple[str, ...] = ()
    # Text that it flags, and the same put right.
    bad: str = ""
    good: str = ""
    check: Callable[[Subject], Iterable[Hit]]
    # The check takes a `PageView`. Otherwise it takes one tool.
    of_page: bool = False

    @property
    def worst(self) -> Severity:
        return max(self.severities, key=lambda severity: severity.rank, default=Severity.INFO)


def rule(
    *,
    category: Category,
    severities: tuple[Severity, ...],
    fix: str,
    precision: Confidence = Confidence.HIGH,
    cwe: tuple[int, ...] = (),
    owasp: tuple[str, ...] = (),
    bad: str = "",
    good: str = "",
) -> Callable[[Callable[[Subject], Iterable[Hit]]], Rule[Subject]]:
    """Make a rule of a function: its name gives the id, and its docstring the summary and rationale.

    The function is given each tool in turn, or the whole page if its parameter is annotated `PageView`.
    """

    def define(check: Callable[[Subject], Iterable[Hit]]) -> Rule[Subject]:
        summary, _, rationale = (inspect.getdoc(check) or "").partition("\n\n")
        return Rule(
            id=check.__name__.replace("_", "-"),
            category=category,
            summary=" ".join(summary.split()),
            rationale=" ".join(rationale.split()),
            fix=fix,
            severities=severities,
            precision=precision,
            cwe=cwe,
            owasp=owasp,
            bad=bad,
            good=good,
            check=check,
            of_page=any(
                "PageView" in str(p.annotation) for p in inspect.signature(check).parameters.values()
            ),
        )

    return define
