"""`webmcp-crawl demo`."""

import sys
from importlib.resources import as_file, files

import typer

from webmcp_crawl.cli import options
from webmcp_crawl.cli.outcome import conclude
from webmcp_crawl.config.load import load_config
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.targets.lists import Targets
from webmcp_crawl.targets.serve import serve

# Each is a folder of `demo_sites/`, served as a site of its own.
_SITES = ("books", "travel", "clinic", "news")


def command(
    out: options.Out = None,
    browser: options.Browser = None,
    browser_arg: options.BrowserArg = None,
    concurrency: options.Concurrency = None,
) -> None:
    """Scan four bundled sample sites: clean, poisoned, a form, and a cross-origin frame."""
    from webmcp_crawl.runner import run_crawl  # Slow to import, which --help should not pay for.

    config = load_config(None, browser=browser, browser_args=browser_arg, concurrency=concurrency or 2)
    with as_file(files(__package__) / "demo_sites") as root, serve(root) as served:
        port = served.origin.rpartition(":")[2]
        targets = Targets([f"http://{site}.localhost:{port}/{site}/" for site in _SITES])
        print(f"Scanning {len(_SITES)} sample sites, served from this machine.", file=sys.stderr)
        folder = run_crawl(
            Job(targets=targets, list_hash=targets.hash, out=out, config=config, count=targets.count)
        )
    raise typer.Exit(conclude(folder, config))
