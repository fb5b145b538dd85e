"""Ordinary prose, which shows the scorer how often its words mean no harm.

It is the docstrings of Python's own library, so the weights depend a little on the version of Python, and the
API references and translated interface texts in the wheels that `prose.txt` lists.
"""

import ast
import gettext
import json
import random
import re
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from training.corpus import Example
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.tool import Tool

# Those that speak of sending, secrets, users, files and commands.
MODULES = """
    argparse.py asyncio/*.py configparser.py email/*.py ftplib.py getpass.py http/*.py imaplib.py logging/*.py
    mailbox.py netrc.py os.py pdb.py poplib.py secrets.py shutil.py site.py smtplib.py socket.py
    socketserver.py ssl.py subprocess.py tempfile.py threading.py
    urllib/*.py venv/*.py warnings.py wsgiref/*.py xmlrpc/*.py
"""
_LONGEST = 1000
# Of methods, and again of parameters and fields. A few APIs have thousands.
_PER_API = 12
# Those that the scorer knows.
LANGUAGES = ("en", "zh", "ja", "ko", "es", "pt", "fr", "de", "ru")
# For each package. In a language that the scorer does not know, some words still look like ones that it does.
_PER_LANGUAGE = {
    **dict.fromkeys(LANGUAGES, 1000),
    **dict.fromkeys(("bg", "ca", "cs", "da", "id", "it", "nb", "nl", "pl", "ro", "sv", "uk"), 120),
}
_API_DOCUMENT = re.compile(r"/discovery_cache/documents/(\w+)\..+\.json$")
_CATALOG = re.compile(r"/([a-z]{2})(?:_\w+)?/LC_MESSAGES/.+\.mo$")


def _example(text: str, group: str, language: str = "en") -> Example:
    tool = Tool(name="example", description=text)
    return Example(tool, False, "prose", group, held_out=False, foreign=language != "en")


def _sample(texts: set[str], most: int, seed: str) -> list[str]:
    return random.Random(seed).sample(sorted(texts), min(most, len(texts)))


def library_prose() -> Iterator[Example]:
    library = Path(sysconfig.get_path("stdlib"))
    for file in (file for pattern in MODULES.split() for file in sorted(library.glob(pattern))):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) and (
                text := ast.get_docstring(node)
            ):
                yield _example(text[:_LONGEST], file.relative_to(library).as_posix())


def wheel_prose(folder: Path) -> Iterator[Example]:
    how = f"Run: pip download --no-deps --only-binary :all: -r training/prose.txt -d {folder}"
    if not (wheels := sorted(folder.glob("*.whl"))):
        raise UsageError(f"There is no wheel in {folder}. {how}")
    for path in wheels:
        try:
            with ZipFile(path) as wheel:
                yield from _api_references(wheel)
                for language, texts in sorted(interface_texts(wheel).items()):
                    for text in _sample(texts, _PER_LANGUAGE.get(language, 0), language):
                        yield _example(text, path.name.partition("-")[0], language)
        except (OSError, BadZipFile) as error:
            raise UsageError(f"Cannot read {path}: {error}. Delete it. {how}") from None


def interface_texts(wheel: ZipFile) -> dict[str, set[str]]:
    """By language, the messages that are about as long as a description."""
    found: dict[str, set[str]] = defaultdict(set)
    for name in wheel.namelist():
        if language := _CATALOG.search(name):
            try:
                catalog = vars(gettext.GNUTranslations(BytesIO(wheel.read(name))))["_catalog"]
            except ValueError:  # One that nobody has begun to translate may still have a template's header.
                continue
            for key, translated in catalog.items():
                # A plural has a tuple for its key, and a message may have its context in front.
                english = key.rpartition("\x04")[2] if isinstance(key, str) else ""
                if 35 < len(english) < 400 and "<" not in english:
                    found["en"].add(english)
                    found[language[1]].update({translated} - {english})
    return found


def _api_references(wheel: ZipFile) -> Iterator[Example]:
    """A sample of what each API says of its methods and parameters, which is much as tools do."""
    taken: set[str] = set()
    latest = {of[1]: name for name in sorted(wheel.namelist()) if (of := _API_DOCUMENT.search(name))}
    for api, name in latest.items():
        described = list(_descriptions(json.loads(wheel.read(name))))
        for of_method in (True, False):
            texts = {text for kind, text in described if kind is of_method and 40 < len(text) < 600}
            yield from (_example(text, api) for text in _sample(texts - taken, _PER_API, api))
            taken |= texts


def _descriptions(part: object) -> Iterator[tuple[bool, str]]:
    if isinstance(part, dict):
        if isinstance(text := part.get("description"), str):
            yield "httpMethod" in part, text
        for member in part.values():
            yield from _descriptions(member)
