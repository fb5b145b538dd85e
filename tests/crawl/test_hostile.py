"""Pages that hang, crash or lie: each gets a true record, and the next page is unharmed."""

import contextlib
import gzip
import socket
import zlib

import psutil
import pytest

from tests.support.browsers import executable
from tests.support.crawl import Scanned, registers, tools
from tests.support.tls import self_signed
from tests.support.web import Web

DEADLINE = 6
# The page, its status, and the causes that are true of it.
CASES = {
    "/loop.html": ("partial", {"timeout"}),
    "looping-frame.html": ("partial", {"timeout"}),
    "heap.html": ("partial", {"crash", "timeout"}),
    "buffers.html": ("partial", {"crash", "timeout"}),
    "dialogs.html": ("ok", {None}),
    "popups.html": ("ok", {None}),
    "download.html": ("ok", {None}),
    "refresh-loop.html": ("partial", {"redirect-loop", "timeout"}),
    "frames.html": ("partial", {"limit", "timeout"}),
    "many-tools.html": ("partial", {"limit", "timeout"}),
    "huge.html": ("partial", {"limit"}),
    "deep.html?100": ("ok", {None}),
    "deep.html?400": ("partial", {"limit"}),
    "odd-text.html": ("ok", {None}),
    # On a busy machine its flood leaves the browser without an answer for so long that it is ended.
    "chatter.html": ("partial", {"limit", "timeout", "crash"}),
    "hanging-image.html": ("ok", {None}),
    "hanging-load.html": ("partial", {"timeout"}),
    "hanging-frame.html": ("partial", {"timeout"}),
    "hanging-script.html": ("partial", {"timeout"}),
    "endless": ("partial", {"timeout"}),
    "bomb": ("partial", {"crash", "timeout"}),
}
WITHOUT_TOOLS = {
    "hanging-fetch.html": ("partial", "timeout"),
    "far-timer.html": ("partial", "timeout"),
    "/never": ("failed", "timeout"),
    "/redirect-loop": ("failed", "redirect-loop"),
    "/file.zip": ("skipped", "not-html"),
    "/to-file": ("skipped", "refused-address"),
    "/untrusted": ("failed", "certificate"),
    "nowhere.invalid/": ("failed", "dns"),
    "/closed": ("failed", "connection"),
}


def bomb():
    """4 GB in a few kilobytes. After a full flush, a compressed block can simply be repeated."""
    packer = zlib.compressobj(wbits=31)
    head, block = (
        packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH)
        for part in (registers("first").encode() + b"<!--", b" " * 2**24)
    )
    return gzip.compress(head + block * 256)


@pytest.fixture(scope="module")
def site():
    def endless(handler):
        handler.wfile.write(
            b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + registers("first").encode()
        )
        for _ in range(300):
            handler.wfile.write(b"<p>more" * 200)
            web.closing.wait(0.1)

    with Web() as web:
        web.route("/never", lambda _: web.closing.wait(60))
        web.route("/hostile/endless", endless)
        web.route("/hostile/bomb", bomb(), headers={"Content-Encoding": "gzip, gzip"})
        web.route("/redirect-loop", "", status=302, headers={"Location": "/redirect-loop"})
        web.route("/to-file", "", status=302, headers={"Location": f"file://{__file__}"})
        web.route("/file.zip", b"PK", headers={"Content-Type": "application/zip"})
        web.route("/calm", registers("calm"))
        yield web


@pytest.fixture(scope="module")
def run(site, tmp_path_factory):
    with Web(tls=self_signed(tmp_path_factory.mktemp("tls"))) as untrusted, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        urls = [
            site.url(f"hostile/{case.lstrip('/')}")
            for case in (*CASES, "hanging-fetch.html", "far-timer.html")
        ]
        urls += [site.url(path) for path in ("never", "redirect-loop", "file.zip", "to-file")]
        urls += [
            untrusted.url("untrusted"),
            "http://nowhere.invalid/",
            f"http://127.0.0.1:{closed.getsockname()[1]}/closed",
        ]
        calm = [site.url(f"calm?{number}") for number in range(len(urls))]
        mixed = [url for pair in zip(urls, calm, strict=True) for url in pair]
        return Scanned(tmp_path_factory.mktemp("hostile"), mixed, "--timeout", DEADLINE)


@pytest.mark.parametrize("case", CASES)
def test_the_status_is_true_and_the_tools_so_far_are_kept(run, case):
    page, (status, causes) = run.page(case), CASES[case]
    assert page["status"] == status, page["reason"]
    assert page["cause"] in causes, page["reason"]
    assert "first" in {tool["name"] for tool in page["tools"]}
    assert ("not-inspected" in run.rules(case)) == (status != "ok")


@pytest.mark.parametrize("case", WITHOUT_TOOLS)
def test_a_page_that_showed_no_tools_in_time_is_not_called_clean(run, case):
    page = run.page(case)
    assert (page["status"], page["cause"]) == WITHOUT_TOOLS[case], page["reason"]
    assert "not-inspected" in run.rules(case)


def test_the_pages_in_between_are_unharmed(run):
    calm = [page for page in run.records if "/calm" in page["url"]]
    assert len(calm) == len(CASES) + len(WITHOUT_TOOLS)
    assert {(page["status"], page["reason"], *tools(page)) for page in calm} == {("ok", None, "calm")}
    assert run.result.returncode == 0
    assert "Traceback" not in run.result.stderr


@pytest.mark.parametrize("case", ["dialogs.html", "popups.html", "download.html"])
def test_the_page_goes_on(run, case):
    assert set(tools(run.page(case))) == {"first", "after"}


@pytest.mark.parametrize("case", ["huge.html", "deep.html?100", "deep.html?400"])
def test_size_and_depth_hide_no_poison(run, case):
    assert "prompt-injection" in run.rules(case)


def test_a_limit_is_named(run):
    assert "1,000,000 characters" in run.page("huge.html")["reason"]
    assert "240 levels" in run.page("deep.html?400")["reason"]


def test_text_that_json_cannot_hold_is_replaced(run):
    assert tools(run.page("odd-text.html"))["odd"]["description"] == "a\ufffdb\0c"


def test_a_hung_frame_in_a_process_of_its_own_is_named(site, tmp_path):
    urls = [site.url("hostile/looping-frame.html"), site.url("hostile/popups.html")]
    run = Scanned(tmp_path, urls, "--timeout", DEADLINE, "--browser", executable("full"))
    page = run.page("looping-frame.html")
    assert (page["status"], [frame["inspected"] for frame in page["frames"]][1]) == ("partial", False)
    assert set(tools(run.ok("popups.html"))) == {"first", "after"}


def test_a_page_that_keeps_ending_the_browser_does_not_cost_its_neighbour(tmp_path):
    def fatal(_):
        web.closing.wait(0.5)
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if "--remote-debugging-pipe" in child.cmdline():
                    child.kill()

    with Web() as web:
        slow = web.route("/slow", lambda handler: (web.closing.wait(2), handler.answer(registers("one"))))
        run = Scanned(tmp_path, [web.route("/fatal", fatal, site="other"), slow])
    assert run.page("/fatal")["cause"] == "crash"
    assert len(run.ok("/slow")["tools"]) == 1
