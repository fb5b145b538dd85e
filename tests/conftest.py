"""Fixtures that every part of the suite shares."""

import os

import pytest
from hypothesis import settings

from tests.support.web import Web

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# The slower of the files that open no browser. They run beside the rest, which mostly wait.
NO_BROWSER = """
    detection/* provision/* records/* code/test_definitions code/test_handlers code/test_hostile_code
    formats/test_other_judge gate/test_judge listings/test_commands listings/test_inputs reports/test_sarif
    reports/test_summary reports/test_driving rules/test_engine survey/test_audit survey/test_diff
    survey/test_history survey/test_merge survey/test_screened survey/test_site_history survey/test_statistics
    targets/test_selection targets/test_sites_command cli/test_help
""".split()  # noqa: SIM905


@pytest.fixture(autouse=True, scope="session")
def _no_settings_from_this_machine(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("WEBMCP_CRAWL_") and name != "WEBMCP_CRAWL_BROWSER":
                patch.delenv(name)
        # Hundreds of tests start the command, which would compile the package anew each time.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        # The tests of waiting give --wait themselves.
        patch.setenv("WEBMCP_CRAWL_WAIT", "0.3")
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("user-config")))
        yield


@pytest.fixture(scope="session")
def web():
    """A loopback server for `tests/sites/`."""
    with Web() as server:
        yield server


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two lanes for `make test`. All tests with a browser share one, so that two pages are open at most."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("no-browser" if _needs_no_browser(item.path) else "browser"))


@pytest.fixture(autouse=True, scope="module")
def _no_browser_in_that_lane(request):
    with pytest.MonkeyPatch.context() as patch:
        if _needs_no_browser(request.path):
            patch.setenv("WEBMCP_CRAWL_BROWSER", "no-browser-in-this-lane")
        yield


def _needs_no_browser(file):
    return any(file.match(f"tests/{pattern}.py") for pattern in NO_BROWSER)
