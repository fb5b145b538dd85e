"""A sitemap's bytes to URLs."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable
from urllib.parse import urljoin

from scrapy.utils.sitemap import Sitemap, sitemap_urls_from_robots

from webmcp_crawl.targets.rows import attempt
from webmcp_crawl.targets.urls import normalize_url
from webmcp_crawl.text.decoding import decode

# The sitemap protocol's own limit, once unpacked.
MAX_SITEMAP_BYTES = 50 * 1024 * 1024

# Hand-written sitemaps leave `&` unescaped, and the forgiving parser would drop it with the word after it.
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[[^\]<]*)|&(?!#?\w{1,32};)")
_END = re.compile(rb"</(?:\w{1,32}:)?(?:urlset|sitemapindex)")


def parse_sitemap(body: bytes, base: str = "") -> tuple[list[str], list[str]]:
    """The pages and the further sitemaps that `body` names: normalized, distinct, http and https only.

    It may be XML, a list of URLs in plain text or a robots.txt, each gzipped or not. `base` is its own URL.
    A ValueError says why it is none of these.
    """
    body = _as_utf8(_unpack(body)).lstrip()
    if not body.startswith(b"<"):
        lines = body.decode(errors="replace").splitlines()
        pages = _normalized(
            (line for line in lines if line.lstrip().startswith(("http://", "https://"))), base
        )
        sitemaps = _normalized(sitemap_urls_from_robots(body), base)
        if not pages and not sitemaps:
            raise ValueError("not a sitemap: it names no URL")
        return pages, sitemaps
    try:
        sitemap = Sitemap(_BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", body))
        locations = [entry["loc"] for entry in sitemap]
    except (SyntaxError, StopIteration):
        raise ValueError("not a sitemap: it is not well-formed XML") from None
    if sitemap.type not in ("urlset", "sitemapindex"):
        raise ValueError("not a sitemap: it is neither a <urlset> nor a <sitemapindex>")
    if locations and not _END.search(body):
        raise ValueError("the sitemap is cut short")
    urls = _normalized(locations, base)
    return (urls, []) if sitemap.type == "urlset" else ([], urls)


def _unpack(body: bytes) -> bytes:
    for _ in range(2):  # A server may compress a .gz file again.
        if body.startswith(b"\x1f\x8b"):
            try:
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_SITEMAP_BYTES + 1)
            except (OSError, EOFError, zlib.error):
                raise ValueError("the sitemap's gzip data is damaged or cut short") from None
        if len(body) > MAX_SITEMAP_BYTES:
            raise ValueError("the sitemap is larger than 50 MB, the protocol's limit")
    return body


def _as_utf8(body: bytes) -> bytes:
    # The XML parser honours the encoding that such a file declares.
    if body.startswith(b"<?xml"):
        return body
    return re.sub(r"^\s*<\?xml[^>]*>", "", decode(body, strict=False)).encode()


def _normalized(locations: Iterable[str], base: str) -> list[str]:
    cleaned = (location.strip().replace(" ", "%20") for location in locations if location.strip())
    targets = (attempt(lambda text: normalize_url(urljoin(base, text)), location) for location in cleaned)
    return list(dict.fromkeys(target.url for target in targets if target))
