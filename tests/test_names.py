"""A class's name finds one class, so that a search or a traceback is never ambiguous."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for file in (*ROOT.glob("webmcp_crawl/**/*.py"), *ROOT.glob("pipelines/*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(file.relative_to(ROOT).as_posix())
    assert "Finding" in homes
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
