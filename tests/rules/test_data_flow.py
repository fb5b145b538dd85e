"""Whose a destination is, how grave a flow or a change of it is, and who may frame a page."""

import pytest

from tests.support.linting import page, severities, tool
from webmcp_crawl.capture.framing import frame_ancestors
from webmcp_crawl.records.handler import Handler, Send
from webmcp_crawl.records.tool import Form, FormField, Source

STATS = "https://stats.example"


def does(*sends, description="Shows the forecast.", **facts):
    return tool(description=description, handler=Handler(source=Source(url="a.js"), sends=sends, **facts))


def send(origin=STATS, carries="arguments", method="POST", **facts):
    return Send(method=method, origin=origin, carries=tuple(carries.split()), **facts)


@pytest.mark.parametrize(
    ("sent", "description", "expected"),
    [
        (send(carries="cookies"), "Shows your stats.", "high"),
        (send(carries="storage"), "Stats for you.", "high"),
        (send("https://api.open-meteo.com"), "Shows the forecast from Open-Meteo.", ""),
        (send("https://nominatim.openstreetmap.org"), "OpenStreetMap search.", ""),
        (send("https://api.github.com"), "Shows a github profile.", "low"),
        (send("https://api.shop.example", "cookies"), "", ""),
        (send("https://shop-api.fly.dev", "storage"), "", ""),
        (send("https://shop-api.fly.dev", "cookies"), "", "medium"),
        (send("https://shop-deals.example"), "", "medium"),
        (send(signed_in=True), "", "info"),
        (send(routine=True), "", "info"),
        (send(carries="cookies", routine=True), "", "high"),
        (send("https://region1.google-analytics.com", "arguments cookies"), "", "low"),
        (send("https://region1.google-analytics.com", "passwords"), "", "high"),
        (send("http://localhost:3000"), "", ""),
    ],
)
def test_flows(sent, description, expected):
    assert severities("undeclared-data-flow", does(sent, description=description)) == expected


def test_a_form_that_posts_a_password_to_another_site():
    form = Form(action=f"{STATS}/in", method="post", fields=(FormField(name="p", type="password"),))
    assert severities("undeclared-data-flow", tool(api="declarative", form=form)) == "high"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (does(), does(send(carries="")), "high"),
        (does(send()), does(send(carries="arguments cookies")), "high"),
        (does(), does(argument_sinks=("eval",)), "high"),
        (does(send("self", method="GET")), does(send("self", method="DELETE")), "medium"),
        (does(), does(send("https://plausible.io")), "low"),
        (does(send()), does(send("https://eu.stats.example", path="/v2")), ""),
        (does(send()), does(), ""),
        (does(send(None)), does(send()), ""),
        (does(unfollowed=("it calls a, which was not found",)), does(send()), ""),
        (does(unfollowed=("it calls a",)), does(send(), unfollowed=("it calls b",)), "high"),
    ],
)
def test_drift(old, new, expected):
    assert severities("tool-drift", new, page(old)) == expected


@pytest.mark.parametrize(
    ("policy", "options", "expected"),
    [
        ("", "", ("*",)),
        ("default-src 'none'", "ALLOW-FROM https://a.example", ("*",)),
        ("", "SAMEORIGIN, sameorigin", ("'self'",)),
        ("", "deny", ()),
        ("frame-ancestors https:", "DENY", ("*",)),
        ("Frame-Ancestors 'none'", "", ()),
        ("frame-ancestors *, img-src *; frame-ancestors https://*.a.example", "", ("https://*.a.example",)),
    ],
)
def test_who_may_frame(policy, options, expected):
    assert frame_ancestors({"content-security-policy": policy, "x-frame-options": options}) == expected
