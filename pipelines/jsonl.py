"""Writes each page and its findings as they come."""

from webmcp_crawl.errors import UsageError

from .item import JudgedPage, Stage


class JsonlStage(Stage):
    def process_item(self, item: JudgedPage) -> JudgedPage:
        writer = self.spider.writer
        try:
            writer.add(item.page, item.findings)
            self.spider.recorded += 1
        except OSError as error:
            advice = "The pages so far are saved; make room, then go on with --resume."
            self.spider.stop(
                "interrupted", UsageError(f"Cannot write to {writer.folder.path}: {error.strerror}. {advice}")
            )
        return item
