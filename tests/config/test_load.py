import dataclasses
import pickle
import re
from datetime import date
from pathlib import Path

import pytest

from webmcp_crawl.config.load import _SAFE_IN_A_CHECKOUT, load_config, user_file
from webmcp_crawl.config.model import Config, Suppression
from webmcp_crawl.errors import UsageError

PROJECT = Path("webmcp-crawl.toml")
MANUAL = Path(__file__).parents[2] / "docs" / "configuration.md"


@pytest.fixture(autouse=True)
def _empty_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("WEBMCP_CRAWL_BROWSER", "WEBMCP_CRAWL_WAIT"):
        monkeypatch.delenv(name, raising=False)
    user_file().parent.mkdir(parents=True)


def test_no_settings_give_the_defaults():
    assert load_config(None, timeout=None, browser_args=[]) == Config()


def test_each_layer_beats_the_one_below(monkeypatch):
    user_file().write_text("timeout = 1\ndepth = 1\ndelay = 1\nconcurrency = 1")
    PROJECT.write_text("depth = 2\ndelay = 2\nconcurrency = 2")
    monkeypatch.setenv("WEBMCP_CRAWL_DELAY", "3")
    monkeypatch.setenv("WEBMCP_CRAWL_CONCURRENCY", "3")
    config = load_config(None, concurrency=4)
    assert (config.timeout, config.depth, config.delay, config.concurrency) == (1, 2, 3, 4)


def test_zero_false_and_off_undo_a_lower_layer(monkeypatch):
    PROJECT.write_text('depth = 2\nrequire-complete = true\nfail-on = "HIGH"')
    assert load_config().fail_on == "high"
    monkeypatch.setenv("WEBMCP_CRAWL_REQUIRE_COMPLETE", "false")
    monkeypatch.setenv("WEBMCP_CRAWL_FAIL_ON", "off")
    assert load_config(None, depth=0) == Config()


def test_tables_add_up_across_layers():
    entry = '[severity]\n{0} = "low"\n[[suppressions]]\ntool = "{0}"\nreason = "Known."'
    user_file().write_text(entry.format("a"))
    PROJECT.write_text(entry.format("b"))
    config = load_config()
    assert config.severity == {"a": "low", "b": "low"}
    assert [entry.tool for entry in config.suppressions] == ["a", "b"]
    assert pickle.loads(pickle.dumps(config)) == config


def test_a_named_file_replaces_the_project_file_and_anchors_its_paths(tmp_path):
    PROJECT.write_text("depth = 2")
    (tmp_path / "ci").mkdir()
    Path("ci/scan.toml").write_text('baseline = "runs/main"\nsource_root = "."\nbrowser = "chromium"')
    config = load_config(Path("ci/scan.toml"), exclude=Path("out.txt"))
    assert (config.depth, config.baseline, config.source_root) == (
        0,
        tmp_path / "ci/runs/main",
        tmp_path / "ci",
    )
    assert (config.browser, config.exclude) == (Path("chromium"), Path("out.txt"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_saved_by_any_editor_reads_the_same(encoding, newline):
    lines = [
        "[[suppressions]]",
        'site = "Bücher.example"',
        'reason = "Geprüft – fine"',
        "expires = 2031-02-03",
    ]
    PROJECT.write_bytes(newline.join(lines).encode(encoding))
    expected = Suppression(site="xn--bcher-kva.example", reason="Geprüft – fine", expires=date(2031, 2, 3))
    assert load_config().suppressions == (expected,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('fail_one = "high"', "unknown key 'fail_one'. Did you mean 'fail_on'?"),
        ("zzz = 1", "Choose from: audit_share, baseline"),
        ('fail_on = "hihg"', "fail_on must be one of info, low, medium, high, critical, or off, not 'hihg'"),
        ("fail_on = high", "text goes in quotes"),
        ("fail_on = “high”", "straight quotes"),
        ('baseline = "C:\\Users\\me"', "'single quotes'"),
        ('baseline = "C:\\temp\\runs"', "'single quotes'"),
        ("depth = 1\ndepth = 2", "line 2"),
        ('fail-on = "low"\nfail_on = "high"', "twice"),
        ("depth =\u00a01", "no-break space"),
        ("timeout = 0", "more than 0"),
        ("timeout = nan", "more than 0"),
        ("timeout = true", "more than 0"),
        ("concurrency = 1.5", "whole number, 1 or more"),
        ('ignore_robots = "maybe"', "true or false"),
        ('contact = "a\\r\\nX-Other: b"', "one line of text"),
        ('source_root = "missing"', "is not a folder"),
        ('treat_as_public = ["10.0.0.0/33"]', "hosts or CIDR ranges"),
        ('[origin_alias]\n"ftp://a" = "https://b"', "pairs of origins"),
        ('[severity]\nsize-budget = "off"', "one of info"),
        ('[suppressions]\nrule = "x"', "[[double brackets]]"),
        ('[[suppressions]]\nrule = "x"', "entry 1: a suppression needs a reason"),
        ('[[suppressions]]\nrule = "x"\nreason = " "', "needs a reason"),
        ('[[suppressions]]\nreason = "x"', "would suppress everything"),
        ('[[suppressions]]\nrule = ""\nreason = "x"', "rule must be"),
        ('[[suppressions]]\nrule = "x"\nreason = "x"\nexpire = 2030-01-01', "Did you mean 'expires'?"),
        ('[[suppressions]]\nrule = "x"\nreason = "x"\nexpires = "01/02/2030"', "YYYY-MM-DD"),
        ('[[suppressions]]\nsite = "https://a.example/page"\nreason = "x"', "with no path"),
    ],
)
def test_a_mistake_is_named_with_its_fix(text, message):
    PROJECT.write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=re.escape(message)):
        load_config()


