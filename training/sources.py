"""What both models are trained on, and the arguments that name it."""

import argparse
from collections.abc import Collection
from pathlib import Path

from training.corpus import Example, read_corpora, read_written
from training.prose import library_prose, wheel_prose
from webmcp_crawl.errors import UsageError

EXAMPLES = Path(__file__).with_name("examples")
CREDIT = [
    "Trained on tools of toolsdk-ai/toolsdk-mcp-registry (MIT, (c) 2025 Kelly Peilin Chan);",
    "on poisoned tools of MCPTox (the MCPTox contributors, Wang et al., arXiv 2508.14925,",
    "zhiqiangwang4/MCPTox-Benchmark, https://creativecommons.org/licenses/by/4.0/), cut to name and",
    "description, by way of ksek87/fuzzd; on docstrings of Python's standard library (PSF licence);",
    "on API descriptions in google-api-python-client (Apache-2.0, Google LLC); on interface texts, and their",
    "translators' work, in Django, django CMS, django-helpdesk, Oscar and Wagtail (BSD), django-allauth and",
    "Indico (MIT);",
    "on tools of the MIT and Apache-2.0 WebMCP repositories that docs/training.md lists;",
    "and on the model-written, model-labelled training/examples/.",
]


def arguments(description: str | None, out: Path) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", nargs="+", type=Path, help="labelled tools in JSON Lines")
    parser.add_argument("--wheels", type=Path, default=Path("wheels"), help="the packages of prose.txt")
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=sorted(folder.name for folder in EXAMPLES.iterdir()),
        help="leave out this style of written examples, to measure on it",
    )
    parser.add_argument("--out", type=Path, default=out, help="default: the package's own file")
    return parser


def load(corpora: list[Path], wheels: Path, without: Collection[str] = ()) -> list[Example]:
    examples = [example for example in read_corpora(corpora) if not example.held_out]
    if all(example.poisoned for example in examples):
        raise UsageError("Training needs real benign tools. Name a corpus that has some.")
    # Sorted, so that the order of the arguments does not matter.
    examples.sort(key=lambda example: (example.source, example.group))
    for path in sorted(EXAMPLES.glob("*/*.txt")):
        if path.parent.name not in without:
            examples += read_written(path)
    return [*examples, *library_prose(), *wheel_prose(wheels)]
