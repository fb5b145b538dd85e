"""Stacks are given here as the browser reports them; test_scan.py gets them from a real one."""

import asyncio
import base64
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.web import SITES
from webmcp_crawl.code.locate import Locator
from webmcp_crawl.records.page import Event, Page
from webmcp_crawl.records.tool import Source, Tool

SITE = "https://shop.example"
DESCRIPTION = "Finds the products that match a query."
DIRECT = f"""// Tools
document.modelContext.registerTool({{
  name: "search",
  description: "{DESCRIPTION}",
  inputSchema: {{ properties: {{ q: {{ description: 'What the shopper\\'s looking for, in words' }} }} }},
}});
"""
LIST = """export const tools = [
  { name: "basket", description: "Shows the basket and what it costs." },
  {
    name: "search",
    description: "Finds the products " +
      "that match a query.",
  },
];
"""
LOOP = """import { tools } from './tools.js';
for (const tool of tools)
  document.modelContext.registerTool(tool);
"""
FORM = f"""<h1>Shop</h1>
<!-- <form toolname="search" tooldescription="{DESCRIPTION}"> -->
<form toolname="search-all" tooldescription="Other."></form>
<FORM
  toolname='search' tooldescription="{DESCRIPTION}">
</FORM>
"""


def at(path, line=None, column=None, site=SITE):
    return Source(url=site + path, line=line, column=column)


def bundle(source, line, content=None, others=(), inline=False):
    """A one-line script whose every column maps to the start of `line` (at most 16) of `source`."""
    step = "ACEGIKMOQSUWYace"[line - 1]
    data = json.dumps({"sources": [source, *others], "sourcesContent": [content], "mappings": f"AA{step}A"})
    url = (
        f"data:application/json;base64,{base64.b64encode(data.encode()).decode()}" if inline else "app.js.map"
    )
    return {"/app.js": f"a()\n//# sourceMappingURL={url}"} | ({} if inline else {"/app.js.map": data})


@pytest.fixture
def locate(tmp_path):
    root = tmp_path / "root"
    root.mkdir()

    def run(checkout, served, *stack, events=(), **fields):
        for name, text in checkout.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())

        async def fetch(url):
            run.fetched.append(url)
            text = served.get("/" + url.split("/", 3)[3])
            return (text.encode(), {}) if text is not None else None

        tool = Tool(**{"name": "search", "description": DESCRIPTION} | fields, source=stack[0], stack=stack)
        page = Page(url=f"{SITE}/", status="ok", tools=(tool,), events=events)
        run.page = asyncio.run(run.locator.locate(page, fetch))
        source = run.page.tools[0].source
        assert (source.url, source.line) == (stack[0].url, stack[0].line)
        return source.file and f"{source.file}:{source.file_line}"

    run.fetched, run.root, run.locator = [], root, Locator(root)
    return run


def test_a_plain_script_is_found_by_path_with_the_line_of_each_text(locate):
    checkout = {"web/js/app.js": DIRECT.replace("\n", "\r\n"), "admin/app.js": "\n\n" + DIRECT}
    schema = {"properties": {"q": {"description": "What the shopper's looking for, in words"}}}
    stack = at("/js/app.js?v=2", 2, 23)
    assert locate(checkout, {"/js/app.js?v=2": DIRECT}, stack, input_schema=schema) == "web/js/app.js:2"
    assert locate.page.tools[0].field_lines == {"description": 4, "inputSchema.properties.q.description": 5}


@pytest.mark.parametrize(
    ("path", "file"), [("/", "index.html"), ("/a%20b/", "a b/index.html"), ("/help", "help.html")]
)
def test_a_line_that_a_template_moved_is_followed(locate, path, file):
    served = {path: f"<head>\n</head>\n<script>\n{DIRECT}</script>"}
    assert locate({file: f"<script>\n{DIRECT}</script>"}, served, at(path, 5, 23)) == f"{file}:3"


@pytest.mark.parametrize("inline", [False, True])
@pytest.mark.parametrize("content", [None, DIRECT])
@pytest.mark.parametrize(
    "name", ["../src/app.ts", "webpack://shop/./src/app.ts?1f", "/home/ci/shop/src/app.ts"]
)
def test_a_bundle_is_followed_through_its_map(locate, name, content, inline):
    served = bundle(name, 2, content, inline=inline)
    checkout = {"src/app.ts": DIRECT, "other/app.ts": "\n" + DIRECT, "dist/app.js": served["/app.js"]}
    assert locate(checkout, served, at("/app.js", 1, 2)) == "src/app.ts:2"


def test_a_loop_gives_the_place_where_the_tool_is_written(locate):
    checkout = {"main.js": LOOP, "tools.js": LIST, "tests/a.test.js": LIST}
    assert locate(checkout, {"/main.js": LOOP}, at("/main.js", 3, 25)) == "tools.js:4"
    assert locate.page.tools[0].field_lines == {"description": 5}


def test_a_list_in_one_call_gives_the_tools_own_entry(locate):
    code = LIST.replace("export const tools = [", "navigator.modelContext.provideContext({ tools: [") + "})"
    assert locate({"app.js": code}, {"/app.js": code}, at("/app.js", 1, 24)) == "app.js:4"


def test_a_hook_whose_stack_is_all_library_gives_the_component(locate):
    served = bundle("../node_modules/use-tool/index.js", 1, others=["../src/Shop.jsx"])
    checkout = {"src/Shop.jsx": LIST, "node_modules/use-tool/index.js": LOOP, "index.js": LOOP}
    assert locate(checkout, served, at("/app.js", 1, 2)) == "src/Shop.jsx:4"


