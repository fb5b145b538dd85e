"""Reading a TOML file as any editor saves it."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any

from webmcp_crawl.errors import UsageError


def read_toml(path: Path) -> dict[str, Any]:
    try:
        # With a closing newline, an error on the last line is reported by its number too.
        text = re.sub(r"\r+\n|\r", "\n", _decode(path.read_bytes())).rstrip("\x1a") + "\n"
        return tomllib.loads(text)
    except OSError as error:
        raise UsageError(f"Cannot read the settings in {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not text in a known encoding. Save it as UTF-8.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be a settings file.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}. {_advice(str(error), text)}") from None


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    if b"\0" in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252")


def _advice(error: str, text: str) -> str:
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    if re.search("[“”‘’]", line):
        return "Use straight quotes."
    if not line.replace("\t", " ").isprintable():
        return "That line has a no-break space or an invisible character; type it again."
    if "\\" in line:
        return "Put text with backslashes in 'single quotes'."
    return 'Correct that line; text goes in quotes, as in fail_on = "high".'
