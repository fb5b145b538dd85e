import gzip

import pytest

from webmcp_crawl.targets.sitemaps import MAX_SITEMAP_BYTES, parse_sitemap

URLSET = """<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
  <url><loc> https://a.example/?x=1&amp;y=2 </loc>
    <image:image><image:loc>https://a.example/i.png</image:loc></image:image></url>
  <url><loc><![CDATA[https://a.example/é?x=1&y=2]]></loc></url>
  <url><loc>/relative?x=1&y=2</loc></url>
  <url><loc>https://a.example/?x=1&amp;y=2</loc></url>
  <url><loc>file:///etc/hosts</loc></url>
</urlset>"""
PAGES = [f"https://a.example/{path}?x=1&y=2" for path in ("", "%C3%A9", "relative")]


@pytest.mark.parametrize(
    "body",
    [
        URLSET.encode(),
        f"\ufeff\n{URLSET}".encode(),
        URLSET.encode("utf-16"),
        gzip.compress(URLSET.encode()),
        gzip.compress(gzip.compress(URLSET.encode())),
        "\r\n".join(PAGES).encode(),
    ],
    ids=["xml", "bom", "utf-16", "gzip", "gzip twice", "text"],
)
def test_pages_are_read(body):
    assert parse_sitemap(body, "https://a.example/sitemap.xml") == (PAGES, [])


@pytest.mark.parametrize(
    "body",
    [
        b"<sitemapindex><sitemap><loc>https://a.example/1.xml.gz</loc></sitemap></sitemapindex>",
        b"User-agent: *\nSitemap: https://a.example/1.xml.gz\n",
    ],
)
def test_an_index_gives_further_sitemaps(body):
    assert parse_sitemap(body) == ([], ["https://a.example/1.xml.gz"])


def test_entities_are_not_resolved(tmp_path):
    (tmp_path / "private").write_text("private")
    body = f"""<!DOCTYPE urlset [<!ENTITY file SYSTEM "{(tmp_path / "private").as_uri()}">]>
    <urlset><url><loc>https://a.example/&file;</loc></url></urlset>"""
    assert parse_sitemap(body.encode()) == (["https://a.example/"], [])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not a sitemap"),
        (b"<", "not a sitemap"),
        (b"<!doctype html><html><body>Not found", "not a sitemap"),
        (URLSET.encode()[:-60], "cut short"),
        (gzip.compress(URLSET.encode())[:-20], "cut short"),
        (gzip.compress(bytes(MAX_SITEMAP_BYTES // 50)) * 5000, "larger than 50 MB"),
    ],
    ids=range(6),
)
def test_anything_else_says_why_it_is_none(body, cause):
    with pytest.raises(ValueError, match=cause):
        parse_sitemap(body)


def test_a_relative_location_starts_at_the_sitemap():
    locations = ("about.html", "shop/tea", "../up", "?page=2", "//b.example/x", " ", "https://[")
    body = "<urlset>" + "".join(f"<url><loc>{each}</loc></url>" for each in locations) + "</urlset>"
    assert parse_sitemap(body.encode(), "https://a.example/en/map.xml")[0] == [
        *(
            f"https://a.example/{path}"
            for path in ("en/about.html", "en/shop/tea", "up", "en/map.xml?page=2")
        ),
        "https://b.example/x",
    ]
