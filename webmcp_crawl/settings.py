"""Scrapy's settings. `extensions/addon.py` adds those that follow from flags and `webmcp-crawl.toml`."""

BOT_NAME = "webmcp-crawl"
SPIDER_MODULES = ["webmcp_crawl.spiders"]
COMMANDS_MODULE = "webmcp_crawl.cli.scrapy_commands"
ADDONS = {"webmcp_crawl.extensions.addon.JobSettings": 0}

ITEM_PIPELINES = {
    "webmcp_crawl.pipelines.normalize.NormalizeStage": 100,
    "webmcp_crawl.pipelines.locate.LocateStage": 200,
    "webmcp_crawl.pipelines.lint.LintStage": 300,
    "webmcp_crawl.pipelines.jsonl.JsonlStage": 400,
}
EXTENSIONS = {
    "webmcp_crawl.extensions.time_budget.TimeBudget": 100,
    "webmcp_crawl.extensions.progress.ProgressBar": 200,
    "webmcp_crawl.extensions.recorder.RunRecorder": 300,
    "webmcp_crawl.extensions.reports.ReportWriter": 400,
    "scrapy.extensions.logstats.LogStats": None,
    "scrapy.extensions.memusage.MemoryUsage": None,
}

DOWNLOAD_HANDLERS = {
    "http": "webmcp_crawl.browser.handler.RenderingHandler",
    "https": "webmcp_crawl.browser.handler.RenderingHandler",
    # No sitemap, redirect or source map may name a local file.
    **dict.fromkeys(("file", "data", "ftp", "s3")),
}
PLAYWRIGHT_BROWSER_PROVIDER = "webmcp_crawl.browser.provider.ChromiumProvider"
DOWNLOADER_MIDDLEWARES = {
    # This obeys robots.txt in place of Scrapy's own middleware.
    "webmcp_crawl.middlewares.politeness.PolitenessMiddleware": 100,
    "webmcp_crawl.middlewares.credentials.CredentialsMiddleware": 250,
    "webmcp_crawl.middlewares.fallback.FallbackMiddleware": 540,
    "webmcp_crawl.middlewares.retry.RetryMiddleware": 550,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
}
ROBOTSTXT_OBEY = False
HTTPPROXY_ENABLED = False
COOKIES_ENABLED = False
REFERER_ENABLED = False
DOWNLOAD_MAXSIZE = 64 * 1024 * 1024
DOWNLOAD_WARNSIZE = 0
REDIRECT_MAX_TIMES = 5
RETRY_HTTP_CODES = [500, 502, 504]
# Scrapy would drop an error page, or a long URL, without a record.
HTTPERROR_ALLOW_ALL = True
URLLENGTH_LIMIT = 0

# One page of a site at a time, in the order of the list.
CONCURRENT_REQUESTS_PER_DOMAIN = 1
DOWNLOAD_DELAY_JITTER = 0
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"

# Both listen on loopback, which the pages of a local scan can reach.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

# At DEBUG, Scrapy prints each URL before its secrets are masked.
LOG_LEVEL = "WARNING"
