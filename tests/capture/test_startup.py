"""An app that did not start is `partial`. A page that only lacks a tracker is not."""

import pytest

from tests.support.crawl import Scanned, registers
from tests.support.web import Web

SCRIPT = {"Content-Type": "text/javascript"}
OTHER = "http://other.localhost:{{port}}"
USES = "onkeyup = () => document.modelContext.registerTool(self.tool);"


def adds(source, then=""):
    made = f"const s = document.createElement('script'); s.src = '{source}'; {then};"
    return f"<script>{made} document.head.append(s)</script>"


# The page, and what its reason must name.
BROKEN = {
    "classic": ("<script src=/gone.js></script>", "/gone.js did not load: HTTP 404"),
    "beside-tools": (f"{registers('early')}<script src=/gone.js></script>", "/gone.js"),
    "import": ("<script type=module src=/imports-gone.js></script>", "/gone.js"),
    "inline-import": (f"<script type=module>import '{OTHER}/gone.js'</script>", "other.localhost"),
    "import-elsewhere": ("<script type=module src=/imports-elsewhere.js></script>", "/gone.js"),
    "lazy-import": ("<script>import('/gone.js').catch(() => {})</script>", "/gone.js"),
    "webpack-chunk": (adds("/gone.js", "s.dataset.webpack = 'app:1'"), "/gone.js"),
    "missed-chunk": (adds("/gone.js", "s.onerror = () => { throw Error('No ' + s.src) }"), "/gone.js"),
    "html-module": ("<script type=module src=/fallback.js></script>", "came back as HTML"),
    "html-classic": ("<script src=/fallback.js></script>", "came back as HTML"),
    "wrong-type": ("<script type=module src=/plain.js></script>", "refused to run it"),
    "wrong-hash": (f"<script src=/fine.js integrity=sha256-{'A' * 43}=></script>", "/fine.js"),
    "app-on-a-cdn": (f"<div id=root></div><script type=module src={OTHER}/gone.js></script>", "/gone.js"),
    "allowed-frame": (f"<iframe allow=tools src={OTHER}/broken/classic></iframe>", "/gone.js"),
    "rejection": (f"<script>{USES} Promise.reject(Error('No config'))</script>", "Error: No config"),
    "syntax": (f"<script>{USES} )</script>", "SyntaxError"),
    "library-absent": (f"<script>import('{OTHER}/gone.js').then(() => {{ {USES} }})</script>", "/gone.js"),
}
FINE = {
    "tracker": f"<p>Shop<script src={OTHER}/gone.js></script><script type=module src={OTHER}/no.js></script>",
    "own-tracker": adds("/insights.js"),
    "own-tracker-as-html": f"<script>{USES}</script>{adds('/fallback.js')}",
    "tracker-throws": f"<script>{USES}</script><script src={OTHER}/throws.js></script>",
    "no-sign": "<script>throw Error('Oops')</script>",
    "article": "<p>Call <code>document.modelContext</code>.<script>throw Error('Oops')</script>",
    "after-tools": f"{registers('early')}<script>throw Error('Oops')</script>",
    "handled": f"<script>{USES} let p = Promise.reject(1); setTimeout(() => p.catch(String), 50)</script>",
    "advertisement": f"<iframe src={OTHER}/broken/classic></iframe>",
    "mislabelled": "<script src=/mislabelled.js></script>",
    "optional": "<script src=/env/config.js?v=1></script>",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("startup")
    (folder / "settings.toml").write_text('optional_scripts = ["/env/*.js"]')
    with Web() as web:
        web.route("/imports-gone.js", "import '/gone.js'", headers=SCRIPT)
        web.route("/imports-elsewhere.js", f"import '{OTHER}/gone.js'", headers=SCRIPT)
        web.route("/fallback.js", "\n<!doctype html><div id=root></div>")
        web.route("/mislabelled.js", "self.ran = true")
        web.route("/plain.js", "export {}", headers={"Content-Type": "text/plain"})
        web.route("/fine.js", "", headers=SCRIPT)
        web.route("/throws.js", "throw Error('Tracker')", headers=SCRIPT)
        urls = [web.url("cases/missing-entry/"), web.url("cases/boot-error/")]
        urls += [web.route(f"/broken/{name}", page) for name, (page, _) in BROKEN.items()]
        urls += [web.route(f"/fine/{name}", page) for name, page in FINE.items()]
        return Scanned(folder / "run", urls, "--config", folder / "settings.toml")


@pytest.mark.parametrize(
    ("ending", "named"),
    [
        ("missing-entry/", "/assets/index-4be1.js"),
        ("boot-error/", "TypeError: Cannot read properties of undefined (reading 'API_URL')"),
        *((f"/broken/{name}", named) for name, (_, named) in BROKEN.items()),
    ],
)
def test_an_app_that_did_not_start(run, ending, named):
    page = run.page(ending)
    assert (page["status"], page["cause"]) == ("partial", "script")
    assert named in page["reason"]
    assert "not-inspected" in run.rules(ending)


def test_an_app_that_did_not_start_does_not_pass_a_gate(web, tmp_path):
    done = Scanned(tmp_path, [web.url("cases/missing-entry/")], "--fail-on", "high").result
    assert done.returncode == 3
    assert "Incomplete: the app did not start" in done.stdout


@pytest.mark.parametrize("name", FINE)
def test_a_fault_that_hides_no_tool(run, name):
    assert run.page(f"/fine/{name}")["reason"] is None


def test_failed_scripts_are_recorded_whether_or_not_they_matter(run):
    for ending, path in (("missing-entry/", "/assets/index-4be1.js"), ("/own-tracker", "/insights.js")):
        [failed] = run.page(ending)["failed_scripts"]
        assert (failed["url"].endswith(path), failed["status"]) == (True, 404)
    assert run.page("/mislabelled")["failed_scripts"] == []
