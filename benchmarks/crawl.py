"""Crawl speed against stock scrapy-playwright and against a client that only loads pages. Linux only.

python -m benchmarks.crawl --pages 12 --at-once 2     # start here, and raise the load in steps
python -m benchmarks.crawl --pages 100 --scaling      # this product alone: N pages, then ten times as many
python -m benchmarks.crawl --start-up                 # the first record of a list of a million
python -m benchmarks.crawl --screen --pages 40        # --screen against stock, where one site in 20 has tools
python -m benchmarks.crawl --screen-limit --pages 50  # --screen against a bare client: N sites, then 10 N
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.crawling import web
from benchmarks.crawling.meter import Usage, measure
from benchmarks.crawling.web import Web
from webmcp_crawl.browser.find import find_browser

OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.*"
SWITCHES = ("--enable-features=WebMCP", "--disable-background-networking", OFFLINE)
# `guarded` is this product with the sites marked as public, so that every byte passes its guard.
# So are `screen`, with --screen, and `again`, its second night. `bare` only fetches the same files.
CRAWLERS = ("floor", "stock", "product", "guarded")
HEADER = "           pages/s  CPU s/page  peak MB  processes  files  seconds      tools"


@dataclass(frozen=True, slots=True)
class Result:
    usage: Usage
    found: int
    present: int


def _list(folder: str, sites: int, port: int) -> Path:
    listed = Path(folder, "sites.txt")
    listed.write_text("".join(f"http://s{site}.localhost:{port}/\n" for site in range(sites)))
    return listed


def _python(*words: object) -> list[str]:
    return [sys.executable, "-m", *map(str, words)]


def _scan(listed: Path, out: str, at_once: int, browser: Path) -> list[str]:
    flags = ("--concurrency", at_once, "--browser", browser, "--browser-arg", OFFLINE)
    return _python("webmcp_crawl", "scan", "--list", listed, "--out", out, *flags)


def run(crawler: str, pages: int, options: argparse.Namespace, port: int) -> Result:
    at_once, browser, sites = options.at_once, options.browser, options.web
    with tempfile.TemporaryDirectory() as scratch:
        listed, records = _list(scratch, pages, port), Path(scratch, "pages.jsonl")
        command = _scan(listed, scratch, at_once, browser)
        if crawler in ("floor", "stock"):
            command = _python(f"benchmarks.crawling.{crawler}", listed, records, at_once, browser, *SWITCHES)
        elif crawler == "bare":
            command = _python("benchmarks.crawling.bare", listed, records, sites)
        elif crawler in ("screen", "again"):
            store = Path(options.stores, str(pages))
            if crawler == "screen":
                shutil.rmtree(store, ignore_errors=True)
            # Where no site has tools, the figure is to be a screened site's alone.
            command += ["--screen", "--store", str(store), "--audit-share", "0.01" if sites.one_in else "0"]
        env = os.environ | ({} if crawler == "product" else {"WEBMCP_CRAWL_TREAT_AS_PUBLIC": "*.localhost"})
        usage = measure(command, records, warm_up=at_once, limit=60 + 10 * pages, env=env)
        lines = records.read_text().splitlines()
    if len(lines) != pages:
        raise SystemExit(f"{crawler} recorded {len(lines)} of {pages} pages.")
    names = {tool["name"] for line in lines for tool in json.loads(line)["tools"]}
    present = {name for site in range(pages) for name in sites.tools(site)}
    for page in map(json.loads, lines if "status" in lines[0] else ()):
        site = int(page["url"].removeprefix("http://s").partition(".")[0])
        if (page["status"] != "ok" and page["cause"] != "screened") or sites.tools(site) - names:
            print(f"  {crawler} fell short on {site} ({sites.way(site)}): {page['status']}, {page['reason']}")
    return Result(usage, len(names & present), len(present))


def show(name: str, result: Result) -> None:
    usage = result.usage
    tools = "-" if name == "floor" else f"{result.found}/{result.present}"
    print(
        f"{name:<10}{usage.pages_per_second:>8.2f}{usage.cpu_per_page:>12.4f}"
        f"{usage.peak_memory / 2**20:>9.0f}{usage.peak_processes:>11}{usage.peak_files:>7}"
        f"{usage.seconds:>9.1f}{tools:>11}",
        flush=True,
    )


def compare(options: argparse.Namespace, port: int) -> None:
    print(HEADER)
    rounds: list[dict[str, Usage]] = []
    for _ in range(options.rounds):
        rounds.append({})
        for crawler in options.crawlers:
            result = run(crawler, options.pages, options, port)
            show(crawler, result)
            rounds[-1][crawler] = result.usage
    for ours in ("product", "guarded"):
        for other, figure in (("stock", "pages_per_second"), ("floor", "cpu_per_page")):
            if {ours, other} <= set(options.crawlers):
                ratios = [getattr(usage[ours], figure) / getattr(usage[other], figure) for usage in rounds]
                spread = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
                print(f"{ours} / {other}, {figure.replace('_', ' ')}: {spread}")


def scale(options: argparse.Namespace, port: int) -> None:
    print(HEADER)
    _both_sizes("product", options, port)


def _both_sizes(crawler: str, options: argparse.Namespace, port: int) -> tuple[Usage, Usage]:
    usages = []
    for pages in (options.pages, options.pages * 10):
        show(crawler, result := run(crawler, pages, options, port))
        usages.append(result.usage)
    small, large = usages
    seconds, memory = large.seconds / small.seconds, large.peak_memory / small.peak_memory
    print(f"  ten times the pages: {seconds:.2f} times the time, {memory:.2f} times the memory")
    return small, large


def screen(options: argparse.Namespace, port: int) -> None:
    """The screen gets ten times the sites, and the two then use about as much CPU."""
    print(HEADER)
    for _ in range(options.rounds):
        show("stock", stock := run("stock", options.pages, options, port))
        show("screen", ours := run("screen", options.pages * 10, options, port))
        whole = stock.usage.cpu / (ours.usage.cpu / 10)
        ratio = stock.usage.cpu_per_page / ours.usage.cpu_per_page
        print(f"sites for one CPU second: {ratio:.1f} times stock's; with start-up and reports, {whole:.1f}")


def screen_limit(options: argparse.Namespace, port: int) -> None:
    """A site's cost is the difference between a long run and a short one, so it includes the reports."""
    print(HEADER)
    for _ in range(options.rounds):
        cost = {}
        for crawler in ("bare", "screen", "again")[: 3 if options.heavy else 2]:
            small, large = _both_sizes(crawler, options, port)
            cost[crawler] = (large.cpu - small.cpu) / (9 * options.pages) * 1000
        for crawler, each in cost.items():
            print(
                f"{crawler}: {each:.2f} ms of CPU a site, {each / cost['bare']:.2f} times the bare client's"
            )


