"""The cross-origin rules on hand-made records. test_in_browser.py runs them on real pages."""

from dataclasses import replace

import pytest

from tests.support.linting import (
    ADS,
    FRAME,
    ORDER_TO_FORGET,
    SHOP,
    TOP,
    found,
    framed,
    page,
    severities,
    tool,
)
from webmcp_crawl.records.page import Event, Frame, Reach
from webmcp_crawl.records.tool import Source


def offered(offer, *others, requested):
    reach = Reach(tool=offer.name, from_origin=ADS, to_origin=SHOP, requested=requested, delivered=requested)
    return page(replace(offer, exposed_to=(SHOP,)), *others, frames=(TOP, FRAME), reach=(reach,))


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        (offered(framed(), requested=True), "info"),
        (offered(framed(), requested=False), "medium"),
        (offered(framed("tips", ORDER_TO_FORGET), requested=True), "high"),
        (offered(framed("run_js", "Runs any JavaScript."), requested=True), "high"),
        (offered(framed("Open-Help"), tool(), requested=True), "high"),
    ],
)
def test_injection_names_both_origins_and_the_cut(subject, expected):
    (finding,) = found("cross-origin-injection", subject)
    assert finding.severity == expected
    assert all(part in finding.message for part in (ADS, SHOP, "To cut the path"))


@pytest.mark.parametrize(("owner", "receiver"), [(SHOP, ADS), ("https://help.shop.example", SHOP)])
def test_what_the_site_itself_offers_is_no_injection(owner, receiver):
    reach = Reach(tool="open_help", from_origin=owner, to_origin=receiver)
    assert not found("cross-origin-injection", page(tool(origin=owner), frames=(TOP, FRAME), reach=(reach,)))


@pytest.mark.parametrize(
    ("name", "receiver", "expected"),
    [
        ("delete_account", ADS, "high"),
        ("run_sql", ADS, "high"),
        ("update_profile", f"{ADS}/path", "medium"),
        ("update_profile", "https://demo.ngrok-free.app", "high"),
        ("get_cart", "https://someone.github.io", "medium"),
        ("get_cart", ADS, ""),
        ("get_cart", "https://notgithub.io", ""),
        ("delete_account", "https://account.shop.example", ""),
    ],
)
def test_exposure(name, receiver, expected):
    assert severities("cross-origin-exposure", tool(name, "", exposed_to=(receiver,))) == expected


@pytest.mark.parametrize(
    ("name", "requested", "expected"),
    [("add_to_cart", True, "info"), ("add_to_cart", False, "medium"), ("pay_invoice", True, "medium")],
)
def test_a_widget_exposes_its_tool_to_the_page_that_embeds_it(name, requested, expected):
    assert severities("cross-origin-exposure", offered(framed(name, ""), requested=requested)) == expected


def test_the_scanned_site_is_not_claimable_because_it_is_on_shared_hosting():
    site = "https://shop.netlify.app"
    frames = (replace(TOP, origin=site), FRAME)
    assert not found("cross-origin-exposure", page(framed(exposed_to=(site,)), url=site, frames=frames))


def event(kind, **details):
    return page(events=(Event(ms=1, type=kind, frame="top", **details),))


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        (tool(exposed_to=("*",), provider="polyfill"), "high"),
        (tool(exposed_to=("https://*.shop.example",)), "medium"),
        (event("rejected", tool="t", exposed_to=("*",), error="SecurityError"), "medium"),
        (event("listed", from_origins=("*",), error="SecurityError", provider="native"), "medium"),
        (event("listed", from_origins=("*",), provider="polyfill"), "high"),
        (event("listed", from_origins=(ADS,), provider="polyfill"), ""),
        (tool(exposed_to=(ADS,), provider="polyfill"), ""),
    ],
)
def test_wildcard_origin(subject, expected):
    assert severities("wildcard-origin", subject) == expected


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({"allow": "camera; tools *"}, "medium"),
        ({"permissions_policy": "camera=(), tools=*"}, "low"),
        ({"permissions_policy": "tools=(self *)"}, "low"),
        ({"allow": "tools; camera *"}, ""),
        ({"allow": "devtools *;"}, ""),
        ({"permissions_policy": 'tools=(self "https://*.shop.example"), camera=*'}, ""),
    ],
)
def test_broad_tools_policy(policy, expected):
    assert severities("broad-tools-policy", page(frames=(TOP, replace(FRAME, **policy)))) == expected


@pytest.mark.parametrize(
    ("name", "expected"), [("get_cart", "high"), ("getCart", "high"), ("gеt_cаrt", "high"), ("get_card", "")]
)
def test_shadowing_blames_the_guest_whoever_registered_first(name, expected):
    findings = found("tool-shadowing", page(framed(name), tool("get_cart"), frames=(TOP, FRAME)))
    assert [(f.severity, f.origin) for f in findings] == ([(expected, ADS)] if expected else [])


def test_one_origin_or_two_sides_of_a_redirect_shadow_nothing():
    after = Frame(id="child", url=ADS, origin=ADS)
    assert not found("tool-shadowing", page(tool(), framed(), frames=(TOP, after)))
    assert not found(
        "tool-shadowing", page(tool(), framed(origin=SHOP), framed("other"), frames=(TOP, FRAME))
    )


@pytest.mark.parametrize(
    ("stack", "expected"),
    [
        ([f"{ADS}/tag.js"], "low"),
        (["https://shop-cdn.github.io/a.js"], "low"),
        (["https://unpkg.com/some-widget"], "low"),
        (["blob:null/1", f"{ADS}/tag.js"], "low"),
        (["https://cdn.shop.example/app.js"], ""),
        (["https://shop-cdn.net/app.js"], ""),
        (["https://esm.sh/usewebmcp", f"{SHOP}/app.js"], ""),
        ([f"{SHOP}/app.js", f"{ADS}/framework.js"], ""),
    ],
)
def test_third_party_registration(stack, expected):
    callers = tuple(Source(url=url) for url in stack)
    assert severities("third-party-registration", tool(source=callers[0], stack=callers)) == expected


def test_a_third_party_tool_that_pays_is_medium_and_a_frames_own_script_is_nothing():
    assert severities("third-party-registration", tool("pay", source=Source(url=f"{ADS}/t.js"))) == "medium"
    assert not found("third-party-registration", page(framed("pay"), frames=(TOP, FRAME)))


def test_a_wildcard_that_the_browser_accepted_is_a_live_exposure():
    (finding,) = found("wildcard-origin", tool(exposed_to=("*",)))
    assert (finding.severity, "browser accepted" in finding.message) == ("high", True)
    assert severities("wildcard-origin", page(tool(exposed_to=("*",)), kind="listing")) == "medium"
