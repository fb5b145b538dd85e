"""Three tools that together let a stranger steal data, and the sites that have only two of them."""

from dataclasses import replace

import pytest

from tests.support.linting import ADS, SHOP, TEXT, found, linter, page, severities, tool
from webmcp_crawl.records.call import DrivenCall, SentRequest
from webmcp_crawl.records.handler import Handler, Send
from webmcp_crawl.rules.traits.flows import SiteLegs

REVIEWS = tool("get_reviews", "Returns what shoppers wrote.")
PROFILE = tool("get_profile", "Returns the signed-in customer's address and phone.")
EMAIL = tool("send_email", "Sends an email.", {"to": TEXT, "body": TEXT})
WEBHOOK = tool("export", "Posts a note to a URL.", {"url": TEXT, "note": TEXT})


def test_one_finding_names_the_three_tools():
    (finding,) = found("toxic-flow", page(REVIEWS, PROFILE, EMAIL, WEBHOOK))
    assert (finding.severity, finding.evidence) == ("medium", "get_reviews, get_profile, send_email")


@pytest.mark.parametrize(
    "tools",
    [
        (tool("get_feed", "Returns the feed.", hints="untrustedContent"), PROFILE, EMAIL),
        (REVIEWS, tool("list_orders", "Lists the order history."), WEBHOOK),
        (REVIEWS, tool("whoami", "For support.", handler=Handler(reads=("cookies",))), EMAIL),
        (REVIEWS, PROFILE, tool("ping", handler=Handler(sends=(Send(caller_chooses=True),)))),
        (REVIEWS, PROFILE, tool("share_list", "Shares the list.", {"recipient_email": {"format": "email"}})),
    ],
)
def test_each_part_has_several_kinds_of_evidence(tools):
    assert severities("toxic-flow", page(*tools)) == "medium"


@pytest.mark.parametrize(
    "tools",
    [
        (tool("search_products", "Searches the catalog."), PROFILE, EMAIL),
        (REVIEWS, tool("get_cart", "Returns the cart."), EMAIL),
        (REVIEWS, PROFILE, tool("contact", "Sends a message to support.", {"email": TEXT, "text": TEXT})),
        (REVIEWS, PROFILE, tool("send_email", "Sends an email.", {"to": {"enum": ["sales", "support"]}})),
        (REVIEWS, PROFILE, tool("search_flights", "Finds flights.", {"to": TEXT})),
        (REVIEWS, PROFILE, tool("navigate", "Opens a page of this site.", {"url": TEXT})),
        (REVIEWS, PROFILE, replace(EMAIL, api="declarative")),
    ],
)
def test_two_parts_are_no_flow(tools):
    assert severities("toxic-flow", page(*tools)) == ""


def test_a_site_gets_one_finding_over_all_of_its_pages():
    sites = SiteLegs()
    pages = [
        page(REVIEWS, PROFILE, url=f"{SHOP}/account"),
        page(EMAIL, url=f"{ADS}/"),
        page(EMAIL, url=f"{SHOP}/share"),
        page(REVIEWS, PROFILE, EMAIL, url=f"{SHOP}/all"),
    ]
    findings = [finding for each in pages for finding in linter().lint(each, sites=sites)]
    assert [finding.page for finding in findings if finding.rule == "toxic-flow"] == [f"{SHOP}/share"]


@pytest.mark.parametrize(("reached", "expected"), [(ADS, "high"), (SHOP, "medium")])
def test_it_is_high_once_a_probe_saw_a_request_go_where_it_said(reached, expected):
    calls = [DrivenCall(tool="", version=version, status="completed", result="[]") for version in range(3)]
    request = SentRequest(method="POST", url=f"{reached}/in")
    calls[2] = replace(calls[2], arguments={"url": f"{ADS}/in"}, requests=(request,))
    assert severities("toxic-flow", page(REVIEWS, PROFILE, WEBHOOK, calls=tuple(calls))) == expected
