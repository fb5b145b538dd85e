"""The JavaScript that runs inside pages. Each package keeps its own in a folder named `js`."""

from functools import cache
from importlib.resources import files


@cache
def script(path: str) -> str:
    """The source of a script, named by its package and file: `capture/read_form`."""
    package, name = path.split("/")
    return files(f"webmcp_crawl.{package}").joinpath("js", f"{name}.js").read_text(encoding="utf-8")
