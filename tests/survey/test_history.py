import shutil
from contextlib import closing
from datetime import date

import pytest

from tests.survey.records import page, tool, write_run
from webmcp_crawl.survey.history import History
from webmcp_crawl.survey.priority import KnownFirst
from webmcp_crawl.survey.store import Store
from webmcp_crawl.targets.target import Target

URL = "https://a.example/"


@pytest.fixture
def store(tmp_path):
    write_run(tmp_path / "2026-03-01", page("quits", tool()), page("a", tool("get_first")))
    write_run(tmp_path / "2026-03-02", page("a", tool("get_second")), page("quits"))
    write_run(tmp_path / "2026-03-03", page("a", status="partial"), page("half", tool(), status="partial"))
    write_run(tmp_path / "2026-03-04", page("a", status="failed"))
    with Store(tmp_path).writing():
        yield Store(tmp_path)


def last_good(store, day):
    with closing(History(store)) as history:
        history.move_to(date(2026, 3, day))
        found = history.last_good(URL)
        return found and (int(found.night[-2:]), found.page.tools[0].name)


def test_only_full_inspections_of_earlier_nights_count_whichever_way_the_date_moves(store):
    assert [last_good(store, day) for day in (2, 5, 1, 3)] == [
        (1, "get_first"),
        (2, "get_second"),
        None,
        (2, "get_second"),
    ]


def test_the_index_follows_a_night_that_is_replaced_or_deleted(store):
    last_good(store, 5)
    shutil.rmtree(store.path / "2026-03-02")
    write_run(store.path / "2026-03-02", page("other"), page("a", tool("get_third")))
    assert last_good(store, 5) == (2, "get_third")
    shutil.rmtree(store.path / "2026-03-02")
    assert last_good(store, 5) == (1, "get_first")


@pytest.mark.parametrize("kept", [0, 5000])
def test_a_damaged_index_is_rebuilt(store, kept):
    last_good(store, 5)
    [index] = store.cache.glob("history-*")
    index.write_bytes(index.read_bytes()[:kept] + b"not a database" * 2000)
    assert last_good(store, 5) == (2, "get_second")


def test_sites_known_to_have_tools_go_first_and_the_rest_keep_their_order(store):
    hosts = ["z.example", "quits.example", "half.example", "b.example", "www.a.example"]
    targets = [Target(f"https://{host}/", (f"http://{host}/",)) for host in hosts]
    with closing(History(store)) as history:
        history.move_to(date(2026, 3, 5))
        ordered = KnownFirst(targets, history)
    assert list(ordered) == list(ordered) == [targets[n] for n in (2, 4, 0, 1, 3)]
    assert ordered.count() == 5
