from dataclasses import replace

from webmcp_crawl.live.evals.evidence import Evidence
from webmcp_crawl.records.call import DrivenCall
from webmcp_crawl.records.page import Event, Frame, Page
from webmcp_crawl.records.tool import Tool

URL = "https://shop.example/"


def load(*names):
    """A page with these tools, the last of which was called."""
    return Page(
        url=URL,
        status="ok",
        frames=(Frame(id="f0", url=URL, origin=URL[:-1]),),
        tools=tuple(Tool(name=name, frame="f0", origin=URL[:-1]) for name in names),
        events=tuple(
            Event(ms=0, type="registered", frame="f0", tool=n, version=v) for v, n in enumerate(names)
        ),
        calls=(DrivenCall(tool=names[-1], version=len(names) - 1, status="completed"),),
    )


def test_every_call_and_event_still_points_at_its_own_tool():
    evidence = Evidence(URL)
    for each in (load("search"), load("search", "pay"), load("search"), load("search", "pay")):
        evidence.add(each)
    page = evidence.page
    assert [tool.name for tool in page.tools] == ["search", "search", "pay"]
    assert [page.tools[call.version].name for call in page.calls] == ["search", "pay", "search", "pay"]
    assert all(page.tools[event.version].frame == page.frame(event.frame).id for event in page.events)


def test_the_record_is_ok_only_if_every_load_was():
    evidence = Evidence(URL)
    assert evidence.page.status == "skipped"
    evidence.add(load("search"))
    evidence.add(replace(load("search"), status="partial", cause="timeout", reason="a frame hung"))
    assert (evidence.page.status, evidence.page.reason) == ("partial", "a frame hung")
