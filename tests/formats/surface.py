"""What programs can rely on, as data. `python -m tests.formats.surface` prints it for a new release."""

import dataclasses
import enum
import importlib
import inspect
import json
import re
from pathlib import Path

import typer

import webmcp_crawl
from tests.support.command import run
from webmcp_crawl.cli.app import _COMMANDS
from webmcp_crawl.config.model import Config

HERE = Path(__file__).parent


def flags():
    """Each command's flags and arguments, with how each is given."""
    found = {}
    for name in _COMMANDS:
        app = typer.Typer(add_completion=False)
        app.command(name)(importlib.import_module(f"webmcp_crawl.cli.{name}").command)
        found[name] = {
            flag: _how(parameter)
            for parameter in typer.main.get_command(app).params
            for flag in (*parameter.opts, *parameter.secondary_opts)
        }
    return found


def _how(parameter):
    if getattr(parameter, "is_flag", False):
        return "switch"
    how = "many" if parameter.multiple or parameter.nargs == -1 else "one"
    return f"{how}, required" if parameter.required else how


def exports():
    """Each exported name, with its members or its parameters."""
    return {name: _members(getattr(webmcp_crawl, name)) for name in webmcp_crawl.__all__}


def _members(thing):
    if isinstance(thing, enum.EnumType):
        return {member.name: member.value for member in thing}
    if isinstance(thing, type) and not dataclasses.is_dataclass(thing):
        return {}
    return {
        name: "by name" if parameter.kind is parameter.KEYWORD_ONLY else place
        for place, (name, parameter) in enumerate(inspect.signature(thing).parameters.items())
    }


def views(store):
    """Each SQL view's columns, with their types."""
    names = ("nights", "pages", "tools", "frames", "reach", "findings", "changes")
    sql = " UNION ALL ".join(
        f"SELECT '{n}' AS name, column_name, column_type FROM (DESCRIBE {n})" for n in names
    )
    result = run("query", store, sql, "--format", "jsonl")
    assert result.returncode == 0, result.stderr
    found = {name: {} for name in names}
    for row in map(json.loads, result.stdout.splitlines()):
        found[row["name"]][row["column_name"]] = row["column_type"].partition("(")[0]
    return found


def action():
    """The names of the Action's inputs and outputs."""
    text = (HERE.parent.parent / "action.yml").read_text()
    blocks = re.findall(r"^(inputs|outputs):\n((?:(?: .*)?\n)*)", text, re.MULTILINE)
    return {
        kind: dict.fromkeys(re.findall(r"^  ([\w-]+):", block, re.MULTILINE), True) for kind, block in blocks
    }


def settings():
    return dict.fromkeys((field.name for field in dataclasses.fields(Config)), True)


def surface(store):
    return {
        "flags": flags(),
        "exports": exports(),
        "views": views(store),
        "action": action(),
        "settings": settings(),
    }


if __name__ == "__main__":
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(surface(shutil.copytree(HERE / "1" / "store", Path(folder, "store"))), indent=1))
