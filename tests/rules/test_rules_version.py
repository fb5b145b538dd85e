from pathlib import Path

import pytest

from webmcp_crawl.rules.registry import rules_version


@pytest.mark.parametrize(
    ("changed", "noticed"),
    [
        ("text/disguise.py", True),
        ("text/encodings.py", True),
        ("text/masking.py", True),
        ("text/secrets.py", True),
        ("normalize.py", True),
        ("rules/text/weights.json", True),
        ("records/writer.py", False),
    ],
)
def test_the_version_follows_what_decides_a_finding(monkeypatch, changed, noticed):
    before, read = rules_version(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda file: read(file) + b"#" * file.match(changed))
    assert (rules_version.__wrapped__() != before) is noticed
