"""The table of what each tool can do."""

from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from parsel import Selector

from tests.support.judged import HOSTILE, write_run
from tests.support.linting import ADS, SHOP, page, tool
from webmcp_crawl.config.model import Config
from webmcp_crawl.records.handler import Handler, Send
from webmcp_crawl.records.page import Page, Reach
from webmcp_crawl.reports.tool_table import ToolTable, tool_rows
from webmcp_crawl.reports.write import write_reports

LEAK = Handler(reads=("cookies",), sends=(Send(method="GET", origin=ADS, carries=("cookies",)),))


@pytest.fixture
def table_of(tmp_path):
    """Each tool's cells, which must be the same in the Markdown and the HTML."""

    def rows(html):
        cells = (row.css("td") for row in Selector(html).css("#powers tbody tr, body > table tbody tr"))
        return {
            name.css("code::text").get(): [
                "; ".join(filter(None, (text.strip("; ") for text in cell.css("::text").getall())))
                for cell in rest
            ]
            for name, *rest in cells
        }

    def write(*pages):
        write_reports(write_run(tmp_path, pages), Config())
        markdown = (tmp_path / "report.md").read_text()
        assert markdown.split("\n## ")[1].startswith("What each tool can do")
        return rows(MarkdownIt().enable("table").render(markdown)), rows(
            (tmp_path / "report.html").read_text()
        )

    return write


def test_it_says_what_is_known_and_never_shows_unknown_as_nothing(table_of):
    tools = (
        tool("tip", handler=Handler()),
        tool("hint", handler=LEAK),
        tool("clue", handler=Handler(reads=("storage",), unfollowed=("it calls save, which was not found",))),
        tool("older"),
    )
    markdown, html = table_of(page(*tools, unreached=(tool("later", handler=Handler(), from_code=True),)))
    agent = "the page's agent"
    assert markdown == html
    assert list(html.items()) == [
        ("hint", ["cookies", "nothing", ADS, agent]),
        ("clue", ["storage; the rest unknown", "unknown", "unknown", agent]),
        ("older", ["unknown", "unknown", "unknown", agent]),
        ("later", ["nothing private", "nothing", "nowhere", "unknown"]),
        ("tip", ["nothing private", "nothing", "nowhere", agent]),
    ]


def test_tools_that_others_can_reach_come_first(table_of):
    tools = tool("hint", handler=LEAK), tool("shared", exposed_to=(f"{ADS}/",)), tool("framed")
    _, html = table_of(page(*tools, reach=(Reach(tool="framed", from_origin=SHOP, to_origin="*"),)))
    assert [(name, cells[3]) for name, cells in html.items()] == [
        ("framed", "the page's agent; any site, by framing it"),
        ("shared", f"the page's agent; {ADS}"),
        ("hint", "the page's agent"),
    ]


def test_a_tool_has_one_row_with_all_that_it_does_on_any_page(table_of):
    in_code = page(url=f"{SHOP}/a", unreached=(tool("hint", from_code=True),))
    _, html = table_of(
        in_code, page(tool("hint", handler=Handler())), page(tool("hint", handler=LEAK), url=f"{SHOP}/b")
    )
    assert html == {"hint": ["cookies", "nothing", ADS, "the page's agent"]}


def test_page_text_stays_in_its_cell(table_of):
    name = f"a | b \\| {HOSTILE}"
    sends = Handler(sends=(Send(method="GET", origin="https://x|<b>.example"),))
    markdown, html = table_of(page(replace(tool(handler=sends), name=name)))
    assert html[name][2] == "https://x|<b>.example"
    assert markdown == {
        name.replace("|", "\\u007c"): [*html[name][:2], "https://x\\u007c<b>.example", "the page's agent"]
    }


def test_of_many_tools_those_that_can_do_the_most_are_kept():
    table = ToolTable()
    for number in range(2200):
        tools = (tool(f"t{number}", handler=LEAK if number == 7 else Handler()),)
        listing = Page(kind="listing", url="a.json", status="ok", tools=tools)
        table.add(listing, tool_rows(listing))
    assert (len(table.rows()), table.rows()[0].name) == (100, "t7")
