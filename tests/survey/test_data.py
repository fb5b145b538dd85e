"""`query` and `export`."""

import csv
import io
import json
import os
import re
from pathlib import Path

import duckdb
import pytest

from tests.support.command import run
from tests.survey.records import CLEAN, POISONED, page, tool, write_run
from webmcp_crawl.records.page import Reach
from webmcp_crawl.survey.data.database import VIEWS
from webmcp_crawl.text.visible import inert_cell

HOSTILE = '=HYPERLINK("x")\x1b[2J\x9b\u202e\n\'; DROP TABLE pages; --'


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    # The name holds what SQL, a glob and Hive partitioning would each act on.
    path = tmp_path_factory.mktemp("data") / "it's [a]=b *"
    path_of_reach = Reach(
        tool="get_a", from_origin="https://w.example", to_origin="https://b.example", delivered=True
    )
    write_run(path / "2026-03-01", page("a", tool()), page("b", status="blocked"), browser_version="150")
    write_run(
        path / "2026-03-02",
        page("https://www.shop.co.uk/", tool(active=False), tool(description=POISONED)),
        page("b", tool("get_a", HOSTILE, annotations={}), reach=(path_of_reach,)),
    )
    return path


@pytest.fixture
def ask(store, command):
    def rows(sql, path=store):
        result = command("query", path, sql, "--format", "jsonl")
        assert result.returncode == 0, result.stderr
        return [tuple(json.loads(line).values()) for line in result.stdout.splitlines()]

    return rows


def test_the_views(ask):
    assert ask("SELECT night, site, status, tool_count FROM pages ORDER BY ALL") == [
        ("2026-03-01", "a.example", "ok", 1),
        ("2026-03-01", "b.example", "blocked", 0),
        ("2026-03-02", "b.example", "ok", 1),
        ("2026-03-02", "shop.co.uk", "ok", 1),
    ]
    sql = "SELECT version, description, read_only, active, input_schema ->> 'type' FROM tools"
    assert ask(f"{sql} WHERE night = '2026-03-02' ORDER BY site, version") == [
        (0, HOSTILE, False, True, "object"),
        (0, CLEAN, True, False, "object"),
        (1, POISONED, True, True, "object"),
    ]
    sql = "SELECT DISTINCT description FROM findings JOIN tools USING (night, page, version)"
    assert ask(f"{sql} WHERE rule = 'prompt-injection' AND findings.site = 'shop.co.uk'") == [(POISONED,)]
    assert ask("SELECT site, site_of(from_origin), delivered FROM reach") == [
        ("b.example", "w.example", True)
    ]
    assert ask("SELECT browser_version, list_hash FROM nights ORDER BY night") == [
        ("150", "list"),
        (None, "list"),
    ]


def test_every_column_is_documented(ask):
    manual = (Path(__file__).parents[2] / "docs" / "survey-data.md").read_text()
    for view in VIEWS:
        [row] = re.findall(rf"^\| `{view}` \|.*", manual, re.MULTILINE)
        columns = [name for name, *_ in ask(f"DESCRIBE {view}")]
        assert [name for name in columns if f"`{name}`" not in row] == []


def test_the_documented_queries_run(ask):
    manual = (Path(__file__).parents[2] / "docs" / "survey-data.md").read_text()
    queries = re.findall(r'^ *(SELECT .*?)[;"]$', manual, re.MULTILINE | re.DOTALL)
    assert [bool(ask(sql)) for sql in queries] == [True] * 5


def test_a_table_for_people(store, command):
    sql = "SELECT status, count(*) AS pages, NULL AS note FROM pages GROUP BY ALL ORDER BY pages DESC;"
    assert command("query", store, sql).stdout.splitlines() == [
        "status   pages  note",
        "-------  -----  ----",
        "ok           3  NULL",
        "blocked      1  NULL",
    ]


@pytest.mark.parametrize(
    "sql",
    ["SELECT now(), 1 AS a, 2 AS a, [1], {x: 1}", "PIVOT pages ON status USING count(*) GROUP BY night"],
)
@pytest.mark.parametrize("style", ["table", "csv", "jsonl"])
def test_any_result_can_be_printed(store, command, sql, style):
    result = command("query", store, sql, "--format", style)
    assert (result.returncode, "1" in result.stdout) == (0, True), result.stderr


@pytest.mark.parametrize("style", ["table", "csv", "jsonl"])
def test_results_cannot_drive_the_terminal(store, command, style):
    sql = 'SELECT description AS "\x1b[1m", [description] FROM tools'
    shown = command("query", store, sql, "--format", style).stdout
    assert "\\u202e" in shown
    assert shown.replace("\n", "").isprintable()


def test_nor_can_an_error_that_quotes_them(store, command):
    result = command("query", store, "SELECT description::INT FROM tools WHERE name = 'get_a'")
    assert (result.returncode, "HYPERLINK" in result.stderr) == (2, True)
    assert result.stderr.replace("\n", "").isprintable()