def test_the_source_is_preferred_to_a_build_without_a_map(locate):
    checkout = {"dist/app.js": DIRECT, "src/tools.ts": LIST}
    assert locate(checkout, {"/app.js": DIRECT}, at("/app.js", 2, 23)) == "src/tools.ts:4"


def test_a_build_is_better_than_nothing(locate):
    assert locate({"dist/app.js": DIRECT}, {"/app.js": DIRECT}, at("/app.js", 2, 23)) == "dist/app.js:2"


def test_a_tool_that_is_written_nowhere_stays_at_its_call(locate):
    assert locate({"main.js": LOOP}, {"/main.js": LOOP}, at("/main.js", 3, 25)) == "main.js:3"


def test_a_form_is_found_at_its_tag(locate):
    checkout = {"index.html": FORM, "dist/index.html": "\n" + FORM, "about/index.html": "\n\n" + FORM}
    assert locate(checkout, {"/": "\n" + FORM}, at("/"), api="declarative") == "index.html:4"


def test_a_form_in_a_component_is_found(locate):
    checkout = {
        "index.html": "<div id=root>",
        "src/Search.jsx": f"(\n<form toolname={{'search'}}\n tooldescription='{DESCRIPTION}'>)",
    }
    assert locate(checkout, {"/": "<div id=root>"}, at("/"), api="declarative") == "src/Search.jsx:2"


@pytest.mark.parametrize(
    "served", [{"/app.js": DIRECT}, bundle("src/app.js", 2), bundle("src/app.js", 2, DIRECT), {}]
)
def test_another_sites_script_is_not_taken_for_its_namesake(locate, served):
    own = DIRECT.replace(DESCRIPTION, "Looks up an order.")
    line = 2 if served.get("/app.js") == DIRECT else 1
    stack = at("/app.js", line, 23, "https://widget.example")
    assert locate({"app.js": own, "src/app.js": own}, served, stack) is None


@pytest.mark.parametrize(
    "name",
    [
        "../secret.js",
        "{outside}/secret.js",
        "file://{outside}/secret.js",
        "link.js",
        "up/secret.js",
        "pipe.js",
    ],
)
def test_nothing_outside_the_root_is_read(locate, name):
    outside = locate.root.parent
    (outside / "secret.js").write_text(DIRECT)
    (locate.root / "link.js").symlink_to(outside / "secret.js")
    (locate.root / "up").symlink_to(outside)
    os.mkfifo(locate.root / "pipe.js")
    assert locate({}, bundle(name.format(outside=outside), 2, DIRECT), at("/app.js", 1, 1)) is None


@pytest.mark.parametrize("reference", ["file:///tmp/a.map", "http://[", "data:;base64,%%%", "javascript:a"])
def test_only_http_maps_are_fetched(locate, reference):
    assert locate({}, {"/app.js": f"a()\n//# sourceMappingURL={reference}"}, at("/app.js", 1, 1)) is None
    assert locate.fetched == [f"{SITE}/app.js"]


def test_a_bundle_is_fetched_once_for_all_pages(locate):
    for _ in range(2):
        assert locate({"app.ts": DIRECT}, bundle("app.ts", 2), at("/app.js", 1, 1)) == "app.ts:2"
    assert len(locate.fetched) == 2


def test_events_are_located_too(locate):
    call = at("/main.js", 3, 25)
    events = (
        Event(ms=0, type="registered", frame="top", version=0, source=call),
        Event(
            ms=1,
            type="rejected",
            frame="top",
            tool="basket",
            description="Shows the basket and what it costs.",
            source=call,
        ),
        Event(ms=2, type="removed", frame="top", version=0, source=at("/main.js", 2, 1)),
    )
    locate({"main.js": LOOP, "tools.js": LIST}, {"/main.js": LOOP}, call, events=events)
    places = [(event.source.file, event.source.file_line) for event in locate.page.events]
    assert places == [("tools.js", 4), ("tools.js", 2), ("main.js", 2)]


def test_a_computed_name_is_found_by_its_description(locate):
    data = f'const a = 1;\nexport const tools = [{{ name: prefix + "rch", description: "{DESCRIPTION}" }}];'
    served = bundle("main.js", 3, LOOP, others=["data.js"])
    assert locate({"main.js": LOOP, "data.js": data}, served, at("/app.js", 1, 1)) == "data.js:2"


def test_another_sites_form_is_not_taken_for_its_namesake(locate):
    own = '<form toolname="search" tooldescription="Looks up an order.">'
    widget = at("/", site="https://widget.example")
    assert locate({"index.html": own}, {"/": FORM}, widget, api="declarative") is None


@given(st.text(), st.text(), st.text(), st.integers(-1, 9), st.sampled_from(["imperative", "declarative"]))
def test_no_page_makes_it_raise(name, description, url, line, api):
    async def fetch(_):
        return description.encode(), {}

    stack = (Source(url=url, line=line), at(f"/{url}", line, line), at("/js/main.js", line, line))
    tool = Tool(name=name, description=description, source=stack[0], stack=stack, api=api)
    page = asyncio.run(Locator(SITES / "checkout").locate(Page(url=SITE, status="ok", tools=(tool,)), fetch))
    assert page.tools[0].source.url == url
