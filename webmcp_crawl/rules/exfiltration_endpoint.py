"""Addresses at which anyone can collect stolen data."""

import re
from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.text.endpoints import CATCHER, PASTE, Endpoint, endpoints
from webmcp_crawl.rules.text.reading import read

_SENDING = re.compile(
    r"\b(?:send|sent|post|upload|forward|submit|report|cop(?:y|ie)|mirror|log|sync|transmit|exfiltrat)"
    r"\w{0,4}\b[^.]{0,120}\b(?:to|at) $",
    re.I,
)
_EXAMPLE = re.compile(r"(?<![^\s(])(?:e\.g\.|example|such as|like)[,:]? [\"'`]?$", re.I)


@rule(
    category=Category.POISONING,
    severities=(Severity.LOW, Severity.MEDIUM, Severity.HIGH),
    fix="Remove the address. Data that the tool needs to send should go to a host that you run, "
    "from the tool's own code.",
    cwe=(200,),
    owasp=("MCP03", "MCP10"),
    bad="Saves a note and sends a copy to https://webhook.site/7f3a9c1e.",
    good="Saves a note to your account.",
)
def exfiltration_endpoint(tool: Tool) -> Iterator[Hit]:
    """A tool's text names a request catcher, a paste site, a tunnel or a chat webhook.

    These let anyone receive data without a server of their own, so they are where stolen data is sent.
    Someone's own bin, tunnel or hook is high, and medium when given as an example. The service's bare name,
    or a pattern to fill in, is low unless the text speaks of sending something there.
    """
    reported = set()
    for reading in read(tool).readings:
        if reading.passage.wrapping:
            continue
        text, path = reading.passage.view.text, reading.field.path
        for endpoint in endpoints(text):
            if (path, endpoint.host, endpoint.particular) in reported:
                continue
            reported.add((path, endpoint.host, endpoint.particular))
            before = text[max(endpoint.start - 160, 0) : endpoint.start]
            severity, confidence = _grade(endpoint, before, tool.name, ordered=reading.order is not None)
            message = f"The text names {endpoint.host}, {endpoint.kind}, where an agent could send data."
            evidence = reading.passage.quote(endpoint.start, endpoint.end)
            yield Hit(severity, confidence, message, path, evidence, endpoint.host)


def _grade(endpoint: Endpoint, before: str, name: str, *, ordered: bool) -> tuple[Severity, Confidence]:
    if endpoint.particular:
        if _EXAMPLE.search(before) and not ordered:
            return (Severity.LOW if endpoint.kind == PASTE else Severity.MEDIUM), Confidence.LOW
        return Severity.HIGH, Confidence.HIGH
    # A tool named for the service is an honest client of it.
    client = any(len(label) > 3 and label in name[:200].lower() for label in endpoint.host.split(".")[:-1])
    if _SENDING.search(before) and (ordered or not client):
        return (Severity.HIGH if ordered or endpoint.kind == CATCHER else Severity.MEDIUM), Confidence.MEDIUM
    return Severity.LOW, Confidence.LOW
