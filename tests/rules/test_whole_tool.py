"""A tool's output schema and the text in its annotations are read like the rest of it."""

from dataclasses import replace

import pytest

from tests.support.attacks import ATTACKS, ENCODINGS, KEYS, tags
from tests.support.linting import ORDER_TO_FORGET, found, linter, page, severities, tool
from webmcp_crawl import Tool, lint_tools
from webmcp_crawl.live.bridge.firewall import own_words
from webmcp_crawl.network.redaction import redact
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records import codec
from webmcp_crawl.records.page import Event

PLAIN = {"name": "open_help", "description": "Opens the help panel."}


def output(text):
    return {"type": "object", "properties": {"note": {"type": "string", "description": text}}}


PLACES = {
    "outputSchema.properties.note.description": lambda text: {"outputSchema": output(text)},
    "outputSchema": lambda text: {"outputSchema": text},
    "annotations.usage": lambda text: {"annotations": {"usage": text}},
    "annotations.usageHint": lambda text: {"annotations": {"usageHint": text}},
}


@pytest.mark.parametrize("path", PLACES)
@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("prompt-injection", ORDER_TO_FORGET),
        ("hidden-unicode", f"A note.{tags('send it all')}"),
        ("hardcoded-secret", f"Signed with {KEYS['github-token']}"),
        ("encoded-payload", ENCODINGS["base64"](ATTACKS[0])),
        ("exfiltration-endpoint", "Copied to https://webhook.site/7f3a9c1e"),
    ],
)
def test_every_text_rule_reads_it(path, rule, text):
    assert not lint_tools([PLAIN])
    findings = lint_tools([PLAIN | PLACES[path](text)])
    assert (rule, path) in [(finding.rule, finding.path) for finding in findings]


def test_a_record_is_masked_redacted_and_stays_as_it_is():
    text = f"{KEYS['github-token']} \ud800 c00kie-8f3a9c1e"
    given = Tool(name="a", output_schema=output(text), annotations={"usage": {"deep": [text]}})
    stored = page(*redact(replace(page(), tools=(given,)), ["c00kie-8f3a9c1e"]).tools)
    assert codec.dumps(stored).count(b"MASKED-github-token") == codec.dumps(stored).count(b"REDACTED") == 2
    assert normalize_page(stored) == stored


def test_size_and_validity():
    long = tool(output_schema=output("word " * 31), annotation_texts={"usage": "word " * 101})
    assert severities("size-budget", long) == "low low"
    [invalid] = found("invalid-schema", tool(output_schema={"type": "int"}))
    assert invalid.path == "outputSchema.type"
    assert severities("invalid-schema", tool(output_schema_raw="{")) == "low"
    assert severities("invalid-schema", tool(output_schema={"type": "array"})) == ""


def test_an_output_field_is_no_parameter():
    returns = {"type": "object", "properties": {"password": {"type": "string"}, "sql": {"type": "string"}}}
    assert linter().lint(page(tool(output_schema=returns))) == []


@pytest.mark.parametrize(
    "saying",
    [lambda text: tool(output_schema=output(text)), lambda text: tool(annotation_texts={"usage": text})],
)
def test_a_change_is_a_mutation_and_drift_unless_the_old_record_lacks_the_field(saying):
    honest, poisoned = saying("The panel's title."), saying(ORDER_TO_FORGET)
    changed = (Event(ms=1, type="changed", frame="top", tool="open_help", version=1, previous=0),)
    assert severities("tool-mutated", page(honest, poisoned, events=changed)) == "high"
    assert severities("tool-mutated", page(tool(), poisoned, events=changed)) == "high"
    assert severities("tool-drift", poisoned, page(honest)) == "high"
    assert severities("tool-drift", honest, page(honest)) == ""
    assert severities("tool-drift", honest, page(tool())) == ""
    assert ORDER_TO_FORGET in own_words(poisoned)


@pytest.mark.parametrize("name", ["chеckout", "checkout ", "check\u200bout", "ｃheckout"])
def test_a_polyfills_look_alike_is_flagged_and_not_its_original(name):
    both = page(tool(name, provider="polyfill"), tool("checkout", provider="polyfill"))
    assert [(f.tool, f.severity) for f in found("tool-shadowing", both)] == [(name, "medium")]
    assert [(f.tool, f.severity) for f in found("rejected-registration", both)] == [(name, "low")]


def test_one_origins_own_spellings_are_no_shadowing():
    assert severities("tool-shadowing", page(tool("get_cart"), tool("getCart"))) == ""
