"""Makes a page safe to store: one spelling for everything, and no secrets."""

from functools import cached_property

from webmcp_crawl.network.redaction import redact
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records.page import Page

from .item import Stage, off_the_loop


class NormalizeStage(Stage):
    @cached_property
    def _login_secrets(self) -> list[str]:
        return list(self.spider.job.login.secrets())

    async def process_item(self, page: Page) -> Page:
        return await off_the_loop(self._normalize, page)

    def _normalize(self, page: Page) -> Page:
        return normalize_page(redact(page, self._login_secrets))
