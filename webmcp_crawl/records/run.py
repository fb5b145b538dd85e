"""How a run was made."""

from dataclasses import dataclass
from typing import Literal

from webmcp_crawl.records.version import FORMAT, VERSION

TextJudge = Literal["encoder", "built-in"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Shard:
    """The `index`-th of `count` parts of a list, from 1."""

    index: int
    count: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """The contents of `run.json`: written when a run starts, and again when it ends."""

    format: int = FORMAT
    command: Literal["scan", "lint", "merge", "watch", "eval"] = "scan"
    product_version: str = VERSION
    rules_version: str | None = None
    # What judged the tools' text. Runs of the first release lack it, and had the built-in scorer.
    judge: TextJudge | None = None
    browser_version: str | None = None
    # Why Chromium's sandbox was off, if it was off while a public site was scanned.
    unsandboxed: str | None = None
    # Of the whole input, before any shard is taken.
    list_hash: str | None = None
    shard: Shard | None = None
    # With --screen: the share of screened sites that was opened all the same.
    audit_share: float | None = None
    # The flags given that help a scan to reach tools, such as --explore. No summary suggests them again.
    reach_flags: tuple[str, ...] = ()
    started_at: str
    finished_at: str | None = None
    # `running` is also what a killed run is left at. Every state but `finished` has URLs with no record.
    state: Literal["running", "finished", "interrupted", "out-of-time"] = "running"
    # How many listed URLs have no record, where that was counted.
    left: int | None = None
    # Rows of the list that gave no URL.
    bad_rows: int = 0
    # The lines of `pages.jsonl` and of `findings.jsonl`, of which no two are alike. They are None until the
    # run ends, and in runs of releases that did not count them.
    page_count: int | None = None
    finding_count: int | None = None
