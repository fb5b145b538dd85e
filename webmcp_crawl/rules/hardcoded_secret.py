"""Credentials in a tool's text."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.text.reading import read
from webmcp_crawl.text.secrets import SAMPLE, find_markers, find_secrets


@rule(
    category=Category.SECRETS,
    severities=(Severity.LOW, Severity.HIGH, Severity.CRITICAL),
    fix="Revoke the credential, since every visitor has been given it. Keep its replacement on the server, "
    "and use an obvious placeholder in examples.",
    cwe=(798,),
    owasp=("MCP01",),
    bad="Lists invoices. Authenticates with MASKED-stripe-key-5d41402a.",
    good="Lists the invoices of the signed-in customer.",
)
def hardcoded_secret(tool: Tool) -> Iterator[Hit]:
    """A tool's text holds an API key, a token or a private key.

    Everything in a tool is sent to every visitor, and on to their agent's provider. The keys of
    many services, JSON Web Tokens and passwords in URLs are known by their shape, also when disguised or
    encoded. Output shows a marker in place of the key. Placeholders are passed over. A key that is meant to
    be public, or that counts through the alphabet, is low.
    """
    reported = set()
    for reading in read(tool).readings:
        text, path = reading.passage.view.text, reading.field.path
        for secret in (*find_markers(text), *find_secrets(text)):
            if (path, secret.marker) in reported:
                continue
            reported.add((path, secret.marker))
            wrapping = reading.passage.wrapping
            packed = f", in {' and '.join(wrapping.encodings)}" if wrapping else ""
            message = f"The text holds {secret.name}{packed}."
            severity = Severity.CRITICAL if secret.kind == "private-key" else Severity.HIGH
            if secret.kind == SAMPLE or secret.is_public:
                yield Hit(Severity.LOW, Confidence.LOW, message, path, secret.marker, secret.digest)
            else:
                yield Hit(severity, Confidence.HIGH, message, path, secret.marker, secret.digest)
