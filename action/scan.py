"""The Action's scan step. Inputs arrive as variables and leave as an argument list: no shell reads them."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

_FLAGS = (
    *("serve", "list", "sitemap", "depth", "wait", "journey"),
    *("source-root", "baseline", "config", "min-severity", "min-confidence"),
)
_GATE_FAILED, _BAD_INPUT, _INCOMPLETE = 1, 2, 3


class InputError(Exception):
    pass


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def lines(name: str) -> list[str]:
    return [line.strip() for line in given(name).splitlines() if line.strip()]


def switch(name: str, default: str = "true") -> bool:
    """A typo must not turn a switch off."""
    value = given(name).lower() or default
    if value not in ("true", "false"):
        raise InputError(f"The input {name} must be true or false.")
    return value == "true"


def arguments(out: Path) -> list[str]:
    # `--flag=value` and `--` keep a value that starts with a dash from being read as another flag.
    flags = [f"--{name}={given(name)}" for name in _FLAGS if given(name)]
    flags += [f"--route={route}" for route in lines("routes")]
    flags += [f"--origin-alias={pair}" for pair in lines("origin-alias")]
    flags += [f"--{name}" for name in ("require-reached", "probe", "explore") if switch(name, "false")]
    return [*flags, *lines("args"), f"--out={out}", "--", *given("urls").split()]


def settings() -> dict[str, str]:
    """Variables outrank the checkout's settings file and, unlike flags, can also switch a setting off."""
    return {
        "WEBMCP_CRAWL_FAIL_ON": given("fail-on"),
        "WEBMCP_CRAWL_REQUIRE_COMPLETE": str(switch("require-complete")),
        "WEBMCP_CRAWL_OMIT_SUPPRESSED": str(switch("omit-suppressed")),
        "WEBMCP_CRAWL_SARIF_CATEGORY": given("category"),
    }


def scan(out: Path) -> int:
    command = [sys.executable, "-I", "-m", "webmcp_crawl", "scan", *arguments(out)]
    environment = os.environ | settings()
    # The log quotes pages, and the runner would obey a workflow command in a quote.
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        return subprocess.run(command, env=environment, stderr=subprocess.STDOUT, check=False).returncode
    finally:
        print(f"\n::{token}::", flush=True)


def read_summary(out: Path, code: int) -> dict[str, Any] | None:
    """None unless this very scan wrote it. A crash exits with 1 too, and `out` may hold an older run."""
    try:
        summary: dict[str, Any] = json.loads((out / "summary.json").read_bytes())
    except (OSError, ValueError):
        return None
    return summary if summary["exit_code"] == code else None


def append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)


def set_outputs(outputs: dict[str, str]) -> None:
    end = secrets.token_hex(16)
    append("GITHUB_OUTPUT", "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items()))


def main() -> None:
    upload = switch("upload")
    out = Path(given("out") or tempfile.mkdtemp(prefix="webmcp-crawl-", dir=os.environ.get("RUNNER_TEMP")))
    code = scan(out)
    summary = read_summary(out, code)
    if summary is None:
        code = _BAD_INPUT
        print("::error::The scan did not run to its end, so nothing is uploaded. The log above says why.")
    else:
        append("GITHUB_STEP_SUMMARY", (out / "report.md").read_text(encoding="utf-8"))
        # A mistyped row of the list is a page that was not inspected, too.
        if summary["bad_rows"] and switch("require-complete") and code <= _GATE_FAILED:
            code = _INCOMPLETE
        if code > _GATE_FAILED:
            print("::error::The scan is incomplete. Nothing is uploaded: that would close alerts as fixed.")
        elif code == _GATE_FAILED:
            print("::error::The scan found what fail-on forbids. See the job summary.")
    sarif = str(out.absolute() / "findings.sarif") if code <= _GATE_FAILED else ""
    set_outputs(
        {
            "run": str(out.absolute()),
            "sarif": sarif,
            "upload": "true" if upload and sarif else "false",
            "exit-code": str(code),
        }
    )


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(f"::error::{error}")
        sys.exit(_BAD_INPUT)
