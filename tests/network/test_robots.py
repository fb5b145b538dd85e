import pytest

from webmcp_crawl.network.robots import Robots

SHUT = "\nDisallow: /\n"


@pytest.mark.parametrize(
    ("status", "text", "allowed"),
    [
        *((status, f"User-agent: *{SHUT}", False) for status in (200, 203, 206)),
        *((status, f"User-agent: *{SHUT}", True) for status in (401, 403, 404, 429)),
        *((status, "", False) for status in (500, 503, 599)),
        (204, "", True),
        *((200, f"User-agent: {name}{SHUT}", True) for name in ("web", "webmcp", "crawl", "webmcp-crawler")),
        *((200, f"User-agent: {name}{SHUT}", False) for name in ("webmcp-crawl/1.0", "WebMCP-Crawl # us")),
        (200, "\ufeffuser-agent:webmcp-crawl/1.0\rdisallow:/pa", False),
        (200, f"User-agent: *{SHUT}User-agent: webmcp-crawl/2\nDisallow:", True),
        (200, f"User-agent: *{SHUT}User-agent: web\nAllow: /", False),
        (200, f"User-agent: webmcp-crawl\nUser-agent: other{SHUT}", False),
        (200, f"User-agent: webmcp-crawl/1{SHUT}User-agent: webmcp-crawl\nAllow: /page", True),
        (200, "User-agent: *\nDisallow: /page$", False),
    ],
)
def test_what_robots_txt_allows(status, text, allowed):
    assert (Robots(status, text.encode()).objection("https://a.example/page#/route") is None) == allowed
