"""Running every case, each time on a fresh page."""

import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace

from playwright.async_api import Error as BrowserError

from webmcp_crawl.capture.sessions import ProtocolError
from webmcp_crawl.drive.tab import Unreachable, complaint
from webmcp_crawl.live.evals.cases import Case
from webmcp_crawl.live.evals.evidence import Evidence
from webmcp_crawl.live.evals.model import Model, ModelError
from webmcp_crawl.live.evals.results import Attempt, CaseResult
from webmcp_crawl.live.evals.running import Trial
from webmcp_crawl.live.session import LiveSession
from webmcp_crawl.records.page import Page
from webmcp_crawl.targets.target import Target


@dataclass(frozen=True, slots=True, kw_only=True)
class Suite:
    cases: Sequence[Case]
    target: Target
    model: Model | None
    runs: int
    max_steps: int
    pass_rate: float
    like_chrome: bool
    evidence: Evidence

    async def results(self, session: LiveSession) -> AsyncIterator[CaseResult]:
        for case in self.cases:
            started = time.monotonic()
            attempts = tuple([await self._attempt(session, case) for _ in range(self.runs)])
            yield CaseResult(case.name, attempts, time.monotonic() - started, self.pass_rate)

    async def _attempt(self, session: LiveSession, case: Case) -> Attempt:
        if self.model is None and all(call.optional for call in case.expected.calls()):
            return Attempt("skipped", "it requires no call, which only a model can get wrong")
        try:
            attempt = await self._try(session, case)
        except (Unreachable, ModelError, BrowserError, ProtocolError) as error:
            attempt = Attempt("error", complaint(error))
        return replace(attempt, detail=session.redactor.text(attempt.detail))

    async def _try(self, session: LiveSession, case: Case) -> Attempt:
        await session.start_afresh()
        tab = await session.new_tab()
        try:
            await session.visit(tab, self.target)
        except Unreachable as error:
            self.evidence.add(Page(url=self.target.url, status="failed", cause="network", reason=str(error)))
            raise
        trial = Trial(tab, session.setup.config.timeout, self.like_chrome)
        try:
            page = session.with_status(tab, (await tab.review()).page)
            if page.cause in ("journey", "login", "http"):
                raise Unreachable(f"{self.target.url}: {page.reason}")
            return await (
                trial.converse(case, self.model, self.max_steps) if self.model else trial.replay(case)
            )
        finally:
            page = session.with_status(tab, (await tab.review()).page)
            self.evidence.add(replace(page, calls=tuple(trial.calls)))
