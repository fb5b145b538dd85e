"""`webmcp-crawl setup`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from webmcp_crawl.provision.browser import ensure_browser
from webmcp_crawl.provision.model import ensure_model
from webmcp_crawl.text.visible import visible


def command(
    model_from: Annotated[
        Path | None,
        Option(metavar="DIR", help="Take the base model from this folder, and not from Hugging Face."),
    ] = None,
    no_model: Annotated[bool, Option("--no-model", help="Leave out the text model.")] = False,
    no_browser: Annotated[bool, Option("--no-browser", help="Leave out the browser, as for lint.")] = False,
    both_builds: Annotated[
        bool, Option("--both-builds", help="Get both the full Chromium and its headless shell.")
    ] = False,
) -> None:
    """Fetch what the scanner needs, once: Chromium, if there is none, and the text model."""
    if not no_browser:
        ensure_browser(both=both_builds)
        print("Chromium is ready.", flush=True)
    if not no_model:
        print(visible(f"The text model is ready, in {ensure_model(model_from)}."))
