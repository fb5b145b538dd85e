"""The item that passes through every stage of the pipeline."""

from dataclasses import dataclass, field

from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.page import Page
from webmcp_crawl.text.origins import origin_of


@dataclass(eq=False, repr=False)
class PageItem:
    """One URL's record. Until the normalize stage has run, `page` still holds any secrets that it showed."""

    page: Page
    # The origin of the user's own URL that led here. Files for this page are fetched with its reach.
    listed: str
    # The lint stage fills this in.
    findings: list[Finding] = field(default_factory=list)

    def __repr__(self) -> str:
        # Scrapy logs an item whose stage raised, and that may be before its secrets are masked.
        return f"<PageItem of {origin_of(self.page.url)}>"