def start_up(options: argparse.Namespace, port: int) -> None:
    for sites in (1, 1_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            records = Path(scratch, "pages.jsonl")
            command = _scan(_list(scratch, sites, port), scratch, options.at_once, options.browser)
            began = time.monotonic()
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as scan:
                while not (records.exists() and records.stat().st_size) and time.monotonic() - began < 60:
                    time.sleep(0.02)
                print(f"A list of {sites:,}: first record after {time.monotonic() - began:.1f} s")
                scan.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=12)
    parser.add_argument("--at-once", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=1, help="repeat, taking turns, and give median ratios")
    parser.add_argument("--crawlers", nargs="+", choices=CRAWLERS, default=CRAWLERS[:3])
    parser.add_argument("--browser", type=Path)
    parser.add_argument("--heavy", action="store_true", help="scripts of realistic size, some from a CDN")
    parser.add_argument("--screen", dest="mode", action="store_const", const=screen)
    parser.add_argument("--screen-limit", dest="mode", action="store_const", const=screen_limit)
    parser.add_argument("--scaling", dest="mode", action="store_const", const=scale)
    parser.add_argument("--start-up", dest="mode", action="store_const", const=start_up)
    parser.set_defaults(mode=compare)
    options = parser.parse_args()
    if options.pages < 3 * options.at_once:
        parser.error("--pages must be at least three times --at-once: the first pages are a warm-up.")
    browser = options.browser = find_browser(options.browser)
    options.web = Web(options.heavy, {screen: 20, screen_limit: 0}.get(options.mode))
    with (
        tempfile.TemporaryDirectory() as options.stores,
        subprocess.Popen(
            _python(web.__name__, options.web), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as server,
    ):
        assert server.stdout
        port = int(server.stdout.readline())
        print(f"{browser}, {options.at_once} pages at once, {os.cpu_count()} cores")
        options.mode(options, port)


if __name__ == "__main__":
    main()
