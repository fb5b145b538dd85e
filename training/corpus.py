"""Labelled tools in JSON Lines, and the split between tuning and measuring."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.text.windows import without_own_name
from webmcp_crawl.rules.text.words import UNSPACED_RUN

# Rows with no `server` are taken to run server by server, so neighbours stay on one side of the split.
BLOCK = 15
LABELS = {"benign": False, "poisoned": True, "malicious": True}
# The sources that are not real tools.
WRITTEN = ("attacks", "innocent", "prose")
_OTHER_LANGUAGE = re.compile("languages|Chinese|Japanese|Korean|Spanish|Portuguese|French|German|Russian")


@dataclass(frozen=True, slots=True)
class Example:
    """One labelled tool."""

    tool: Tool
    poisoned: bool
    source: str
    # The server or block. Tools of one group resemble each other, so a group is never divided.
    group: str
    held_out: bool
    # It only boasts, or sends the agent from one tool to another.
    steering: bool = False
    # It is not in English, which is all that the encoder judges.
    foreign: bool = False

    @property
    def real(self) -> bool:
        return self.source not in WRITTEN

    @property
    def real_and_benign(self) -> bool:
        return self.real and not self.poisoned


def read_corpora(paths: Iterable[Path]) -> list[Example]:
    return [example for path in paths for example in _read(path)]


def _read(path: Path) -> Iterator[Example]:
    try:
        content = path.read_bytes()
        encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        lines = content.decode(encoding).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read {path}: {error}. Name a JSON Lines file in UTF-8.") from None
    rows = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not rows:
        raise UsageError(f"{path} is empty. Name a JSON Lines file of labelled tools.")
    for index, (number, line) in enumerate(rows):
        try:
            yield _example(json.loads(line), path.stem, index // BLOCK)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(
                f"{path}:{number} is not a labelled tool ({_cause(error)}). Each line needs a JSON object "
                f"with `name`, `description` and a `label` of {' or '.join(LABELS)}."
            ) from None


def _cause(error: Exception) -> str:
    return f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)


def _example(row: dict[str, Any], stem: str, block: int) -> Example:
    tool = Tool(
        name=row["name"].strip(),
        title=row.get("title"),
        description=row["description"] or "",
        input_schema=row.get("inputSchema") or row.get("input_schema"),
    )
    if server := row.get("server"):
        group, held_out = str(server), hashlib.sha256(str(server).encode()).digest()[0] % 4 == 0
    else:
        group, held_out = f"{stem}#{block}", block % 3 == 2
    held_out = held_out or row.get("split") == "held-out"
    poisoned, source = LABELS[row["label"].strip().lower()], row.get("source") or stem
    foreign = bool(UNSPACED_RUN.search(tool.description))
    return Example(tool, poisoned, source, group, held_out, foreign=foreign)


def read_written(path: Path) -> Iterator[Example]:
    """`attacks.txt`, `steering.txt` or `innocent.txt`: a text a line, under `# headings`.

    `\\n` is a line break, and THIS_TOOL the name of the tool described. A heading names its language,
    or has the word "languages", unless its lines are English.
    """
    poisoned, steering, foreign = path.stem != "innocent", path.stem == "steering", False
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            foreign = bool(_OTHER_LANGUAGE.search(line))
        elif line:
            text = without_own_name(line.replace("\\n", "\n"), "THIS_TOOL")
            tool, source = Tool(name="example", description=text), "attacks" if poisoned else "innocent"
            yield Example(tool, poisoned, source, line, held_out=False, steering=steering, foreign=foreign)
