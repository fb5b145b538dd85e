"""Crawling one night into the store."""

import time
from contextlib import nullcontext
from dataclasses import replace

from webmcp_crawl.cluster import run_on_cluster
from webmcp_crawl.errors import UsageError
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.survey.history import History
from webmcp_crawl.survey.priority import KnownFirst
from webmcp_crawl.survey.screening import remembering
from webmcp_crawl.survey.store import Night, Store


def crawl_night(store: Store, night: Night, history: History, job: Job, cluster: str | None) -> None:
    """Start the night, or go on with it. The time that it takes to put the list in order is budgeted too."""
    began = time.monotonic()
    history.move_to(night.date)
    job = replace(job, out=night.folder.path, night=night.date, resume=True, previous=history.previous)
    if history.knows_tools_anywhere():
        ordered = KnownFirst(job.targets, history)
        job = replace(job, targets=ordered, count=ordered.count)
    with remembering(job, store) if job.config.screen else nullcontext(job) as job:
        if job.time_budget is not None:
            job = replace(job, time_budget=max(0, job.time_budget - (time.monotonic() - began)))
        _crawl(job, cluster)


def _crawl(job: Job, cluster: str | None) -> None:
    if cluster:
        run_on_cluster(job, cluster)
        return
    # Imported here: the browser driver takes most of a second, which --rejudge should not.
    from webmcp_crawl.runner import run_crawl

    run_crawl(job)


def check_same_input(night: Night, job: Job) -> None:
    if not night.folder.pages_file.exists():
        return
    run = night.folder.run()
    if run is None or (run.list_hash, run.shard) != (job.list_hash, job.shard):
        what = "list" if run is None or run.list_hash != job.list_hash else "--shard"
        raise UsageError(
            f"The night of {night.date} was started with a different {what}. Go on with the same one, "
            f"choose another --date, or delete {night.folder.path} to start it again."
        )
