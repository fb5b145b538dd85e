"""Reading a TOML file as any editor saves it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from webmcp_crawl.errors import UsageError
from webmcp_crawl.text.decoding import NotText, decode


def read_toml(path: Path) -> dict[str, Any]:
    try:
        # With a closing newline, an error on the last line is reported by its number too.
        text = decode(path.read_bytes()) + "\n"
        return tomllib.loads(text)
    except OSError as error:
        raise UsageError(f"Cannot read the settings in {path}: {error.strerror}. Check the path.") from None
    except NotText as error:
        raise UsageError(f"{path} {error}. Save it as UTF-8.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be a settings file.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}. {_advice(str(error), text)}") from None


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
