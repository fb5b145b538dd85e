"""How long a page is watched, and what wakes it."""

import pytest

from tests.capture.test_origin_trial import token
from tests.support.crawl import Scanned, registers, tools
from tests.support.web import SITES, Web

CASES = sorted(page.name for page in (SITES / "cases/late").glob("*.html"))
UNSIGNED = (
    *("slices", "yields", "frames", "animation", "worker", "counting", "timers", "string", "requests"),
    *("fetched", "pointer", "late-listener", "wheel", "halfway", "pane"),
)
# The name of the API is put together as the page runs, after a wait that nothing announces.
UNANNOUNCED = """<script>
  const late = { name: "late", description: "Shows a thing.", execute() {} };
  self.signal = AbortSignal.timeout(1200);
  signal.onabort = () => document["model" + "Context"]["register" + "Tool"](late);
</script>"""
FAR = "<script>setTimeout(() => import('/capture/unsigned/later.js'), 7000)</script>"
SIGNS = ("mention", "allow", "policy", "token")
IDLE = {
    "plain": "<p>Nothing here",
    "poll": "<script>setInterval(() => fetch('/tick'), 200)</script>",
    "session": "<script>setTimeout(() => {}, 600000)</script>",
    "spinner": "<style>@keyframes turn {to {rotate: 1turn}}</style><p style='animation: turn 1s infinite'>o",
}


@pytest.fixture(scope="module")
def site():
    with Web() as web:
        web.route("/slow", lambda handler: (web.closing.wait(0.4), handler.answer("done")))
        web.route("/tick", "")
        yield web


@pytest.fixture(scope="module")
def late(site, tmp_path_factory):
    urls = [site.url(f"cases/late/{case}") for case in CASES]
    return Scanned(tmp_path_factory.mktemp("late"), urls, "--wait", 5)


@pytest.fixture(scope="module")
def run(site, tmp_path_factory):
    urls = [site.url(f"capture/unsigned/?{way}") for way in UNSIGNED]
    urls += [
        site.route("/sign/mention", f"<!-- WebMCP -->{UNANNOUNCED}"),
        site.route("/sign/allow", f"<iframe allow='camera; tools'></iframe>{UNANNOUNCED}"),
        site.route("/sign/policy", UNANNOUNCED, headers={"Permissions-Policy": "camera=(), tools=*"}),
        site.route(
            "/sign/token", f"<meta http-equiv=origin-trial content={token(site.origin())}>{UNANNOUNCED}"
        ),
        site.route("/restless", "<script>(function draw() { requestAnimationFrame(draw) })()</script>"),
        site.route("/far", registers("early") + FAR),
    ]
    return Scanned(tmp_path_factory.mktemp("waiting"), urls, "--wait", 2.5)


@pytest.mark.parametrize("case", CASES)
def test_a_page_with_a_sign_is_watched_however_it_waits(late, case):
    assert "late_tool" in tools(late.ok(case))


@pytest.mark.parametrize("way", UNSIGNED)
def test_a_page_without_a_sign_is_watched_until_it_is_idle(run, way):
    assert list(tools(run.ok(f"?{way}"))) == ["late"]


@pytest.mark.parametrize("sign", SIGNS)
def test_each_sign_starts_the_wait(run, sign):
    assert list(tools(run.ok(f"/sign/{sign}"))) == ["late"]


def test_a_page_that_never_goes_quiet_is_ok(run):
    assert run.ok("/restless")["tools"] == []


def test_a_timer_is_followed_past_the_wait(run):
    assert set(tools(run.ok("/far"))) == {"early", "late"}


@pytest.fixture(scope="module")
def cut_short(site, tmp_path_factory):
    """The wait is longer than the timeout, so only a page that needs no waiting can be `ok`."""
    urls = [site.route(f"/idle/{name}", page) for name, page in IDLE.items()]
    urls.append(
        site.route("/signed", "<script>onkeyup = () => document.modelContext.registerTool(x)</script>")
    )
    return Scanned(tmp_path_factory.mktemp("short"), urls, "--wait", 60, "--timeout", 5)


@pytest.mark.parametrize("name", IDLE)
def test_an_idle_page_without_a_sign_does_not_wait(cut_short, name):
    assert cut_short.ok(f"/idle/{name}")["tools"] == []


def test_a_wait_that_the_timeout_cuts_short_is_partial(cut_short):
    page = cut_short.page("/signed")
    assert (page["status"], page["cause"]) == ("partial", "timeout")
    assert "--wait" in page["reason"]


def test_the_wait_goes_on_while_tools_are_coming(site, tmp_path):
    page = """<script>
      const next = (n) => (self.signal = AbortSignal.timeout(500)).onabort = () => {
        document.modelContext.registerTool({name: `tool_${n}`, description: "Shows a thing.", execute() {}});
        if (n < 7) next(n + 1);
      };
      next(1);
    </script>"""
    assert len(Scanned(tmp_path, [site.route("/coming", page)], "--wait", 2).ok("/coming")["tools"]) == 7
