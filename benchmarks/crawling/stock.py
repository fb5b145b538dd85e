"""Stock scrapy-playwright: load, wait 1.5 s, and call `getTools` in each frame.

Each page gets a context of its own, as with the other two crawlers: sites must not share cookies.
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response

WAIT = 1.5
# A frame that is not allowed tools rejects the call.
LIST_TOOLS = "async () => (await document.modelContext.getTools().catch(() => [])).map((tool) => tool.name)"


def main(listed: str, out: str, at_once: str, executable: str, *switches: str) -> None:
    class Stock(Spider):
        name = "stock"

        async def start(self) -> AsyncIterator[Request]:
            for url in Path(listed).read_text().split():
                meta = {"playwright": True, "playwright_include_page": True, "playwright_context": url}
                yield Request(url, self.inspect, meta=meta)

        async def inspect(self, response: Response) -> None:
            page: Any = response.meta["playwright_page"]
            await asyncio.sleep(WAIT)
            names = [name for frame in page.frames for name in await frame.evaluate(LIST_TOOLS)]
            await page.context.close()
            with Path(out).open("a") as records:
                print(
                    json.dumps({"url": response.url, "tools": [{"name": name} for name in names]}),
                    file=records,
                )

    handler = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
    settings = {
        "DOWNLOAD_HANDLERS": {"http": handler},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": executable, "args": list(switches)},
        "PLAYWRIGHT_MAX_CONTEXTS": int(at_once),
        "CONCURRENT_REQUESTS": int(at_once),
        "LOG_LEVEL": "CRITICAL",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
    process = AsyncCrawlerProcess(settings)
    process.crawl(Stock)
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
