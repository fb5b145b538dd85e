"""One run on a cluster: the client's side, which alone holds the run folder."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from dataclasses import replace

from webmcp_crawl.browser.launch import warn_unsandboxed
from webmcp_crawl.cluster.backlog import Backlog, Batch
from webmcp_crawl.cluster.connection import connect
from webmcp_crawl.cluster.dispatch import PAGES_A_BATCH, SCREENED_PAGES_A_BATCH, Dispatch, say
from webmcp_crawl.cluster.order import Delivery, WorkOrder
from webmcp_crawl.errors import UsageError
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.network.certificates import read_certificates
from webmcp_crawl.network.redaction import redact
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records import codec
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.folder import RunFolder, now
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter, new_run_path
from webmcp_crawl.reports.write import write_reports
from webmcp_crawl.rules.registry import rules_version
from webmcp_crawl.rules.text.judge import judge_name
from webmcp_crawl.screen.memory import ScreenMemory
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.targets.exclusions import Exclusions
from webmcp_crawl.targets.shards import in_shard
from webmcp_crawl.text.origins import site_of

# A batch is tried twice as it is. Then each of its sites is tried alone, so that one cannot sink the rest.
_TRIES = 3
_POLL_SECONDS = 0.25
_PROGRESS_SECONDS = 30
_SECONDS_TO_RECALL = 30


def run(job: Job, address: str) -> RunFolder:
    if job.config.source_root and address != "local":
        raise UsageError("Workers have no checkout. Leave out --source-root, or scan without --cluster.")
    crawl = ClusterCrawl(job)
    earlier = RunFolder(job.out).run() if job.out and job.resume else None
    started = Run(
        started_at=now(),
        rules_version=rules_version(),
        judge=judge_name(),
        # Until a worker names its own: a resume may have nothing left to hand out.
        browser_version=earlier.browser_version if earlier else None,
        unsandboxed=earlier.unsandboxed if earlier else None,
        list_hash=job.list_hash,
        shard=job.shard,
        reach_flags=job.reach_flags,
        audit_share=job.audit_share,
    )
    with (
        connect(address) as client,
        contextlib.closing(crawl),
        RunWriter(job.out or new_run_path(), started, resume=job.resume) as writer,
    ):
        crawl.open(writer)
        try:
            with _on_signal(crawl.interrupted):
                most = SCREENED_PAGES_A_BATCH if job.config.screen else PAGES_A_BATCH
                crawl.drive(Dispatch(client, crawl.backlog, crawl.order, most))
        except UsageError:
            crawl.abandon()
            raise
        except (OSError, RuntimeError) as error:
            crawl.abandon()
            raise UsageError(
                f"The run on {address} broke off ({error}). The pages that were collected are saved; "
                "check the scheduler and this disk, then go on with --resume."
            ) from None
        crawl.finish()
        return writer.folder


class ClusterCrawl:
    _writer: RunWriter

    def __init__(self, job: Job) -> None:
        self._job, self._judge = job, Judge(job.config)
        self._files = _read_files(job)
        self._deadline = None if job.time_budget is None else time.monotonic() + job.time_budget
        self._recorded = 0
        self._whole = self._warned = False
        self.backlog = Backlog(follows_links=job.config.depth > 0)
        self.interrupted = threading.Event()
        self._memory = ScreenMemory(job.cache) if job.cache and job.config.screen else None

    def close(self) -> None:
        self.backlog.close()
        if self._memory:
            self._memory.close()

    def open(self, writer: RunWriter) -> None:
        self._writer = writer
        if writer.resumed:
            writer.rejudge(self._findings)
            for page in writer.folder.pages():
                self.backlog.record(page)
        self.backlog.add(target for target in self._job.targets if in_shard(target.url, self._job.shard))

    def drive(self, dispatch: Dispatch) -> None:
        said = began = time.monotonic()
        while (dispatch.busy or (dispatch.has_work and not self._stopping())) and not self._overdue():
            self._receive(dispatch)
            if not self._stopping() and dispatch.has_work:
                dispatch.hand_out()
            if time.monotonic() - said > _PROGRESS_SECONDS:
                said = time.monotonic()
                rate = self._recorded / (said - began)
                say(f"{self._recorded:,} pages collected, {rate:.1f} a second; {self.backlog.left():,} left")
            self.interrupted.wait(_POLL_SECONDS)
        if dispatch.busy:
            say("Stopping. The workers' finished pages are being collected.")
            dispatch.recall()
            until = time.monotonic() + _SECONDS_TO_RECALL
            while dispatch.busy and time.monotonic() < until:
                time.sleep(_POLL_SECONDS)
                self._receive(dispatch)
        self._whole = not dispatch.busy and not dispatch.has_work

    def order(self, batch: Batch) -> WorkOrder:
        # A worker's findings are not used, so it gets nothing that names a file or a rule of the client's.
        config = replace(self._job.config, baseline=None, patterns=(), suppressions=(), severity={}, live={})
        targets = [target for site in batch.sites for target in self.backlog.targets(site)]
        trail = [page for site in batch.sites for page in self.backlog.trail(site)]
        sites = {
            *(site_of(each.url) for each in targets),
            *(site_of(each.seed or each.url) for each in trail),
        }
        return WorkOrder(
            targets=targets,
            trail=trail,
            night=self._job.night,
            known=frozenset(filter(self._job.ever_had_tools, sites)),
            remembered=self._memory.rows(sites) if self._memory else None,
            config=config,
            login=self._job.login,
            files=self._files,
            time_budget=None if self._deadline is None else max(0.001, self._deadline - time.monotonic()),
        )

    def finish(self) -> None:
        early = "out-of-time" if self._stopping() and not self.interrupted.is_set() else "interrupted"
        state = "finished" if self._whole else early
        self._writer.finish(state=state, left=self.backlog.left(), bad_rows=self._job.bad_rows())
        write_reports(self._writer.folder, self._job.config)

    def abandon(self) -> None:
        """A run that never began leaves nothing to stand in the way of the next try."""
        folder = self._writer.folder
        if self._recorded or self._writer.resumed:
            with contextlib.suppress(OSError):
                self.finish()
        else:
            for file in (folder.pages_file, folder.findings_file, folder.run_file):
                file.unlink()

    def _stopping(self) -> bool:
        return self.interrupted.is_set() or (self._deadline is not None and time.monotonic() > self._deadline)

    def _overdue(self) -> bool:
        """Past the time budget, the pages that are open get their own deadline to finish in."""
        grace = self._job.config.timeout + 10
        return self.interrupted.is_set() or (
            self._deadline is not None and time.monotonic() > self._deadline + grace
        )

    def _receive(self, dispatch: Dispatch) -> None:
        for batch, delivery in dispatch.deliveries():
            if delivery.browser_version not in (None, self._writer.run.browser_version):
                self._writer.update(browser_version=delivery.browser_version)
            if delivery.unsandboxed and not self._warned:
                self._warned = True
                warn_unsandboxed(delivery.unsandboxed)
                self._writer.update(unsandboxed=delivery.unsandboxed)
            if self._memory:
                self._memory.add(delivery.remembered)
            # After the last newline is nothing, or half a record of a crawler that was killed.
            for line in delivery.pages.split(b"\n")[:-1]:
                self._store(codec.loads(Page, line))
            for retry in self._retries(batch, delivery):
                dispatch.try_again(retry)

    def _retries(self, batch: Batch, delivery: Delivery) -> Iterator[Batch]:
        sites = tuple(site for site in batch.sites if self.backlog.waiting(site))
        if not sites:
            return
        if self._stopping():
            yield replace(batch, sites=sites)
            return
        fault, failures = delivery.fault or "the crawler ended early", batch.failures + 1
        if failures >= _TRIES:
            reason = f"its batch failed {failures} times on the cluster, the last because {fault}"
            for blank in (blank for site in sites for blank in self.backlog.waiting(site)):
                self._store(self._cleaned(replace(blank, cause="worker", reason=reason, visited_at=now())))
            return
        say(f"A batch is tried again: {fault}")
        for part in [sites] if failures == 1 else [(site,) for site in sites]:
            yield Batch(part, failures)

    def _store(self, page: Page) -> None:
        if not self.backlog.has_record(page.url):
            self._writer.add(page, self._findings(page))
            self.backlog.record(page)
            self._recorded += 1

    def _findings(self, page: Page) -> list[Finding]:
        previous = self._job.previous
        return self._judge.findings(page, previous(page.url) if previous and page.defined else None)

    def _cleaned(self, page: Page) -> Page:
        return normalize_page(redact(page, self._job.login.secrets()))


def _read_files(job: Job) -> dict[str, bytes]:
    """The files that the workers need, checked here so that a mistake is reported once."""
    files = {}
    for setting, check in (("exclude", Exclusions), ("ca_file", read_certificates)):
        if file := getattr(job.config, setting):
            check(file)
            if not file.is_file():
                flag = setting.replace("_", "-")
                raise UsageError(f"With --cluster, --{flag} must name a file, not a pipe. Save {file} first.")
            files[setting] = file.read_bytes()
    return files


@contextlib.contextmanager
def _on_signal(flag: threading.Event) -> Iterator[None]:
    before = {
        number: signal.signal(number, lambda *_: flag.set()) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
