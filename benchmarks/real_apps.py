"""Seen against defined, on finished builds of real apps.

python -m benchmarks.real_apps BUILDS [scan flags]

BUILDS has a folder for each app. Beside it, `APP.tools` may list the app's tools, one name a line, and
`APP.routes` the paths to give as --route. Without a list, only what the scan itself finds is counted.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.crawl import OFFLINE
from webmcp_crawl.records.folder import RunFolder

_SECONDS_AN_APP = 600
_COLUMNS = ("pages", "not ok", "defined", "seen", "unreached", "missed", "false", "steps", "seconds")


def _words(file: Path) -> list[str]:
    return file.read_text().split() if file.is_file() else []


def measure(app: Path, flags: list[str]) -> tuple[int, ...]:
    routes = [f"--route={route}" for route in _words(app.with_name(f"{app.name}.routes"))]
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "webmcp_crawl", "scan", "--serve", str(app), "--out", out]
        command += ["--browser-arg", OFFLINE, "--concurrency", "2", *routes, *flags]
        began = time.monotonic()
        done = subprocess.run(command, capture_output=True, text=True, timeout=_SECONDS_AN_APP, check=False)
        seconds = round(time.monotonic() - began)
        if done.returncode == 2:
            raise SystemExit(done.stderr)
        pages = list(RunFolder(Path(out)).pages())
    seen = {tool.name for page in pages for tool in page.tools}
    unreached = {tool.name for page in pages for tool in page.unreached} - seen
    defined = set(_words(app.with_name(f"{app.name}.tools"))) or seen | unreached
    missed, false = defined - seen - unreached, (seen | unreached) - defined
    for label, names in (("missed", missed), ("false", false), ("unreached", unreached)):
        if names:
            print(f"  {app.name}, {label}: {sorted(names)!a}", file=sys.stderr)
    not_ok = sum(not page.inspected for page in pages)
    found = len(seen & defined), len(unreached & defined)
    steps = sum(page.exploration.steps for page in pages if page.exploration)
    return len(pages), not_ok, len(defined), *found, len(missed), len(false), steps, seconds


def _show(name: str, row: tuple[object, ...]) -> None:
    print(f"{name:<24}" + "".join(f"{cell:>10}" for cell in row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("builds", type=Path)
    options, flags = parser.parse_known_args()
    apps = sorted(each for each in options.builds.glob("*") if each.is_dir())
    if not apps:
        parser.error(f"{options.builds} holds no folder. Give a folder with one finished build in each.")
    _show("", _COLUMNS)
    rows = []
    for app in apps:
        rows.append(measure(app, flags))
        _show(app.name, rows[-1])
    slowest = max(row[-1] for row in rows)
    total = dict(zip(_COLUMNS, map(sum, zip(*rows, strict=True)), strict=True))
    _show("all", tuple(total.values()))
    print(f"{total['seen']} of {total['defined']} tools seen. The slowest app took {slowest} s.")


if __name__ == "__main__":
    main()
