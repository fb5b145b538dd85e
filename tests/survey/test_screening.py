"""`survey --screen` in a real browser, on a web in which some sites hide their tools from the screen."""

import base64
import json
from types import SimpleNamespace

import pytest

from tests.support.command import OFFLINE, lines, run
from tests.support.web import Web
from tests.survey.records import CLEAN
from tests.survey.sites import name_of, offering

# The date fixes the draw. A 95% interval misses on some nights, such as 1 March: test_audit.py counts them.
FIRST, SECOND = "2026-03-02", "2026-03-03"
PLAIN = "<!doctype html><title>Site</title><p>Welcome.</p>"
OPEN = offering(("search_catalog", CLEAN))
_CODE = OPEN.partition("<script>")[2].removesuffix("</script>")
HIDDEN = f"{PLAIN}<script>new Function(atob('{base64.b64encode(_CODE.encode()).decode()}'))()</script>"
SITES = {"open": OPEN} | {f"hidden{n}": HIDDEN for n in range(20)} | {f"plain{n}": PLAIN for n in range(60)}


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    home = tmp_path_factory.mktemp("screening")

    def night(day, share):
        flags = "--date", day, "--screen", "--audit-share", share, "--concurrency", "2", *OFFLINE
        result = run("survey", "--list", "sites.txt", "--store", "store", *flags, cwd=home)
        assert result.returncode == 0, result.stderr
        folder = home / "store" / day
        return SimpleNamespace(
            stdout=result.stdout,
            pages={name_of(page["url"]): page for page in lines(folder / "pages.jsonl")},
            changes=lines(folder / "changes.jsonl"),
            audit=json.loads((folder / "summary.json").read_text())["audit"],
            dashboard=(home / "store" / "index.html").read_text(),
        )

    with Web() as web:
        for name, html in SITES.items():
            web.route("/", html, site=name)
        (home / "sites.txt").write_text("".join(web.url(site=name) + "\n" for name in SITES))
        first = night(FIRST, "0.2")
        web.route("/", PLAIN, site="open")
        return first, night(SECOND, "0")


def opened(night, why):
    return {name for name, page in night.pages.items() if (page.get("rendered") or {}).get("why") == why}


def test_the_audits_interval_covers_the_share_of_sites_that_the_screen_cannot_see(nights):
    first, _ = nights
    caught = {name for name in opened(first, "audit") if name.startswith("hidden")}
    assert (opened(first, "sign"), set(map(name_of, first.audit["caught"]))) == ({"open"}, caught)
    assert 0 < len(caught) == first.audit["missed"] < 20
    rate, adoption = first.audit["miss_rate"], first.audit["adoption_estimated"]
    assert 0 < rate["low"] <= 20 / 80 <= rate["high"] < 0.75
    assert first.audit["adoption_counted"] == (1 + len(caught)) / 81
    assert adoption["low"] <= 21 / 81 <= adoption["high"]
    for shown in (first.stdout, first.dashboard):
        assert all(f"{name}.localhost" in shown for name in caught)
        assert f"{rate['high']:.1%}" in shown


def test_a_site_that_had_tools_or_was_caught_is_opened_and_only_an_opened_one_can_lose_them(nights):
    first, second = nights
    assert opened(second, "known") == {"open", *map(name_of, first.audit["caught"])}
    assert {(name_of(change["page"]), change["type"]) for change in second.changes} == {
        ("open", "lost"),
        ("open", "removed"),
    }
    assert "miss rate is unknown" in " ".join(second.stdout.split())
