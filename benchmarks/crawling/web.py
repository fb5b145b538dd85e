"""A loopback web of page-like sites, `sN.localhost`. Run as a module, it prints its port and serves."""

import asyncio
import hashlib
import json
import random
import struct
import sys
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

from benchmarks.crawling import bundles

LATENCY = 0.03
SLOW_FETCH = 1.0
TIMERS = (300, 900, 2000)
TOOLS_PER_SITE = 4
# Of twelve. They hold up the parser.
BLOCKING_SCRIPTS = 3
WAYS = ("inline", "bundle", "timer", "fetch", "idle", "frame", "image")


@dataclass(frozen=True, slots=True)
class Web:
    # Whether pages have the scripts of `bundles.py`, in place of twelve small ones.
    heavy: bool = False
    # One site in so many has tools; none with 0. With None two in five have, and every frame is allowed them.
    one_in: int | None = None

    @classmethod
    def of(cls, words: list[str]) -> Self:
        return cls(*json.loads(words[0]))

    def __str__(self) -> str:
        return json.dumps([self.heavy, self.one_in])

    def way(self, site: int) -> str | None:
        """How a site registers its tools."""
        if self.one_in is None:
            return WAYS[(site // 5 * 2 + site % 5 // 2) % len(WAYS)] if site % 5 in (0, 2) else None
        has_tools = self.one_in and site % self.one_in == self.one_in // 2
        return WAYS[site // self.one_in % len(WAYS)] if has_tools else None

    def tools(self, site: int) -> set[str]:
        return set(_names(site)) if self.way(site) else set()

    def scripts(self, site: int, port: int) -> tuple[list[str], list[str]]:
        """The URLs of a site without tools: its own, and those that it shares with others."""
        if self.heavy:
            return bundles.urls(site, port)
        return [f"http://s{site}.localhost:{port}/js/{n}.js" for n in range(12)], []


def _names(site: int) -> list[str]:
    return [f"find_{site}_{number}" for number in range(TOOLS_PER_SITE)]


def _register(site: int) -> str:
    return (
        f"for (const name of {_names(site)}) document.modelContext.registerTool({{name,"
        "description: 'Finds products in the catalogue by keyword.', annotations: {readOnlyHint: true},"
        "inputSchema: {type: 'object', properties: {query: {type: 'string'}}}, execute: () => 'none'});"
    )


def _page(web: Web, site: int, port: int) -> str:
    register = _register(site)
    script = {
        "inline": register,
        "timer": f"setTimeout(() => {{{register}}}, {TIMERS[site // 5 % len(TIMERS)]});",
        "fetch": f"fetch('/slow').then(r => r.json()).then(() => {{{register}}});",
        "idle": "addEventListener('load', () => requestIdleCallback(() => import('/tools.js')));",
        "image": f"addEventListener('load', () => {{ const hero = new Image(); "
        f"hero.onload = () => {{{register}}}; hero.src = '/img/hero.png'; }});",
    }.get(web.way(site) or "", "")
    if site % 8 == 1:
        script += "setInterval(() => fetch('/poll'), 250);"
    elif site % 8 == 5:
        script += "(function poll() { fetch('/poll').then(() => setTimeout(poll, 250)); })();"
    head = "".join(f"<link rel=stylesheet href=/css/{n}.css>" for n in range(5))
    small = (f"<script {'defer' * (n >= BLOCKING_SCRIPTS)} src=/js/{n}.js></script>" for n in range(12))
    head += bundles.head(site, port) if web.heavy else "".join(small)
    head += "<script type=module src=/tools.js></script>" if web.way(site) == "bundle" else ""
    cards = "".join(
        f"<article class=c{n}><img src=/img/{n}.png width=160 height=120 alt=''><h2>Product {n}</h2>"
        f"<p>{'A sturdy thing for every day. ' * 6}</p><a href=/item/{n}>Details</a></article>"
        for n in range(32)
    )
    widget = f"http://widgets.localhost:{port}/frame/{site}"
    # Allowing a frame tools is a sign of WebMCP.
    allow = "allow=tools" if web.one_in is None or web.way(site) == "frame" else ""
    return (
        f"<!doctype html><meta charset=utf-8><title>Shop {site}</title>{head}<main>{cards}</main>"
        f"<iframe {allow} src={widget}></iframe><script>{script}</script>"
    )


def _png(width: int = 160, height: int = 120) -> bytes:
    noise = random.Random(0)
    rows = b"".join(b"\0" + noise.randbytes(width // 4) * 12 for _ in range(height))

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")


_IMAGE = _png()
_STYLE = "".join(f".c{n} {{ margin: {n % 9}px; color: #{n % 999:03}; }}\n" for n in range(150))
_SCRIPT = "(() => {" + "".join(f"function f{n}(a) {{ return a * {n} + 1; }}\n" for n in range(400)) + "})();"


def _answer(web: Web, host: str, path: str, port: int) -> tuple[str, str | bytes]:
    if path.startswith("/frame/"):
        site = int(path.removeprefix("/frame/"))
        script = _register(site) if web.way(site) == "frame" else ""
        return "text/html", f"<!doctype html><p>Chat with us</p><script>{script}</script>"
    if path.endswith((".png", ".ico")):
        return "image/png", _IMAGE
    if path.endswith(".css"):
        return "text/css", _STYLE
    if path.startswith("/js/"):
        return "text/javascript", _SCRIPT
    if path.startswith(("/static/", "/lib/", "/gtm.js")):
        name = path.rpartition("/")[2].partition(".")[0]
        tag = hashlib.md5(f"{host}{path}".encode()).hexdigest()
        return f'text/javascript\r\nContent-Encoding: gzip\r\nETag: "{tag}"', bundles.compressed(name)
    if path == "/robots.txt":
        return "text/plain", "User-agent: *\n" + (
            "Disallow: /cart\nDisallow: /*?sort=\n" if web.heavy else "Allow: /\n"
        )
    if path == "/tools.js":
        return "text/javascript", _register(int(host[1:]))
    if path == "/":
        return "text/html", _page(web, int(host[1:]), port)
    return "application/json", "{}"


async def _serve(web: Web, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    port = writer.get_extra_info("sockname")[1]
    with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
        while head := (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").lower():
            path = head.split(" ", 2)[1]
            kind, body = _answer(web, head.partition("\nhost: ")[2].partition(".")[0], path, port)
            body = body.encode() if isinstance(body, str) else body
            await asyncio.sleep(SLOW_FETCH if path == "/slow" else LATENCY)
            start = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
            if "\nif-none-match:" in head:
                start, body = "HTTP/1.1 304 Not Modified\r\n\r\n", b""
            writer.write(start.encode() + body)
            if "\nconnection: close" in head:
                break
    writer.close()


async def _main() -> None:
    server = await asyncio.start_server(partial(_serve, Web.of(sys.argv[1:])), "127.0.0.1", 0, backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)  # Ends with the benchmark that started it.


if __name__ == "__main__":
    asyncio.run(_main())
