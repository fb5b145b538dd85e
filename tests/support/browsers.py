"""Both Chromium builds. They place cross-site frames differently, so browser behaviour is tested in each."""

import re
import subprocess

import pytest

from webmcp_crawl.browser.find import find_builds

BUILDS = ("shell", "full")


def executable(build):
    """The path of one of `BUILDS`. A test fails without it; it is never skipped."""
    return find_builds().get(build) or pytest.fail(
        f"No {build} Chromium build is installed; run `make test`."
    )


def needs_origin_isolation(build):
    """Before 158, Chromium refuses WebMCP to a document that has turned origin isolation off."""
    version = subprocess.check_output([executable(build), "--version"], text=True, timeout=30)
    return int(re.search(r"(\d+)\.", version)[1]) < 158
