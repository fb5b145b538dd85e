"""A Scrapy user's own pipelines and downloader middleware."""

import json
from pathlib import Path

from scrapy.exceptions import DropItem, IgnoreRequest


class Middleware:
    def process_request(self, request):
        if request.url.endswith("/ignored"):
            raise IgnoreRequest("not wanted")
        request.headers["X-Team"] = "blue"

    def process_response(self, request, response):
        with Path("responses.jsonl").open("a") as file:
            served_by = response.headers.get("X-Served-By", b"").decode()
            print(json.dumps([response.url, response.status, served_by]), file=file)
        return response


class Early:
    """Runs before the record is stored."""

    def process_item(self, item):
        if item.page.url.endswith("/raises"):
            raise RuntimeError("out of order")
        if item.page.url.endswith("/dropped"):
            raise DropItem("not wanted")
        return item


class Late:
    def process_item(self, item):
        if item.page.url.endswith("/raises-late"):
            raise RuntimeError("out of order")
        with Path("rules.jsonl").open("a") as file:
            print(json.dumps([item.page.url, [finding.rule for finding in item.findings]]), file=file)
        return item
