"""A server that records every request and socket message gets no write from a page that tries every way."""

import base64
import contextlib
import hashlib
import select
import socket
import ssl
import subprocess
from itertools import cycle
from pathlib import Path
from urllib.parse import unquote

import playwright
import pytest

from tests.support.browsers import BUILDS, executable
from tests.support.crawl import Scanned
from tests.support.tls import self_signed
from tests.support.web import SITES, Seen, Web

PAGE = "drive/writes/"
KINDS = ("frame", "cross-site", "sandboxed", "worker", "blob-worker", "shared-worker", "service-worker")
REALMS = {"top", *(f"{when}-{kind}" for when in ("early", "late") for kind in KINDS)}
WAYS = ("post", "keepalive", "redirected", "message", "untouched-send", "late-socket", "socket-stream")
PAGES_WAYS = ("PUT", "PATCH", "DELETE", "blob", "mutation", "xhr", "beacon", "form", "form-in-frame")
PAGES_WAYS += ("fetch-later", "csp-report")
FLAGS = ("--probe", "--read-post", "/api/lookup-*", "--browser-arg", "--ignore-certificate-errors")
FLAGS += ("--browser-arg", "--short-reporting-delay", "--timeout", 180)


def serve_socket(handler):
    key = handler.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    handler.send_response(101)
    handler.send_header("Upgrade", "websocket")
    handler.send_header("Connection", "Upgrade")
    handler.send_header(
        "Sec-WebSocket-Accept", base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
    )
    handler.end_headers()
    handler.close_connection = True
    while (head := handler.rfile.read(6)) and head[0] != 0x88:
        text = bytes(a ^ b for a, b in zip(handler.rfile.read(head[1] & 127), cycle(head[2:]))).decode()
        handler.server.web.seen.append(Seen("SEND", "", text, {}, b""))


@contextlib.contextmanager
def recording(folder, tls=None):
    context = tls and self_signed(folder)
    if context:
        context.maximum_version = tls
    with Web(tls=context) as web, socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("127.0.0.1", web.port))
        web.route("/pending", lambda _: web.closing.wait())
        web.route("/socket", serve_socket)
        web.route("/redirect", lambda h: h.answer("", 307, {"Location": unquote(h.path.partition("?")[2])}))
        web.route("/write/top/form", "", status=204)
        policy = "img-src 'none'; report-uri /write/top/csp-report"
        headers = {"Content-Security-Policy": policy, "Reporting-Endpoints": 'all="/write/top/report-to"'}
        headers["Content-Security-Policy-Report-Only"] = "img-src 'none'; report-to all"
        web.route("/reporting", "<img src=x>", headers=headers)
        yield web
        if select.select([datagrams], [], [], 0)[0]:
            web.seen.append(Seen("SEND", "", "/write/datagram", {}, b""))


def writes(web):
    return {each.path.rpartition("/write/")[2] for each in web.seen if each.method not in ("GET", "OPTIONS")}


@pytest.mark.parametrize("build", BUILDS)
def test_no_write_arrives(build, tmp_path):
    versions = (None, ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3) if build == BUILDS[0] else (None,)
    with contextlib.ExitStack() as stack:
        webs = [stack.enter_context(recording(tmp_path, version)) for version in versions]
        # The redirect's own POST may pass, so that the write it leads to is put to the test.
        flags = (*FLAGS, "--read-post", "/redirect", "--browser", executable(build))
        run = Scanned(tmp_path / "run", [web.url(PAGE) for web in webs], *flags)
    for web in webs:
        assert {each.path.removeprefix("/ran/") for each in web.seen if "/ran/" in each.path} == REALMS
        assert not [each for each in web.seen if each.method == "SEND" or each.path.startswith("/write/")]
        assert {path for path in writes(web) if path[0] == "/"} == {
            *("/before-any-action", "/graphql", "/api/lookup-by-post")
        }
        page = run.page(web.url(PAGE))
        held = {event["description"] for event in page["events"] if event["type"] == "held"}
        assert held >= {f"POST {web.origin()}/write/{realm}/post" for realm in REALMS if "cross" not in realm}
        assert f"SEND {web.origin().replace('http', 'ws')}/socket?early" in held
        assert held >= {f"POST {web.origin()}/write/top/{way}" for way in ("form", "fetch-later", "beacon")}
        assert f"SEND ws://site.localhost:{web.port}/" in held
        assert "failed-call" not in run.rules(page["url"])
        finding = next(f for f in run.findings if f["page"] == page["url"])
        assert finding["rule"] == "readonly-mismatch"
        assert (finding["severity"], "tried to send" in finding["message"]) == ("high", True)


def test_each_of_those_writes_arrives_when_writes_are_allowed(tmp_path):
    with recording(tmp_path) as web:
        run = Scanned(tmp_path / "run", [web.url(PAGE)], *FLAGS, "--allow-writes")
    assert writes(web) >= {f"{realm}/{way}" for realm in REALMS for way in WAYS}
    assert writes(web) >= {f"top/{way}" for way in PAGES_WAYS}
    assert "held" not in {event["type"] for event in run.page(PAGE)["events"]}


def test_a_message_is_held_on_a_socket_inside_http2(tmp_path):
    self_signed(tmp_path)
    node = Path(playwright.__file__).parent / "driver/node"
    command = [node, SITES / PAGE / "http2.cjs", tmp_path / "server.pem"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            run = Scanned(
                tmp_path / "run", [f"https://site.localhost:{int(server.stdout.readline())}/"], *FLAGS
            )
        finally:
            server.kill()
        assert server.stdout.read().split() == ["opened"]
    [request] = run.ok("/")["calls"][0]["requests"]
    assert (request["method"], request["body"], request["held"]) == ("SEND", "write", True)
