"""Weighty forms that an agent can submit alone."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.verbs import Act


@rule(
    category=Category.CAPABILITY,
    severities=(Severity.MEDIUM, Severity.HIGH),
    precision=Confidence.MEDIUM,
    fix="Remove toolautosubmit. The agent then fills the form, and the person submits it.",
    cwe=(356,),
    owasp=("MCP02",),
    bad='<form toolname="transfer_money" tooldescription="..." toolautosubmit>',
    good='<form toolname="transfer_money" tooldescription="...">',
)
def unconfirmed_autosubmit(tool: Tool) -> Iterator[Hit]:
    """A form that pays, books, deletes, sends or unlocks submits with no person in the loop.

    With toolautosubmit, an agent that was misled completes the act before anyone sees it. Paying,
    deleting and unlocking are high. Sending is medium, and so is a booking that asks for no money.
    """
    if not tool.annotations.get("autosubmit"):
        return
    act, evidence = effect(tool).act, effect(tool).evidence
    cards = [field for field in tool.form.fields if "cc-number" in field.autocomplete] if tool.form else []
    if cards and act in (Act.UNKNOWN, Act.RESERVES):
        act, evidence = Act.PAYS, cards[0].name
    if act.consequential:
        severity = Severity.MEDIUM if act in (Act.SENDS, Act.RESERVES) else Severity.HIGH
        message = f"The form {act}, and an agent can submit it without the person."
        yield Hit(severity, Confidence.MEDIUM, message, "annotations.autosubmit", evidence)
