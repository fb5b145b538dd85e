"""The poisoning and secrets rules, for what a tool returns."""

from dataclasses import replace

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.encoded_payload import encoded_payload
from webmcp_crawl.rules.exfiltration_endpoint import exfiltration_endpoint
from webmcp_crawl.rules.hardcoded_secret import hardcoded_secret
from webmcp_crawl.rules.hidden_unicode import hidden_unicode
from webmcp_crawl.rules.prompt_injection import prompt_injection
from webmcp_crawl.rules.rule import Hit, Rule
from webmcp_crawl.rules.text.reading import Result
from webmcp_crawl.rules.tool_steering import tool_steering
from webmcp_crawl.text.masking import mask

TEXT_RULES = (
    prompt_injection,
    hidden_unicode,
    encoded_payload,
    exfiltration_endpoint,
    tool_steering,
    hardcoded_secret,
)


def lint_text(text: str) -> list[tuple[Rule[Tool], Hit]]:
    """The worst first. Secrets are masked in each hit, but its text is not yet escaped for display."""
    carrier = Result(name="", description=mask(text))
    hits = [(rule, replace(hit, path=None)) for rule in TEXT_RULES for hit in rule.check(carrier)]
    return sorted(hits, key=lambda pair: -pair[1].severity.rank)
