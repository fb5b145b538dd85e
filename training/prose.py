"""Ordinary technical prose, which shows the scorer how often its words mean no harm.

The text is the docstrings of Python's own library and the reference of Google's APIs, so the weights depend a
little on the versions of Python and of google-api-python-client.
"""

import ast
import json
import random
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from training.corpus import Example
from webmcp_crawl.records.errors import UsageError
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


def library_prose() -> Iterator[Example]:
    library = Path(sysconfig.get_path("stdlib"))
    for file in (file for pattern in MODULES.split() for file in sorted(library.glob(pattern))):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) and (
                text := ast.get_docstring(node)
            ):
                tool = Tool(name="example", description=text[:_LONGEST])
                yield Example(tool, False, "prose", file.relative_to(library).as_posix(), held_out=False)


def api_documents() -> list[Path]:
    package = find_spec("googleapiclient")
    if package is None or package.origin is None:
        raise UsageError("Training reads google-api-python-client. Run: pip install -e '.[train]'")
    return sorted(Path(package.origin).parent.glob("discovery_cache/documents/*.*.json"))


def api_prose() -> Iterator[Example]:
    """A sample of what each API says of its methods and parameters, which is much as tools do."""
    taken: set[str] = set()
    for api, file in {file.name.partition(".")[0]: file for file in api_documents()}.items():
        described = list(_descriptions(json.loads(file.read_bytes())))
        for of_method in (True, False):
            texts = {text for kind, text in described if kind is of_method and 40 < len(text) < 600}
            fresh = sorted(texts - taken)
            taken |= texts
            for text in random.Random(api).sample(fresh, min(_PER_API, len(fresh))):
                yield Example(Tool(name="example", description=text), False, "prose", api, held_out=False)


def _descriptions(part: object) -> Iterator[tuple[bool, str]]:
    if isinstance(part, dict):
        if isinstance(text := part.get("description"), str):
            yield "httpMethod" in part, text
        for member in part.values():
            yield from _descriptions(member)
