"""A build folder, served on loopback the way a static host would serve it."""

import contextlib
import hashlib
import mimetypes
import os
import threading
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from urllib.parse import quote, unquote

from webmcp_crawl.targets.build import (
    INDEXES,
    PAGE_SUFFIXES,
    Build,
    is_inside,
    is_private,
    read_build,
    script_paths,
)
from webmcp_crawl.text.origins import host_of, is_loopback

# Python's own table, never the machine's: a browser refuses a module served under the wrong type.
_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".cjs": "text/javascript",
    ".map": "application/json",
    ".wasm": "application/wasm",
    ".xhtml": "application/xhtml+xml",
    ".webp": "image/webp",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
}
# Above the ports that browsers refuse, and below those that systems hand out.
_STABLE_PORTS = range(20000, 30000)


@dataclass(frozen=True, slots=True)
class Served:
    origin: str
    # One for each HTML file, the front page first.
    urls: tuple[str, ...]
    hash: str
    build: Build
    # The file behind the URL of each script.
    scripts: Mapping[str, Path]


@contextlib.contextmanager
def serve(folder: str | Path) -> Iterator[Served]:
    """Serve `folder` for as long as the block runs."""
    build = read_build(folder)
    with _listen(build, Path(folder).resolve()) as server:
        origin = f"http://127.0.0.1:{server.server_address[1]}"
        urls = tuple(_url(origin, path) for path in build.paths)
        scripts = {_url(origin, path): file for path, file in script_paths(build).items()}
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield Served(origin, urls, hashlib.sha256("\n".join(urls).encode()).hexdigest(), build, scripts)
        finally:
            server.shutdown()


def _url(origin: str, path: str) -> str:
    return origin + quote(os.fsencode(path), "/@!$&'()*+,;=:[]")


def _listen(build: Build, folder: Path) -> "_Server":
    """A folder gets the same port each time if it is free, so that its runs can be resumed and compared."""
    try:
        return _Server(build, _STABLE_PORTS[zlib.crc32(os.fsencode(folder)) % len(_STABLE_PORTS)])
    except OSError:
        return _Server(build, 0)


def _content_type(file: Path, content: bytes) -> str:
    kind = _TYPES.get(file.suffix.lower(), "application/octet-stream")
    if not kind.startswith("text/"):
        return kind
    try:
        content.decode()
    except UnicodeDecodeError:
        return kind  # The document's own declaration decides.
    return f"{kind}; charset=utf-8"


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, build: Build, port: int) -> None:
        self.build = build
        super().__init__(("127.0.0.1", port), _Handler)

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's would look up the machine's name, which can take seconds.

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser that closes a page hangs up mid-answer."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def do_GET(self) -> None:
        # Another name means a web page that has pointed its own domain at this machine.
        if not is_loopback(host_of(f"//{self.headers.get('Host', '')}")):
            return self.send_error(HTTPStatus.MISDIRECTED_REQUEST)
        path, mark, query = self.path.partition("?")
        root, base = self.server.build.root, self.server.build.base
        decoded = unquote(path, errors="surrogateescape")
        names = [name for name in decoded[len(base) :].split("/") if name]
        if not f"{decoded}/".startswith(base) or any(map(is_private, names)):
            return self.send_error(HTTPStatus.NOT_FOUND)
        file = next(
            (file for file in self._candidates(names) if is_inside(root, file) and file.is_file()), None
        )
        if file is None:
            return self.send_error(HTTPStatus.NOT_FOUND)
        if file.parent == root.joinpath(*names) and not path.endswith("/"):
            return self._answer(HTTPStatus.FOUND, "Location", f"/{path.lstrip('/')}/{mark}{query}")
        try:
            content = file.read_bytes()
        except OSError:
            return self.send_error(HTTPStatus.FORBIDDEN)
        return self._answer(HTTPStatus.OK, "Content-Type", _content_type(file, content), content)

    do_HEAD = do_GET

    def _candidates(self, names: list[str]) -> Iterator[Path]:
        root = self.server.build.root
        exact = root.joinpath(*names)
        yield exact
        yield from (exact / index for index in INDEXES)
        if not names:
            return
        yield exact.with_name(f"{exact.name}.html")
        if self._opens_a_page() and exact.suffix.lower() not in _TYPES:
            # A route of a single-page app. A build for several languages has an app in each top folder.
            yield from (folder / index for folder in (root, root / names[0]) for index in INDEXES)
        elif exact.suffix.lower() not in ("", *PAGE_SUFFIXES) and not self.server.build.confirmed:
            # The front page did not show the base path, so /shop/assets/app.js may mean assets/app.js.
            yield from (root.joinpath(*names[start:]) for start in range(1, min(len(names), 4)))

    def _opens_a_page(self) -> bool:
        """Not a script, nor a frame: a missing one would show the front page again, frame and all."""
        return "text/html" in self.headers.get("Accept", "") and (
            self.headers.get("Sec-Fetch-Dest", "document") == "document"
        )

    def _answer(self, status: HTTPStatus, header: str, value: str, content: bytes = b"") -> None:
        self.send_response(status)
        self.send_header(header, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        """Standard error belongs to the scan's progress."""
