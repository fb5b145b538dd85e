import re

import pytest
from typer.testing import CliRunner

from webmcp_crawl.cli.app import _COMMANDS, _build


@pytest.mark.parametrize("command", [(), *((name,) for name in _COMMANDS)])
def test_help_shows_no_python_types_and_no_doubled_brackets(command):
    shown = (
        CliRunner().invoke(_build(*command or [None]), [*command, "--help"], env={"COLUMNS": "200"}).output
    )
    assert "Usage" in shown
    assert not re.findall(r"<(?:bool|str|list|Path)\b\S*|\[\[[A-Z]\S*", shown)