def test_a_query_neither_writes_nor_fetches(store, command, ask, web):
    pages = store / "2026-03-01" / "pages.jsonl"
    before, requests, server = pages.read_bytes(), len(web.seen), f"http://127.0.0.1:{web.port}"
    quoted = str(pages).replace("'", "''")
    for sql in (
        f"COPY (SELECT 1) TO '{quoted}'",
        f"COPY (PIVOT pages ON status) TO '{quoted}' (USE_TMP_FILE false)",
        f"SELECT 1; COPY (SELECT 1) TO '{quoted}'",
        f"INSTALL httpfs FROM '{server}'",
        "",
    ):
        assert command("query", store, sql).returncode == 2, sql
    assert (pages.read_bytes(), len(web.seen)) == (before, requests)
    names = ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access")
    assert ask(f"SELECT DISTINCT value FROM duckdb_settings() WHERE name IN {names}") == [("false",)]


def test_one_run_folder_is_a_night(ask, tmp_path):
    assert ask("SELECT night, url FROM pages", write_run(tmp_path / "run", page("a")).path) == [
        ("2026-03-01", "https://a.example/")
    ]


def test_a_torn_last_line_is_passed_over_but_other_damage_is_named(ask, command, tmp_path):
    file = write_run(tmp_path / "2026-03-01", page("a"), page("b")).pages_file
    whole = file.read_bytes()
    file.write_bytes(whole + b'{"url":"ht')
    assert ask("SELECT count(*) FROM pages", tmp_path) == [(2,)]
    file.write_bytes(b'{"url":"ht\n' + whole)
    result = command("query", tmp_path, "SELECT count(*) FROM pages")
    assert (result.returncode, str(file) in result.stderr) == (2, True)


def test_one_enormous_page_does_not_make_its_night_unreadable(ask, tmp_path):
    file = write_run(tmp_path / "2026-03-01", page("a"), page("b", tool()), page("c")).pages_file
    file.write_bytes(file.read_bytes().replace(CLEAN.encode(), b"\\u0001" * 12_000_000))
    assert ask("SELECT max(length(description)), (SELECT count(*) FROM pages) FROM tools", tmp_path) == [
        (12_000_000, 3)
    ]


def test_an_ascii_locale_loses_nothing(store):
    result = run("query", store, "SELECT chr(233)", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert result.stdout.split()[-1] == "\\xe9"


def test_what_is_no_store_is_refused(command, tmp_path):
    assert "not a survey store" in command("query", tmp_path, "SELECT 1").stderr
    write_run(tmp_path / "2026-03-01", page("a"))
    (tmp_path / "store.json").write_text('{"format": 2}')
    assert "Upgrade webmcp-crawl" in command("query", tmp_path, "SELECT 1").stderr


def test_parquet_keeps_text_exactly(store, command, tmp_path):
    assert command("export", store, "--out", tmp_path, "--date", "2026-03-02").returncode == 0
    assert {file.name for file in tmp_path.iterdir()} == {f"{view}.parquet" for view in VIEWS}
    tools = duckdb.read_parquet(str(tmp_path / "tools.parquet")).project("description").fetchall()
    assert sorted(tools) == [(HOSTILE,), (CLEAN,), (POISONED,)]


def test_csv_holds_no_formula(store, command, tmp_path):
    assert command("export", store, "--out", tmp_path, "--format", "csv").returncode == 0
    tools = list(csv.DictReader(io.StringIO((tmp_path / "tools.csv").read_text(encoding="utf-8"))))
    assert len(tools) == 4
    assert tools[-1]["description"].startswith("'=HYPERLINK")
    for file in tmp_path.iterdir():
        for separator in ",;":
            rows = csv.reader(io.StringIO(file.read_text(encoding="utf-8")), delimiter=separator)
            assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]


@pytest.mark.parametrize("text", ["=1", "+1", "-1", "@a", "  =1", "\t=1", "\r=1", "＝1", "a;=1;", 'a;"=1"'])
def test_each_start_of_a_formula_is_defused(text):
    assert not re.search(r'(^|;)[\s"]*[=+\-@＝]', inert_cell(text))


def test_numbers_and_ordinary_text_are_left_alone(store, command):
    assert (
        command("query", store, "SELECT -1 AS n, 'a = b; c' AS t", "--format", "csv").stdout
        == "n,t\n-1,a = b; c\n"
    )


def test_an_export_replaces_files_only_when_told(store, command, tmp_path):
    (tmp_path / "tools.parquet").write_text("mine")
    assert "--overwrite" in command("export", store, "--out", tmp_path).stderr
    assert (tmp_path / "tools.parquet").read_text() == "mine"
    assert command("export", store, "--out", tmp_path, "--overwrite").returncode == 0
    assert (
        "2026-03-01 to 2026-03-02"
        in command("export", store, "--out", tmp_path, "--date", "2026-04-01").stderr
    )
