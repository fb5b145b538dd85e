"""A loopback web for tests."""

import contextlib
import mimetypes
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

SITES = Path(__file__).parent.parent / "sites"


@dataclass
class Seen:
    method: str
    host: str
    path: str
    headers: dict
    body: bytes


class Web:
    """Serves `root` under every `NAME.localhost`, each of which is a site of its own.

    In a served file `{{port}}` becomes the port, and `FILE.headers` holds extra response headers.
    `route` adds what a file cannot express; `seen` holds every request.
    """

    def __init__(self, root=SITES, address="127.0.0.1", tls=None):
        self.root, self.routes, self.seen = Path(root), {}, []
        self.closing = threading.Event()
        self.scheme = "https" if tls else "http"
        self._server = _Server((address, 0), _Handler)
        self._server.web = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, True, do_handshake_on_connect=False)
        self.port = self._server.server_address[1]

    def url(self, path="", site="site"):
        return f"{self.origin(site)}/{path.lstrip('/')}"

    def origin(self, site="site"):
        return f"{self.scheme}://{site}.localhost:{self.port}"

    def route(self, path, answer, *, status=200, headers=None, site=None):
        """Answer `path` with text, bytes, or a function of the request handler. Returns its URL."""

        def fixed(handler):
            handler.answer(answer, status, headers)

        self.routes[site, path] = answer if callable(answer) else fixed
        return self.url(path, site or "site")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Browsers hang up mid-answer all the time."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        web, path = self.server.web, urlsplit(self.path).path
        host = self.headers.get("Host", "").partition(":")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        web.seen.append(
            Seen(self.command, host, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        )
        if route := web.routes.get((host.removesuffix(".localhost"), path)) or web.routes.get((None, path)):
            return route(self)
        file = web.root / path.lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        if ".." in path or not file.is_file():
            return self.answer("Not found", 404)
        headers = {"Content-Type": mimetypes.guess_type(file)[0] or "application/octet-stream"}
        if headers["Content-Type"].startswith("text/"):
            headers["Content-Type"] += "; charset=utf-8"
        with contextlib.suppress(FileNotFoundError):
            lines = Path(f"{file}.headers").read_text().replace("{{port}}", str(web.port)).splitlines()
            headers |= dict(line.split(": ", 1) for line in lines)
        return self.answer(file.read_bytes(), 200, headers)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = do_GET

    def answer(self, body, status=200, headers=None):
        body = body.encode() if isinstance(body, str) else body
        body = body.replace(b"{{port}}", str(self.server.web.port).encode())
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
