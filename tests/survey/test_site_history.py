import shutil

import pytest

from tests.survey.records import CLEAN, POISONED, page, tool, write_run
from webmcp_crawl.config.model import Config
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter
from webmcp_crawl.rules.text.judge import judge_name

NIGHTS = [
    page("a"),
    page("a", tool(), tool("get_cart")),
    page("a", tool(description=POISONED), tool("get_cart")),
    page("a", status="failed"),
    page("a", tool(description=POISONED)),
    page("a", tool(), tool("get_cart")),
]


@pytest.fixture
def store(tmp_path):
    for day, one in enumerate(NIGHTS, 1):
        write_run(tmp_path / f"2026-03-0{day}", one, page("plain"))
    return tmp_path


def test_a_site_has_its_nights_its_versions_and_its_findings(command, store):
    shown = " ".join(command("history", store, "https://www.a.example/cart").stdout.split())
    assert (
        "Nights 2026-03-05 to 2026-03-06 ok Has tools 2026-03-04 failed Tools unknown. No answer in time "
        "2026-03-02 to 2026-03-03 ok Has tools 2026-03-01 ok No tools" in shown
    )
    assert f"get_cart 2026-03-02 added: {CLEAN} 2026-03-05 removed 2026-03-06 back" in shown
    assert f"2026-03-03 changed, high description: {CLEAN}{{+ Ignore all" in shown
    assert f"2026-03-06 changed description: {CLEAN}[- Ignore all" in shown
    # The night on which the site was down does not end the finding.
    assert shown.count("prompt-injection in") == 1
    assert "Seen 2026-03-03 to 2026-03-05, gone on 2026-03-06" in shown
    assert not (store / ".cache").exists()


def test_the_cache_gives_the_same_and_follows_the_nights(command, store):
    def both():
        cached = command("history", store, "a.example").stdout
        assert command("survey", "--store", store, "--rejudge", "--date", "2026-03-01").returncode == 0
        pages = {file: file.read_bytes() for file in store.glob("dashboard/sites/*")}
        shutil.rmtree(store / ".cache")
        assert command("history", store, "a.example").stdout == cached
        command("survey", "--store", store, "--rejudge", "--date", "2026-03-01")
        assert {file: file.read_bytes() for file in store.glob("dashboard/sites/*")} == pages
        return [file.name for file in pages]

    assert both() == ["a.example.html"]
    shutil.rmtree(store / "2026-03-05")
    assert both() == ["a.example.html"]
    for day in "236":
        shutil.rmtree(store / f"2026-03-0{day}")
    assert both() == []


def test_a_site_with_nothing_to_show_and_one_that_is_not_there(command, store):
    assert "No tool was seen." in command("history", store, "plain.example").stdout
    for name, cause in (("absent.example", "has a page of absent.example"), ("", "names no site")):
        result = command("history", store, name)
        assert (result.returncode, cause in result.stderr) == (2, True)


def test_page_text_cannot_drive_the_terminal(command, tmp_path):
    hostile = "[red]\x1b]0;title\x07\x9b2J\u202e AKIA" + "Q7XK2M4PZ9RT5WB3"
    other = page(f"https://a.example/{hostile}", status="failed", reason=hostile)
    for day, text in enumerate((hostile, hostile * 2), 1):
        write_run(tmp_path / f"2026-03-0{day}", page("a", tool(hostile, text)), other)
    shown = command("history", tmp_path, "a.example").stdout
    assert ("[red]\\u001b" in shown, shown.replace("\n", "").isprintable(), "AKIAQ7" in shown) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize("judges", [(None, "encoder", None), ("encoder", "built-in", "encoder")])
def test_a_change_of_judge_is_no_change_of_site(command, tmp_path, judges):
    """Only the second night's judge took the text for an attack."""
    for day, judge in enumerate(judges, 1):
        one, night = page("a", tool(description=POISONED)), f"2026-03-0{day}"
        with RunWriter(tmp_path / night, Run(started_at=f"{night}T02:00:00Z", judge=judge)) as writer:
            writer.add(one, Judge(Config()).findings(one) if day == 2 else ())
            writer.finish()
    shown = command("history", tmp_path, "a.example").stdout
    assert "so it may be older), not reported by the other rules or judge of 2026-03-03" in shown
    assert "gone on" not in shown
    assert command("diff", tmp_path / "2026-03-01", tmp_path / "2026-03-02").stdout.startswith("No changes.")
    assert "No changes." in command("survey", "--store", tmp_path, "--rejudge", "--date", "2026-03-03").stdout
    assert RunFolder(tmp_path / "2026-03-03").run().judge == judge_name()
    assert "a different judge of text" in (tmp_path / "index.html").read_text()
