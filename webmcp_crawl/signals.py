"""The signals and the stats through which the parts of a crawl hear of each other."""

# The browser has passed its self-check and the run folder is open. Arguments: `folder` and `resumed`.
run_opened = object()
# `run.json` has its final state, and the folder is still locked. Argument: `folder`.
run_ended = object()
# No more pages are to be begun.
shutdown_requested = object()
# The first public site is about to be opened without Chromium's sandbox. Argument: `why`.
sandbox_missing = object()

# URLs that this process has taken on, and those of them that the list does not name.
TAKEN, DISCOVERED = "webmcp/taken", "webmcp/discovered"
# URLs that got their record in this process, and those that had one before a resume.
RECORDED, RECORDED_BEFORE = "webmcp/recorded", "webmcp/recorded_before"
# True once the list and the sitemaps have been read to their end.
LIST_READ = "webmcp/list_read"
