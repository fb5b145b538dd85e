import pytest

from webmcp_crawl.config.time_budget import parse_time_budget
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records import schemas
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.page import Event, Listed, Page
from webmcp_crawl.records.run import Run, Shard
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.records.writer import RunWriter, new_run_path
from webmcp_crawl.text.origins import origin_of, site_of

PAGE = Page(
    url="https://a.example/",
    status="ok",
    tools=(Tool(name="t", input_schema={"a": [1]}, exposed_to=("x",), source=Source(url="u", line=1)),),
    events=(Event(ms=1, type="listed", frame="f0", returned=(Listed(name="t", origin="o"),)),),
)


@pytest.mark.parametrize("name", schemas.KINDS)
def test_the_shipped_schemas_are_current(name):
    assert schemas.schema(name) == schemas.generated(name), "run python -m webmcp_crawl.records.schemas"


@pytest.fixture
def folder(tmp_path):
    with RunWriter(tmp_path, Run(started_at="then")) as writer:
        writer.add(PAGE, [])
    return RunFolder.open(tmp_path)


def test_a_page_comes_back_as_written_and_half_a_line_is_no_page(folder):
    folder.pages_file.write_bytes(folder.pages_file.read_bytes() + b'{"format":1,"ur')
    assert list(folder.pages()) == [PAGE]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"format":1,"ur', "not valid JSON"),
        ('{"format":2}', "upgrade"),
        ('{"url":"u","status":"fine"}', "'fine'"),
        ("[]", "got `array`"),
    ],
)
def test_a_damaged_line_is_named(folder, line, cause):
    folder.pages_file.write_text(f"{folder.pages_file.read_text()}{line}\n")
    with pytest.raises(UsageError, match=f"line 2: .*{cause}"):
        list(folder.pages())


def test_another_shard_cannot_resume(folder):
    with pytest.raises(UsageError, match="no --shard"):
        RunWriter(folder.path, Run(started_at="now", shard=Shard(index=1, count=2)), resume=True)


def test_new_runs_never_share_a_folder(tmp_path):
    assert len({new_run_path(tmp_path) for _ in range(3)}) == 3


@pytest.mark.parametrize(
    ("url", "origin", "site"),
    [
        ("https://A.b.example.co.uk:443/x", "https://a.b.example.co.uk", "example.co.uk"),
        ("https://me.github.io/", "https://me.github.io", "me.github.io"),
        ("http://x.a.localhost:81/", "http://x.a.localhost:81", "a.localhost"),
        ("blob:http://127.0.0.2:8/id", "http://127.0.0.2:8", "127.0.0.2"),
        ("http://[::1]/", "http://[::1]", "::1"),
        ("http://[broken", "null", ""),
    ],
)
def test_origins_and_sites(url, origin, site):
    assert (origin_of(url), site_of(url)) == (origin, site)


def test_time_budgets():
    assert [parse_time_budget(text) for text in ("45", "1.5m", "1h30m")] == [45, 90, 5400]
    for text in ("", "0", "1h30", "6 days", "-5"):
        with pytest.raises(UsageError):
            parse_time_budget(text)
