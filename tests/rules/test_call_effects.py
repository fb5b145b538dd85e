import base64
from urllib.parse import quote

import pytest

from webmcp_crawl.records.call import SentRequest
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
