import pytest

from webmcp_crawl.rules.text.judge import built_in_only, judge_name


@pytest.fixture
def encoder():
    assert judge_name() == "encoder", "The text model is missing. Run: webmcp-crawl setup"


@pytest.fixture(params=["encoder", "built-in"])
def either_judge(request, encoder):
    with built_in_only(request.param == "built-in"):
        yield request.param
