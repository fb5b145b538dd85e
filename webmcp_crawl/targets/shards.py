"""Stable parts of a list."""

import hashlib
import re

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.run import Shard
from webmcp_crawl.text.origins import site_of


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/8, not {text!r}.")
    return Shard(index=int(match[1]), count=int(match[2]))


def in_shard(url: str, shard: Shard | None) -> bool:
    """Whether `url` falls to `shard`. All pages of a site do so together, so politeness holds."""
    if shard is None:
        return True
    # Under a suffix such as github.io, `www.` makes a site of its own, but it is a bare domain's fallback.
    site = site_of(url).removeprefix("www.")
    digest = hashlib.sha256(site.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8]) % shard.count == shard.index - 1
