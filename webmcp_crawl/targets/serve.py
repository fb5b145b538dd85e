"""A build folder, served on loopback the way a static host would serve it."""

import contextlib
import hashlib
import mimetypes
import os
import threading
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from urllib.parse import quote, unquote

from webmcp_crawl.errors import UsageError
from webmcp_crawl.text.origins import host_of, is_loopback

_PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
_INDEXES = ("index.html", "index.htm")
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


@contextlib.contextmanager
def serve(folder: str | Path) -> Iterator[Served]:
    """Serve `folder` for as long as the block runs."""
    root = Path(folder).resolve()
    if not root.is_dir():
        problem = "is not a folder" if root.exists() else "does not exist"
        raise UsageError(f"--serve: {folder} {problem}. Name the folder that the site's build writes.")
    paths = sorted(_page_paths(root, root, ()), key=lambda path: (path != "/", path))
    if not paths:
        raise UsageError(f"--serve: {folder} has no HTML pages. Build the site, and name its output folder.")
    with _listen(root) as server:
        origin = f"http://127.0.0.1:{server.server_address[1]}"
        urls = tuple(origin + quote(os.fsencode(path), "/@!$&'()*+,;=:[]") for path in paths)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield Served(origin, urls, hashlib.sha256("\n".join(urls).encode()).hexdigest())
        finally:
            server.shutdown()


def _listen(root: Path) -> "_Server":
    """A folder gets the same port each time if it is free, so that its runs can be resumed and compared."""
    try:
        return _Server(root, _STABLE_PORTS[zlib.crc32(os.fsencode(root)) % len(_STABLE_PORTS)])
    except OSError:
        return _Server(root, 0)


def _is_private(name: str) -> bool:
    return name.startswith(".") and name != ".well-known"


def _inside(root: Path, path: Path) -> bool:
    """Whether `path` exists, and neither it nor a link on the way leads out of `root` or to a dotfile."""
    try:
        parts = (*path.relative_to(root).parts, *path.resolve(strict=True).relative_to(root).parts)
    except (OSError, ValueError, RuntimeError):
        return False
    return not any(map(_is_private, parts))


def _page_paths(root: Path, folder: Path, above: tuple[Path, ...]) -> Iterator[str]:
    if folder.resolve() in above:
        return
    try:
        children = [
            child for child in folder.iterdir() if child.name != "node_modules" and _inside(root, child)
        ]
    except OSError as error:
        raise UsageError(f"--serve: cannot read {folder}: {error.strerror}.") from None
    for child in children:
        if child.is_dir():
            yield from _page_paths(root, child, (*above, folder.resolve()))
        elif child.suffix.lower() in _PAGE_SUFFIXES:
            path = "/" + child.relative_to(root).as_posix()
            # An app's router knows `/`, and shows its "not found" view at `/index.html`.
            yield path.removesuffix("index.html") if child.name == "index.html" else path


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

    def __init__(self, root: Path, port: int) -> None:
        self.root = root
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
        names = [name for name in unquote(path, errors="surrogateescape").split("/") if name]
        if any(map(_is_private, names)):
            return self.send_error(HTTPStatus.NOT_FOUND)
        root = self.server.root
        file = next(
            (file for file in self._candidates(names) if _inside(root, file) and file.is_file()), None
        )
        if file is None:
            return self.send_error(HTTPStatus.NOT_FOUND)
        if names and file.parent == root.joinpath(*names) and not path.endswith("/"):
            return self._answer(HTTPStatus.FOUND, "Location", f"/{path.lstrip('/')}/{mark}{query}")
        try:
            content = file.read_bytes()
        except OSError:
            return self.send_error(HTTPStatus.FORBIDDEN)
        return self._answer(HTTPStatus.OK, "Content-Type", _content_type(file, content), content)

    do_HEAD = do_GET

    def _candidates(self, names: list[str]) -> Iterator[Path]:
        root = self.server.root
        exact = root.joinpath(*names)
        yield exact
        yield from (exact / index for index in _INDEXES)
        if not names:
            return
        yield exact.with_name(f"{exact.name}.html")
        if exact.suffix and exact.suffix.lower() not in _PAGE_SUFFIXES:
            # A build for a sub-path asks for /shop/assets/app.js. Without its script it would look clean.
            yield from (root.joinpath(*names[start:]) for start in range(1, min(len(names), 4)))
        elif not exact.suffix and self._opens_a_page():
            yield root / "index.html"  # A route of a single-page app.

    def _opens_a_page(self) -> bool:
        """Not a frame: a missing one would show the front page again, frame and all."""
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
