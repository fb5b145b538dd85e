"""What a store tells the screen. It takes no lock, so that several shards can ask at once."""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import replace

import orjson

from webmcp_crawl.records.disk import replace_file
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.survey.store import Night, Store, stamp
from webmcp_crawl.text.origins import site_of
from webmcp_crawl.text.visible import visible


@contextlib.contextmanager
def remembering(job: Job, store: Store) -> Iterator[Job]:
    """`job` with the store's cache, and with the sites that had tools on any of its other nights."""
    store.check()
    # A store that cannot be written still says what it knows.
    with contextlib.suppress(OSError):
        store.make_cache()
    own = job.out and job.out.resolve()
    nights = [night for night in store.nights() if night.folder.path.resolve() != own]
    if not nights:
        print(f"{visible(str(store.path))} has no earlier night, so no site is known yet.", file=sys.stderr)
    known: set[str] = set()
    for night in nights:
        known.update(_sites_with_tools(store, night))
    yield replace(job, cache=store.cache, ever_had_tools=known.__contains__)


def _sites_with_tools(store: Store, night: Night) -> list[str]:
    """A night is read once, and its answer is kept in the cache."""
    note, basis = store.cache / f"with-tools-{night.date}.json", stamp(night.folder.pages_file)
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return list(orjson.loads(note.read_bytes())[basis])
    sites = sorted({site_of(page.seed or page.url) for page in night.folder.page_heads() if page.defined})
    with contextlib.suppress(OSError):
        replace_file(note, orjson.dumps({basis: sites}))
    return sites
