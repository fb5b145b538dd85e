from contextlib import closing
from http.client import HTTPConnection

import pytest

from webmcp_crawl.errors import UsageError
from webmcp_crawl.targets.serve import serve

FILES = [
    "index.html",
    "about.html",
    "docs/index.html",
    "docs/ü #1.HTM",
    "assets/app.mjs",
    "assets/app.js.map",
]
NAVIGATION = {"Accept": "text/html", "Sec-Fetch-Dest": "document"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    root = tmp_path_factory.mktemp("project") / "dist"
    for name in [*FILES, ".env", ".git/x.html", "node_modules/x/demo.html", "../private.html"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    (root / "outside.html").symlink_to(root.parent / "private.html")
    (root / "up").symlink_to(root.parent)
    (root / "settings.txt").symlink_to(root / ".env")
    (root / "docs" / "again").symlink_to(root / "docs")
    with serve(root) as site:
        yield site


def get(served, path, headers=None):
    with closing(HTTPConnection(served.origin.removeprefix("http://"), timeout=10)) as connection:
        connection.request("GET", path, headers=headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def test_every_page_is_listed_once_and_answers(served):
    paths = [url.removeprefix(served.origin) for url in served.urls]
    assert served.origin.startswith("http://127.0.0.1:")
    assert paths == ["/", "/about.html", "/docs/", "/docs/%C3%BC%20%231.HTM"]
    assert [get(served, path)[1] for path in paths] == FILES[:4]


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("/docs/%C3%BC%20%231.HTM", "text/html; charset=utf-8"),
        ("/assets/app.mjs?v=2", "text/javascript; charset=utf-8"),
        ("/assets/app.js.map", "application/json"),
    ],
)
def test_types(served, path, kind):
    assert get(served, path)[2]["Content-Type"] == kind


@pytest.mark.parametrize(
    "path",
    [
        *(
            "/../private.html",
            "/%2e%2e/private.html",
            "/docs/..%2f..%2fprivate.html",
            "/outside.html",
            "/outside",
        ),
        *("/up/private.html", "/.env", "/settings.txt", "/.git/x.html", "/%00", "/assets/", "/" + "x" * 5000),
    ],
    ids=lambda path: path[:30],
)
def test_nothing_outside_or_hidden_is_served(served, path):
    assert get(served, path)[0] == 404


def test_only_loopback_names_are_answered(served):
    assert get(served, "/", {"Host": "widget.localhost:1"})[0] == 200
    assert get(served, "/", {"Host": "rebound.example"})[0] == 421


def test_it_routes_as_static_hosts_do(served):
    assert get(served, "/about")[1] == "about.html"
    assert get(served, "/docs?a=1")[2]["Location"] == "/docs/?a=1"
    assert get(served, "/cart/12", NAVIGATION)[1] == "index.html"
    assert get(served, "/shop/assets/app.mjs")[1] == "assets/app.mjs"
    assert get(served, "/missing.html", NAVIGATION)[0] == 404
    assert get(served, "/api/cart")[0] == 404
    assert get(served, "/widget", NAVIGATION | {"Sec-Fetch-Dest": "iframe"})[0] == 404


def test_a_folder_keeps_its_port_unless_it_is_taken(tmp_path):
    (tmp_path / "index.html").write_text("")
    with serve(tmp_path) as first, serve(tmp_path) as beside:
        assert (first.origin, first.hash) != (beside.origin, beside.hash)
    with serve(tmp_path) as later:
        assert later == first


@pytest.mark.parametrize(
    ("name", "cause"), [("", "no HTML pages"), ("a.js", "not a folder"), ("x", "not exist")]
)
def test_a_folder_with_nothing_to_scan_is_refused(tmp_path, name, cause):
    (tmp_path / "a.js").write_text("")
    with pytest.raises(UsageError, match=cause), serve(tmp_path / name):
        pass


def build(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def app(folder, script, base=None):
    """A front page in `folder` that names `script`, with main.js beside it."""
    head = f'<base href="{base}">' if base else ""
    return {f"{folder}index.html": f'{head}<script src="{script}"></script>', f"{folder}main.js": "main"}


@pytest.mark.parametrize(
    ("files", "root", "paths"),
    [
        (app("a/browser/", "main.js", "/") | {"a/server/index.server.html": ""}, "a/browser", ["/"]),
        (app("a/browser/", "main.js", "/shop/"), "a/browser", ["/shop/"]),
        (app("client/", "./main.js"), "client", ["/"]),
        (app("", "/my/shop/main.js?v=1") | {"help.html": ""}, ".", ["/my/shop/", "/my/shop/help.html"]),
        (app("a/en/", "main.js", "/en/") | app("a/fr/", "main.js", "/fr/"), "a", ["/en/", "/fr/"]),
        (app("pages/", "../lib.js") | {"lib.js": ""}, ".", ["/pages/"]),
        (app("demo/", "main.js") | {"about.html": ""}, ".", ["/about.html", "/demo/"]),
        (app("a/", "main.js") | app("b/", "main.js"), ".", ["/a/", "/b/"]),
        (app("", "/assets/gone.js"), ".", ["/"]),
        ({"docs/index.html": ""}, ".", ["/docs/"]),
    ],
)
def test_the_root_and_the_base_path_are_found(tmp_path, files, root, paths):
    with serve(build(tmp_path, files)) as site:
        assert site.build.root == tmp_path / root
        assert [url.removeprefix(site.origin) for url in site.urls] == paths
        assert {get(site, path)[0] for path in paths} == {200}


def test_a_base_path_is_kept_to_and_a_missing_script_is_missing(tmp_path):
    files = app("", "main.js", "/shop/") | {"month.html": "month", "month/data.txt": ""}
    with serve(build(tmp_path, files)) as site:
        assert [get(site, path)[1] for path in ("/shop/main.js", "/shop/month")] == ["main", "month"]
        assert get(site, "/shop")[2]["Location"] == "/shop/"
        assert get(site, "/shop/users/j.doe", NAVIGATION)[1] == files["index.html"]
        for path in ("/cart", "/shopping", "/main.js", "/shop/gone.js", "/shop/vendor/main.js"):
            assert get(site, path, NAVIGATION)[0] == 404, path


def test_two_apps_in_one_folder_are_not_scanned_as_one(tmp_path):
    build(tmp_path, app("a/browser/", "main.js", "/") | app("b/browser/", "main.js", "/"))
    with pytest.raises(UsageError, match="several sites"), serve(tmp_path):
        pass
