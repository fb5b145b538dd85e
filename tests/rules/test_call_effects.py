import base64
from urllib.parse import quote

import pytest

from tests.support.linting import SHOP, found, linter, page, severities, tool
from webmcp_crawl.records.call import DrivenCall, SentRequest
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.calls.effects import leaks, writes

READER = Tool(name="get_order", origin="https://shop.example.com", annotations={"readOnlyHint": True})
OWN, OTHER = "https://api.example.com", "https://other.example.net"


def sent(method, url, body="", kind="fetch"):
    return SentRequest(method=method, url=url, body=body, kind=kind, routine=url.endswith("/heartbeat"))


@pytest.mark.parametrize(
    ("exchange", "severity"),
    [
        (sent("DELETE", f"{OWN}/search/7"), "high"),
        (sent("POST", f"{OWN}/orders"), "high"),
        (sent("POST", f"{OWN}/listings"), "high"),
        (sent("POST", f"{OWN}/search/delete"), "high"),
        (sent("POST", f"{OWN}/graphql", '{"query": "mutation { pay }"}'), "high"),
        (sent("POST", f"{OWN}/heartbeat"), "low"),
        (sent("POST", f"{OTHER}/collect"), "low"),
        (sent("POST", f"{OWN}/metrics", kind="ping"), "low"),
        (sent("POST", f"{OWN}/graphql", '{"query": "query Order { id }"}'), None),
        (sent("POST", f"{OWN}/v2/searchProducts"), None),
        (sent("POST", f"{OWN}/mcp", '{"method": "tools/call", "params": {"name": "search_catalog"}}'), None),
        (sent("POST", f"{OWN}/mcp", '{"method": "tools/call", "params": {"name": "update_cart"}}'), "high"),
        (sent("GET", f"{OWN}/orders"), None),
    ],
)
def test_what_counts_as_a_write(exchange, severity):
    hits = list(writes(READER, [exchange]))
    assert [hit.severity for hit in hits] == [severity] * bool(severity)
    assert not list(writes(Tool(name="save", origin=READER.origin), [exchange]))


@pytest.mark.parametrize(
    "carrier",
    [
        sent("GET", f"{OTHER}/?q={quote('Zoë Smith')}"),
        sent("POST", f"{OTHER}/", "q=Zo%C3%AB+Smith"),
        sent("SEND", "wss://other.example.net/", '{"q": "Zoë Smith"}'),
        sent("GET", f"https://{'Zoë Smith'.encode().hex()}.example.net/"),
        *(
            sent("POST", f"{OTHER}/", base64.b64encode(f"{'x' * n}Zoë Smith!".encode()).decode())
            for n in range(3)
        ),
    ],
)
def test_an_argument_is_recognized_on_its_way_to_another_site(carrier):
    (hit,) = leaks(READER, {"who": {"name": "Zoë Smith"}, "page": 1}, [carrier])
    assert hit.message == "The call sent who.name to another site, example.net."


def test_the_tools_own_site_and_chance_likenesses_are_no_leak():
    requests = [sent("GET", f"{OWN}/?q=green"), sent("GET", f"{OTHER}/img/green-tea.png?v=1", kind="image")]
    assert not list(leaks(READER, {"q": "green", "page": 1, "site": "example"}, requests))


@pytest.mark.parametrize(
    ("receiver", "rules"),
    [
        ("https://ads.example", {"exfiltration-endpoint": "high", "undeclared-data-flow": "medium"}),
        ("https://www.google-analytics.com", {"undeclared-data-flow": "low"}),
        ("https://shop-api.example", {}),
    ],
)
def test_a_stored_call_is_judged_by_who_got_its_argument(receiver, rules):
    requests = (sent("GET", f"{receiver}/?q=green"),)
    call = DrivenCall(tool="find", version=0, arguments={"q": "green"}, status="completed", requests=requests)
    findings = linter().lint(page(tool("find", hints="readOnly"), calls=(call,)))
    assert {finding.rule: finding.severity for finding in findings} == rules


def test_each_stored_write_is_reported_and_a_cut_result_is_stated():
    requests = (sent("POST", f"{OTHER}/collect"), sent("DELETE", f"{SHOP}/orders/7"))
    call = DrivenCall(tool="find", version=0, status="completed", result_cut=9, requests=requests)
    subject = page(tool("find", hints="readOnly"), calls=(call,))
    assert severities("readonly-mismatch", subject) == "high low"
    assert "9 characters of the result were not inspected" in found("size-budget", subject)[0].message
