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
