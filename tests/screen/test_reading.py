"""What the screen finds in a file's bytes."""

import base64
import json
from datetime import date

import pytest

from webmcp_crawl.screen import audit, documents
from webmcp_crawl.screen.references import read_script
from webmcp_crawl.screen.search import MOST_HITS

PAGE, SCRIPT = "https://shop.test/a/", "https://cdn.test/app/assets/main.js"
LOADER = ',r.l=e=>{document.createElement("script")}'


def document(markup):
    return documents.read_document(PAGE, markup if isinstance(markup, bytes) else markup.encode()).reading


def token(feature):
    payload = {"origin": "https://shop.test:443", "feature": feature, "expiry": 1}
    return base64.b64encode(bytes(69) + json.dumps(payload).encode()).decode()


def named(reading):
    return {*reading.scripts, *reading.guesses}


@pytest.mark.parametrize(
    "markup",
    [
        "<script>navigator.modelContext.provideContext({})</script>",
        "<form TOOLNAME=find>",
        '<script src="/lib/webmcp.min.js"></script>',
        "<iframe src=//other.test allow=tools></iframe>",
        "<script>frame.allow = 'camera; tools *'</script>",
        '<script>frame.setAttribute("allow", "tools")</script>',
        f'<meta http-equiv="Origin-Trial" content="{token("WebMCP")}">',
        f'<script src="data:;base64,{base64.b64encode(b"x.registerTool(t)").decode()}"></script>',
        '<iframe srcdoc="&lt;form tool&#110;ame=a>"></iframe>',
        "<form toolname=a>".encode("utf-16"),
    ],
)
def test_signs(markup):
    assert document(markup).objection[0] == "sign"


@pytest.mark.parametrize(
    "markup",
    [
        "<a href=https://modelcontextprotocol.io>Our tools</a>",
        '<iframe src=//other.test allow="camera; devtools"></iframe>',
        "<iframe src=//other.test allow=\"tools 'none'\"></iframe>",
        f'<meta http-equiv="origin-trial" content="{token("Other")}">',
        '<meta http-equiv="refresh" content="600">',
    ],
)
def test_near_misses(markup):
    assert document(markup).objection is None


@pytest.mark.parametrize(
    ("markup", "urls"),
    [
        ("<SCRIPT defer src='x?a=1&amp;b'></SCRIPT>", [f"{PAGE}x?a=1&b"]),
        ('<base href="/b/"><script data-x=">" src=m.js></script>', ["https://shop.test/b/m.js"]),
        ("<link rel=modulepreload href=/m>", ["https://shop.test/m"]),
        (
            '<script type=importmap>{"imports":{"a":"https://esm.test/a@1"}}</script>',
            ["https://esm.test/a@1"],
        ),
        ('<astro-island component-url="/_astro/Cart.js">', ["https://shop.test/_astro/Cart.js"]),
        ('<iframe srcdoc="<script src=&quot;in&quot;></script>"></iframe>', [f"{PAGE}in"]),
        (
            r'<script src="/_next/static/a.js"></script><script>f.push("[\"static/chunks/b.js\"]")</script>',
            ["https://shop.test/_next/static/a.js", "https://shop.test/_next/static/chunks/b.js"],
        ),
        (
            "<script>(function(w,d,s,l,i){w[l].push({event:'gtm.js'});var j=d.createElement(s);"
            "j.src='https://tags.test/gtm.js?id='+i})(window,document,'script','dataLayer','GTM-AB12')</script>",
            ["https://tags.test/gtm.js?id=GTM-AB12"],
        ),
        ('<!-- <script src="old.js"></script> --><script nomodule src="es5.js"></script>', []),
        ('<a href="/download/lib.js">lib</a>', []),
    ],
)
def test_scripts_of_a_document(markup, urls):
    assert named(document(markup)) == set(urls)


@pytest.mark.parametrize(
    ("code", "paths"),
    [
        ('import{a}from"./a.js";export*from"/b";import("../c.mjs")', ["app/assets/a.js", "b", "app/c.mjs"]),
        ('m.f||(m.f=["assets/x-1.js","assets/x.css"])', ["app/assets/x-1.js"]),
        ('new Worker(new URL("w.js?v=2",import.meta.url))', ["app/assets/w.js?v=2"]),
        ("load(`${base}/late.js`)", ["late.js"]),
        ('s=document.createElement("script");s.src="//cdn.test/tag"', ["tag"]),
        (r'"vtp_html":"\u003Cscript src=\"https:\/\/cdn.test\/w.js\"\u003E"', ["w.js"]),
        (
            'r.u=e=>"js/"+e+"."+{1:"a",22:"b"}[e]+".chunk.js",r.p="/s/"' + LOADER,
            ["s/js/1.a.chunk.js", "s/js/22.b.chunk.js"],
        ),
        (
            'r.u=function(e){return(({7:"cart"})[e]||e)+"."+{7:"a",8:"b"}[e]+".js"};r.p="/";',
            ["cart.a.js", "8.b.js"],
        ),
        ('r.u=e=>e+".js",r.p="/",r.e(5).then(f)', ["5.js"]),
        ('s.src=function(e){return a.p+"js/"+({}[e]||e)+"."+{3:"c"}[e]+".js"}(e);a.p="/";', ["js/3.c.js"]),
        ('{"./node_modules/a/index.js":f},Array.from("/ab"),import("./"+name),x.u=e=>e+1', []),
    ],
)
def test_scripts_of_a_script(code, paths):
    reading = read_script(SCRIPT, code.encode())
    assert (reading.objection, named(reading)) == (None, {f"https://cdn.test/{path}" for path in paths})


def test_chunks_that_cannot_be_named_are_a_reason_to_open_the_page():
    assert read_script(SCRIPT, b'r.u=e=>e+".js",r.p="/";').objection[0] == "unread"


@pytest.mark.parametrize("unit", [b'"a.js"', b"<script src=a></script>", b"<iframe src=a>"])
def test_a_flood_of_names_ends_the_reading(unit):
    assert document(unit * MOST_HITS).objection[0] == "budget"


@pytest.mark.parametrize("unit", [b"<script ", b"<!--", b'<link a="', b"<meta =", b"<style>", b"<", b" "])
def test_markup_that_is_never_closed_is_read_once(unit):
    assert not named(document(unit * 200_000))


def test_the_audit_is_repeatable_has_its_share_and_moves_on():
    sites = [f"s{number}.test" for number in range(20_000)]
    first, again, second = (
        {s for s in sites if audit.drawn(s, date(2026, 1, day), 0.01)} for day in (1, 1, 2)
    )
    assert first == again
    assert 150 < len(first) < 250
    assert len(first & second) < 10
    assert {
        audit.drawn(site, date(2026, 1, 1), share) == share for site in sites[:99] for share in (0, 1)
    } == {True}
