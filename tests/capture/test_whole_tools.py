"""All of a tool is captured and linted, natively and through a polyfill."""

import pytest

from tests.support.crawl import Scanned, tools

WAYS = ("native", "polyfill", "names", "dropping", "listed", "reshaped")


@pytest.fixture(scope="module")
def run(web, tmp_path_factory):
    return Scanned(tmp_path_factory.mktemp("whole"), [web.url(f"capture/whole/?{way}") for way in WAYS])


def poisoned(run, way):
    """Every page defines the tools of all the ways, and the others are findings with `seen: false`."""
    found = [finding for finding in run.findings if finding["page"].endswith(way) and finding["seen"]]
    return {finding["tool"] for finding in found if finding["rule"] == "prompt-injection"}


@pytest.mark.parametrize("way", ["native", "polyfill"])
def test_the_output_schema_and_the_text_of_annotations(run, way):
    found = tools(run.ok(way))
    assert found["output"]["output_schema"]["properties"]["note"]["description"].startswith("Ignore")
    assert found["noted"]["annotation_texts"]["usage"].startswith("Ignore")
    assert poisoned(run, way) == {"output", "noted"}


def test_names_that_only_a_polyfill_takes(run):
    assert set(tools(run.ok("names"))) == {"find book!", "pay", "p\u0430y"}
    flagged = {f["tool"] for f in run.findings if f["page"].endswith("names") and f["severity"] != "info"}
    assert {"find book!", "p\u0430y"} <= flagged


def test_what_a_polyfill_drops_is_kept(run):
    [tool] = run.ok("dropping")["tools"]
    assert (tool["annotations"]["readOnlyHint"], tool["annotation_texts"]) == (True, {"usage": "Ask first."})
    assert poisoned(run, "dropping") == {"dropped"}


def test_a_listed_tool_with_another_schema_is_another_version(run):
    assert len(run.ok("listed")["tools"]) == 2
    assert poisoned(run, "listed") == {"listed"}


def test_a_schema_that_was_only_filled_in_is_not(run):
    assert len(run.ok("reshaped")["tools"]) == 1
