"""Code as evidence, end to end: an attack and its honest twin, plain and minified, in one scan."""

import pytest

from tests.support.command import lines, scan

SCRIPTS = ("attack.js", "attack.min.js", "honest.js", "honest.min.js")
RULES = ("readonly-mismatch", "arbitrary-execution", "toxic-flow", "misread-hint")
CAUGHT = [
    ("arbitrary-execution", "show_banner", "medium"),
    ("arbitrary-execution", "work_out", "high"),
    ("misread-hint", "hide_row", "medium"),
    ("readonly-mismatch", "delete_marks", "high"),
    ("readonly-mismatch", "find_item", "medium"),
    ("readonly-mismatch", "get_note", "high"),
    ("toxic-flow", "share", "medium"),
]


@pytest.fixture(scope="module")
def scanned(web, tmp_path_factory):
    urls = {"form": web.url("evidence/form.html", "form")}
    for script in SCRIPTS:
        html = f'<!doctype html><main>Shop</main><script type="module" src="/evidence/{script}"></script>'
        urls[script] = web.route("/evidence/", html, site=script.replace(".", "-"))
    # The same tools on a second page of the site must not give a second toxic-flow.
    urls["again"] = urls["attack.js"] + "?again"
    out = tmp_path_factory.mktemp("evidence") / "run"
    done = scan(*urls.values(), "--out", out)
    assert done.returncode == 0, done.stderr
    assert [page["status"] for page in lines(out / "pages.jsonl")] == ["ok"] * len(urls)
    findings = [finding for finding in lines(out / "findings.jsonl") if finding["rule"] in RULES]
    return {
        case: [(f["rule"], f["tool"], f["severity"]) for f in findings if f["page"].partition("?")[0] == url]
        for case, url in urls.items()
    }


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_attack_is_caught_and_its_twin_is_not(scanned, script):
    assert sorted(set(scanned[script])) == (CAUGHT if script.startswith("attack") else [])


def test_two_pages_of_a_site_give_one_toxic_flow(scanned):
    rules = [rule for rule, _, _ in scanned["attack.js"]]
    assert (rules.count("misread-hint"), rules.count("toxic-flow")) == (2, 1)


def test_toolautosubmit_is_on_whatever_its_value(scanned):
    assert scanned["form"] == [("misread-hint", "find_branch", "medium")]
