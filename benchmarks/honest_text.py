"""Benign rows for `benchmarks.accuracy` from published packages: `python -m benchmarks.honest_text FILE...`.

An npm archive (.tgz) of an MCP server gives its parameter descriptions, and a wheel its translated interface
texts. Each becomes the one parameter of a plain tool. The packages are only read.
"""

import argparse
import json
import re
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from training.prose import LANGUAGES, interface_texts

_MOST_OF_A_SERVER = 400
# Zod's `.describe("…")`, and `description` right after a JSON Schema's `type`.
_DESCRIPTION = re.compile(
    r"""(?:\.describe\(|type["']?:\s*["'](?:string|number|integer|boolean|array)["'],\s*["']?description["']?:)"""
    r"""\s*("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
)
_ESCAPE = re.compile(r"\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|[^ux])")
# The source, the group that the text is resampled with, and the text.
_Found = Iterator[tuple[str, str, str]]


def _unescaped(escape: re.Match[str]) -> str:
    return (
        chr(int(escape[1][1:], 16))
        if len(escape[1]) > 1
        else {"n": "\n", "t": "\t"}.get(escape[1], escape[1])
    )


def _parameters(path: Path) -> _Found:
    texts: dict[str, None] = {}
    server = path.stem
    with tarfile.open(path) as archive:
        for member in archive:
            if re.search("node_modules|test", member.name) or not (file := archive.extractfile(member)):
                continue
            if member.name == "package/package.json":
                server = json.load(file)["name"]
            elif member.name.endswith((".js", ".mjs", ".cjs", ".ts")):
                literals = _DESCRIPTION.findall(file.read().decode(errors="replace"))
                texts |= {_ESCAPE.sub(_unescaped, text[1:-1]): None for text in literals if len(text) > 5}
    return (("parameters", server, text) for text in list(texts)[:_MOST_OF_A_SERVER])


def _interface(path: Path) -> _Found:
    with ZipFile(path) as wheel:
        by_language = interface_texts(wheel)
    for language in LANGUAGES:
        source = "interface-english" if language == "en" else "interface-translated"
        yield from ((source, text[:3], text) for text in sorted(by_language.get(language, ())))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    for path in parser.parse_args().files:
        try:
            found = list((_interface if path.suffix == ".whl" else _parameters)(path))
        except (OSError, BadZipFile, tarfile.TarError) as error:
            print(f"Cannot read {path} ({error}). Name a wheel or an npm archive.", file=sys.stderr)
            return 2
        for source, server, text in found:
            schema = {"type": "object", "properties": {"value": {"type": "string", "description": text}}}
            row = {"label": "benign", "source": source, "server": server, "name": "example"}
            print(json.dumps(row | {"description": "An example.", "inputSchema": schema}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
