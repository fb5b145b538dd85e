"""The model of reach against the browser, for every combination of policy, exposedTo and fromOrigins."""

from dataclasses import replace

import pytest

from tests.support.browsers import BUILDS, executable, needs_origin_isolation
from tests.support.crawl import Scanned
from webmcp_crawl.capture.reach import reach
from webmcp_crawl.records.folder import RunFolder


@pytest.mark.parametrize("build", BUILDS)
def test_the_model_predicts_every_listing(build, web, tmp_path):
    Scanned(tmp_path, [web.url("reach/")], "--browser", executable(build)).ok("reach/")
    [page] = RunFolder(tmp_path).pages()
    # Without the listings, so that the model cannot copy its answers from them.
    predicted = reach(page.frames, page.tools, ())
    # The model is of the newest browsers, which an older one may fall short of.
    refused = {web.origin("not-isolated")} if needs_origin_isolation(build) else set()
    assert web.origin("not-isolated") in {each.to_origin for each in predicted}
    listings = [event for event in page.events if event.type == "listed"]
    assert len(listings) == 7 * 11
    assert [frame.permissions_policy for frame in page.frames if "header-off" in frame.url] == ["tools=()"]
    crossed = 0
    for call in listings:
        receiver = page.frame(call.frame).origin
        returned = {(tool.name, tool.origin) for tool in call.returned or () if tool.origin != receiver}
        expected = {
            (r.tool, r.from_origin)
            for r in predicted
            if r.to_origin == receiver and receiver not in refused and r.from_origin in call.from_origins
        }
        assert returned == expected, (receiver, call.from_origins, call.error)
        crossed += len(returned)
    assert crossed >= 36
    assert set(page.reach) == {
        each if each.to_origin in refused else replace(each, delivered=True, requested=True)
        for each in predicted
    }