def test_a_missing_file_and_a_bad_flag_are_named():
    with pytest.raises(UsageError, match=r"Cannot read the settings in nowhere\.toml"):
        load_config(Path("nowhere.toml"))
    with pytest.raises(UsageError, match="--max-pages-per-site must be a whole number"):
        load_config(None, max_pages_per_site=0)


def test_only_a_variable_that_is_nearly_a_setting_is_an_error(monkeypatch):
    monkeypatch.setenv("WEBMCP_CRAWL_API_KEY", "x")
    monkeypatch.setenv("WEBMCP_CRAWL_TIMEOUT", "")
    assert load_config() == Config()
    monkeypatch.setenv("WEBMCP_CRAWL_FAILON", "high")
    with pytest.raises(UsageError, match="Did you mean WEBMCP_CRAWL_FAIL_ON"):
        load_config()


def test_lists_in_variables(monkeypatch):
    monkeypatch.setenv("WEBMCP_CRAWL_BROWSER_ARGS", "--lang=de '--list=a, b'")
    monkeypatch.setenv(
        "WEBMCP_CRAWL_ORIGIN_ALIAS", "Preview.example=https://shop.example:443/, localhost:81=b.example"
    )
    config = load_config()
    assert config.browser_args == ("--lang=de", "--list=a, b")
    assert config.origin_alias == {
        "https://preview.example": "https://shop.example",
        "http://localhost:81": "https://b.example",
    }


@pytest.mark.parametrize(
    "text",
    [
        *('browser = "./run.sh"', 'browser-args = ["--lang=de"]', 'proxy = "http://localhost:1"'),
        *("[live]\na = 1", 'treat_as_public = ["10.0.0.0/8"]', 'ca_file = "ca.pem"'),
        'replace_origin = ["https://a.example=https://b.example"]',
    ],
)
def test_a_checkouts_own_file_cannot_choose_what_runs(text):
    PROJECT.write_text(text)
    with pytest.raises(UsageError, match="If you trust this file, pass --config"):
        load_config()
    assert load_config(PROJECT) != Config()


def test_the_manual_marks_exactly_the_keys_that_need_trust():
    marked = set(re.findall(r"^\| `\[?(\w+)\]?`[^|]*†", MANUAL.read_text(encoding="utf-8"), re.MULTILINE))
    assert marked == {field.name for field in dataclasses.fields(Config)} - _SAFE_IN_A_CHECKOUT


def test_the_manual_lists_every_setting_and_its_examples_load():
    manual = MANUAL.read_text(encoding="utf-8")
    assert [
        field.name for field in dataclasses.fields(Config) if not re.search(rf"`\[*{field.name}\]*`", manual)
    ] == []
    for example in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL):
        PROJECT.write_text(example, encoding="utf-8")
        assert load_config() != Config()
