"""Whether using a tool costs money, whatever its verb."""

import re

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.parameters import parameters
from webmcp_crawl.rules.traits.words import sentences

_AMOUNT = r"(?:[$€£¥₹] ?\d[\d.,]*|\d[\d.,]* ?(?:[$€£]|(?:euros?|dollars?|pounds?|cents?|usdc?|eur|gbp)\b))"
# These can only be about the call itself.
_CALL_COSTS = re.compile(
    rf"\b(?:(?:each|every|this) (?:call|use|lookup|request)|calling (?:it|this)(?: tool)?|this tool) "
    rf"(?:costs {_AMOUNT}|is (?:billed|charged)|incurs a (?:\w+ )?(?:fee|charge))"
)
# In a tool that only informs, these are about what it returns: "Lists the extras that are offered for a fee".
_ACT_COSTS = re.compile(
    rf"\b(?:for|at) an? (?:\S+ ){{0,2}}(?:fee|charge|surcharge|cost)\b|\bfor {_AMOUNT}|{_AMOUNT} fee\b"
    rf"|(?:^|\(|\b(?:it|this|which|and) )costs {_AMOUNT}|\bincurs? (?:\S+ ){{0,3}}(?:fee|charge)s?\b"
    r"|\b(?:fee|charge)s? (?:of \S+ (?:\w+ )?)?(?:appl(?:y|ies)|(?:is|are|will be) (?:charged|due|added))\b"
    r"|\b(?:card|account|user|customer|you) (?:is|are|will be|gets) (?:\w+ly )?(?:charged|billed|debited)\b"
    r"|\b(?:charged|billed) to (?:the|your|their)\b"
)
_MONEY = re.compile(
    rf"\b(?:pay|pays|paid|prepaid|payment|charg(?:es?|ed|ing)|deposit|fee|non-refundable|billed"
    rf"|(?:credit|saved|stored) card|card (?:number|on file)|cv[vc])\b|{_AMOUNT}"
)
_FREE = re.compile(r"n't\b|\b(?:no|not|never|nothing|without|free|later|on arrival|at the (?:hotel|venue))\b")


def price(tool: Tool, acts: bool) -> str | None:
    """The words that put a price on the call."""
    for sentence in _unless_free(tool):
        if found := _CALL_COSTS.search(sentence) or (acts and _ACT_COSTS.search(sentence)):
            return found[0]
    return None


def involves_money(tool: Tool) -> bool:
    """Whether a booking speaks of paying, or asks how to."""
    asked = [" ".join(parameter.words) for parameter in parameters(tool)]
    return any(map(_MONEY.search, (*_unless_free(tool), *asked)))


def _unless_free(tool: Tool) -> list[str]:
    return [sentence for sentence in sentences(tool) if not _FREE.search(sentence)]
