"""Crawling on a Dask cluster. Workers capture pages; the client judges and stores them."""

from importlib.util import find_spec

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.spiders.job import Job


def run_on_cluster(job: Job, address: str) -> RunFolder:
    """What `run_crawl` does, on the scheduler at `address`, or with "local" on one started here."""
    if find_spec("distributed") is None:
        raise UsageError("--cluster needs Dask. Install it with: pip install 'webmcp-crawl[cluster]'")
    from webmcp_crawl.cluster.run import run

    return run(job, address)
