"""How the two workers of `make test` share the two pages that may be open at once.

A test file opens one page at a time, beside another such file, unless it is listed here.
"""

import contextlib
import fcntl
import os
from functools import cache

import pytest

# These are about pages side by side, or depend on timing. They run beside those that need no browser.
TWO_PAGES = """
    capture/test_waiting crawl/test_hostile crawl/test_scrapy_project crawl/test_statuses
    live/test_attached live/test_bridge live/test_logins survey/test_cluster survey/test_nights
    survey/test_screening
""".split()  # noqa: SIM905
NO_BROWSER = """
    config/* detection/* provision/* records/* targets/* cli/test_help code/test_definitions
    code/test_handlers code/test_hostile_code code/test_locate formats/test_other_judge gate/test_judge
    listings/test_commands listings/test_inputs listings/test_source_tree reports/test_driving
    reports/test_sarif reports/test_summary rules/test_engine survey/test_audit survey/test_data
    survey/test_diff survey/test_exactly_once survey/test_history survey/test_merge survey/test_screened
    survey/test_site_history survey/test_statistics
""".split()  # noqa: SIM905
_PAGES = "WEBMCP_CRAWL_CONCURRENCY"
_LOCKS = (fcntl.LOCK_UN, fcntl.LOCK_SH, fcntl.LOCK_EX)


def pages_at_once():
    """For the `--concurrency` of the test that is running."""
    return os.environ.get(_PAGES, "1")


def group_of(file):
    """A worker takes a whole group, and the largest go first."""
    return ("no-browser", f"{file.parent.name}-{file.stem}", "two-pages")[_pages_of(file)]


@contextlib.contextmanager
def turn(file, lock):
    """The lock stays as it is until the next file, so that nothing comes between two that need both pages."""
    pages = _pages_of(file)
    fcntl.flock(lock, _LOCKS[pages])
    with pytest.MonkeyPatch.context() as patch:
        if pages:
            patch.setenv(_PAGES, str(pages))
        else:
            patch.setenv("WEBMCP_CRAWL_BROWSER", "no-browser-in-this-lane")
        yield


@cache
def _pages_of(file):
    def among(patterns):
        return any(file.match(f"tests/{pattern}.py") for pattern in patterns)

    return 0 if among(NO_BROWSER) else 2 if among(TWO_PAGES) else 1
