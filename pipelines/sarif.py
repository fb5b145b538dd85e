"""Ends the run: SARIF, the summary and the other reports, all derived from the JSONL."""

from webmcp_crawl.errors import UsageError
from webmcp_crawl.reports.write import write_reports

from .item import JudgedPage, Stage


class SarifStage(Stage):
    def process_item(self, item: JudgedPage) -> JudgedPage:
        return item

    def close_spider(self) -> None:
        spider = self.spider
        if spider.writer is None:
            return
        left = spider.taken - spider.recorded if spider.list_read else None
        state = "finished" if left == 0 else spider.stopping or "interrupted"
        with spider.writer as writer:
            try:
                writer.finish(state=state, left=left, bad_rows=spider.job.bad_rows())
                write_reports(writer.folder, spider.job.config)
            except OSError as error:
                spider.stop(
                    "interrupted", UsageError(f"Cannot write to {writer.folder.path}: {error.strerror}.")
                )
            except UsageError as error:
                spider.stop("interrupted", error)
