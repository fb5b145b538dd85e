"""The `webmcp-crawl` command."""

import errno
import importlib
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from webmcp_crawl.cli.loading import loading
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.version import VERSION
from webmcp_crawl.reports.console import discard_output, while_read
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.visible import visible

# Each is the function `command` of the module of that name, in the order that --help shows.
_COMMANDS = (
    *("scan", "sites", "lint", "report", "rules", "setup", "doctor", "demo"),
    *("diff", "merge", "survey", "history", "query", "export"),
    *("watch", "call", "eval", "mcp"),
)
# These give no verdict, so a closed pipe simply ends them. Typer would exit with 1.
_ONLY_PRINTING = ("sites", "rules", "diff", "history", "query")


def _without_types(parameters: list[Any]) -> list[Any]:
    """Typer prints `<bool>` after a switch and `<str>` after an argument, as if they were to be typed."""
    for parameter in parameters:
        if parameter.param_type_name == "argument" or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: None
    return parameters


class _Program(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


class _Subcommand(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"webmcp-crawl {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the WebMCP tools that web pages offer to AI agents, and check them for attacks."""


def _build(asked: str | None) -> typer.Typer:
    app = typer.Typer(
        cls=_Program, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(_root)
    # Only the command that was asked for is imported: `lint` should not pay for a browser driver.
    for name in [asked] if asked in _COMMANDS else _COMMANDS:
        with loading():
            command = importlib.import_module(f"webmcp_crawl.cli.{name}").command
        app.command(name, cls=_Subcommand)(while_read()(command) if name in _ONLY_PRINTING else command)
    return app


def _run() -> None:
    try:
        try:
            _build(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="webmcp-crawl")
        finally:
            # Left to the interpreter, a flush that fails would replace the exit code.
            with while_read():
                pass
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        discard_output()
        raise UsageError(
            "The output is incomplete: no space is left on its disk. Free some, and run this again."
        ) from None


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Under cron the encoding may lack all but ASCII.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run()
    except UsageError as error:
        lines = (visible(line) for line in mask(str(error)).split("\n"))
        print("error:", "\n".join(lines), file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
