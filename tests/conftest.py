"""Fixtures that every part of the suite shares."""

import os

import pytest
from hypothesis import settings

from tests.support import lanes
from tests.support.web import Web

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _no_settings_from_this_machine(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("WEBMCP_CRAWL_") and name != "WEBMCP_CRAWL_BROWSER":
                patch.delenv(name)
        # Hundreds of tests start the command, which would compile the package anew each time.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        # The same goes for Playwright's driver.
        patch.setenv("NODE_COMPILE_CACHE", str(tmp_path_factory.mktemp("node")))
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
    for item in items:
        item.add_marker(pytest.mark.xdist_group(lanes.group_of(item.path)))


@pytest.fixture(scope="session")
def _turns(tmp_path_factory):
    with (tmp_path_factory.getbasetemp().parent / "pages.lock").open("w") as file:
        yield file


@pytest.fixture(autouse=True, scope="module")
def _two_pages_at_most(request, _turns):
    with lanes.turn(request.path, _turns):
        yield
