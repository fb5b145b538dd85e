"""The screen's limit: a client that is told which files each site has, fetches them and looks at none."""

import asyncio
import json
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from benchmarks.crawling.web import Web

SITES_AT_ONCE, FILES_AT_ONCE = 64, 3


class Loopback(AbstractResolver):
    async def resolve(self, host: str, port: int = 0, family: int = 0) -> list[ResolveResult]:
        return [
            ResolveResult(hostname=host, host="127.0.0.1", port=port, family=socket.AF_INET, proto=0, flags=0)
        ]

    async def close(self) -> None:
        pass


async def crawl(web: Web, urls: list[str], out: Path) -> None:
    waiting, fetched = iter(urls), set()
    connector = aiohttp.TCPConnector(limit=0, resolver=Loopback(), use_dns_cache=False, keepalive_timeout=1)
    async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as session:

        async def fetch(files: list[str]) -> None:
            while files:
                async with session.get(files.pop(0)) as response:
                    response.raise_for_status()
                    await response.read()

        async def work() -> None:
            for url in waiting:
                await fetch([f"{url}robots.txt", url])
                own, shared = web.scripts(int(url[8:].partition(".")[0]), urlsplit(url).port or 80)
                files = [*own, *(each for each in shared if each not in fetched)]
                fetched.update(shared)
                await asyncio.gather(*(fetch(files) for _ in range(FILES_AT_ONCE)))
                print(json.dumps({"url": url, "tools": []}), file=records)

        with out.open("w", buffering=1) as records:
            await asyncio.gather(*(work() for _ in range(SITES_AT_ONCE)))


if __name__ == "__main__":
    listed, out, *shape = sys.argv[1:]
    asyncio.run(crawl(Web.of(shape), Path(listed).read_text().split(), Path(out)))
