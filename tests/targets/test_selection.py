"""Shards, exclusions and de-duplication: which URLs of a list are taken on."""

import pytest

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.run import Shard
from webmcp_crawl.targets.exclusions import Exclusions
from webmcp_crawl.targets.seen import Seen
from webmcp_crawl.targets.shards import in_shard, parse_shard


def shard_of(url, count=7):
    (index,) = [index for index in range(1, count + 1) if in_shard(url, Shard(index=index, count=count))]
    return index


def test_shards_divide_sites_evenly():
    indexes = [shard_of(f"https://site{number}.example/") for number in range(700)]
    assert all(70 < indexes.count(index) < 130 for index in range(1, 8))


@pytest.mark.parametrize("site", ["a.com", "b.co.uk", "c.github.io", "github.io", "d.localhost"])
def test_a_site_stays_in_one_shard(site):
    urls = [f"https://{site}/", f"https://www.{site}/", f"http://{site}:8080/page"]
    assert len({shard_of(url, 101) for url in urls}) == 1


def test_shards_are_the_same_in_every_release():
    assert [shard_of(f"https://{name}.com/") for name in "abcdef"] == [6, 3, 5, 6, 4, 1]


@pytest.mark.parametrize("text", ["0/4", "5/4", "1/0", "2", "a/b", "-1/2", "1/2/3", ""])
def test_a_bad_shard_is_refused(text):
    with pytest.raises(UsageError, match="I/N"):
        parse_shard(text)
    assert parse_shard("4/4") == Shard(index=4, count=4)


def test_exclusions_cover_what_their_owners_meant(tmp_path):
    file = tmp_path / "out.txt"
    file.write_text("# asked\nwww.a.example\n*.b.example\nBücher.example\nhost.example/ann\n127.0.0.1:81\n")
    exclusions = Exclusions(file)
    covered = [
        *(
            "http://a.example:8080/x",
            "https://shop.a.example/",
            "https://b.example./",
            "https://x.y.B.example/?q=a b",
        ),
        *("https://xn--bcher-kva.example/", "https://host.example/ann", "https://host.example/ann/x"),
        *("http://127.0.0.1:81/", "https://a.example/" + "x" * 9000),
    ]
    others = [
        "https://nota.example/",
        "https://a.example.org/",
        "https://host.example/anna",
        "http://127.0.0.1/",
        "x:",
    ]
    assert [url for url in covered + others if exclusions.covers(url)] == covered


def test_an_unreadable_opt_out_stops_the_run_but_an_empty_list_does_not(tmp_path):
    file = tmp_path / "out.txt"
    file.write_text("# nobody yet\n")
    assert not Exclusions(file).covers("https://a.example/")
    file.write_text("a.example\nthe b shop\n")
    with pytest.raises(UsageError, match="line 2: cannot exclude"):
        Exclusions(file)


def test_seen_is_exact_past_what_it_holds_in_memory():
    keys = [f"https://site{number}.example/" + "x" * 400 for number in range(10_000)] + [
        "\ud800",
        "a\0b",
        "a",
    ]
    with Seen() as seen:
        assert all(seen.add(key) for key in keys)
        assert not any(seen.add(key) for key in keys)
        assert (len(seen), "a" in seen, "A" in seen) == (len(keys), True, False)
