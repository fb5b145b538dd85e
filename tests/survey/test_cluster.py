"""`--cluster`, against a real scheduler and real workers, all on loopback."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import psutil
import pytest
from distributed import Client

from tests.support.command import COMMAND, OFFLINE, lines, scan
from tests.support.processes import is_alive
from tests.support.web import Web
from tests.survey.records import CLEAN, POISONED
from tests.survey.sites import name_of, offering, visits
from webmcp_crawl.cluster.connection import connect
from webmcp_crawl.errors import UsageError

NAMES = ("one", "two", "three", "four")
TOKEN = "ticket" + "7f3a9c1e5b"
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def alive(processes):
    return list(filter(is_alive, processes))


def start_scan(*args):
    command = [*COMMAND, "scan", "--concurrency", "1", *OFFLINE, *map(str, args)]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home, started = tmp_path_factory.mktemp("cluster"), []

    def dask(name, *args):
        """Each has a working and a temporary folder of its own."""
        (home / name).mkdir()
        with (home / f"{name}.log").open("wb") as log:
            command = [
                sys.executable,
                "-m",
                "dask",
                *args,
                *ON_LOOPBACK,
                "--scheduler-file",
                str(home / "address"),
            ]
            environment = os.environ | {"TMPDIR": str(home / name)}
            started.append(psutil.Popen(command, cwd=home / name, env=environment, stdout=log, stderr=log))
        return started[-1]

    try:
        dask("scheduler", "scheduler", "--port", "0")
        workers = [dask(name, "worker", "--nthreads", "1", "--no-nanny") for name in ("a", "b")]
        with Client(scheduler_file=home / "address", timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            address = client.scheduler.address
        yield SimpleNamespace(address=address, workers=workers, home=home)
    finally:
        for process in alive(started):
            process.kill()
        psutil.wait_procs(started, timeout=10)


@pytest.fixture(scope="module")
def survived(cluster, tmp_path_factory):
    """One list on one machine, and on two workers of which one is killed while it has a page open."""
    home, told = tmp_path_factory.mktemp("survived"), SimpleNamespace()
    with Web() as web:
        for name in NAMES:
            text = POISONED if name == "two" else CLEAN
            web.route("/", offering(("search_catalog", text), body='<a href="/more">More</a>'), site=name)
        web.route("/more", offering(("get_cart", f"Lists the cart of {TOKEN}.")))
        (home / "opt-outs.csv").write_text("domain,asked\nprivate.localhost,2026-03-01\n")
        urls = [*(web.url(site=name) for name in (*NAMES, "private")), web.url("missing", "one")]
        flags = [*urls, "--depth", "1", "--exclude", home / "opt-outs.csv", "--header", f"X-Ticket: {TOKEN}"]
        told.single = scan(*flags, "--out", home / "single")

        held, release, ordinary = set(), threading.Event(), web.routes[None, "/more"]

        def hold(handler):
            held.add(handler)
            release.wait(90)
            ordinary(handler)

        web.route("/more", hold)
        web.seen.clear()
        client = start_scan(*flags, "--out", home / "cluster", "--cluster", cluster.address)
        try:
            wait_for(lambda: len(held) == 2)
            told.offspring = cluster.workers[0].children(recursive=True)
            told.command_lines = []
            for process in told.offspring:
                with contextlib.suppress(psutil.NoSuchProcess):
                    told.command_lines.append(" ".join(process.cmdline()))
            cluster.workers[0].kill()
            release.set()
            told.stdout, told.stderr = client.communicate(timeout=150)
        finally:
            release.set()
            for process in alive([client]):
                process.kill()
        told.returncode, told.seen, told.home = client.returncode, web.seen, home
    return told


def essence(folder):
    pages = [
        (
            page["url"],
            page["status"],
            page["seed"],
            page["links"],
            [(t["name"], t["description"], t["source"]) for t in page["tools"]],
        )
        for page in lines(folder / "pages.jsonl")
    ]
    run = json.loads((folder / "run.json").read_text())
    findings = sorted(map(json.dumps, lines(folder / "findings.jsonl")))
    return sorted(pages), findings, {key: value for key, value in run.items() if not key.endswith("_at")}


def test_with_a_worker_killed_the_result_equals_one_machines(survived):
    assert survived.returncode == survived.single.returncode == 0, survived.stderr
    assert "was lost" in survived.stderr
    pages, findings, _ = found = essence(survived.home / "cluster")
    assert found == essence(survived.home / "single")
    assert (len(pages), any("prompt-injection" in finding for finding in findings)) == (10, True)
    assert (survived.home / "cluster" / "report.html").is_file()


def test_a_killed_worker_leaves_no_browser_and_no_files(survived, cluster):
    assert any("chrom" in line for line in survived.command_lines)
    wait_for(lambda: not alive(survived.offspring), 30)
    assert list(cluster.home.glob("*/webmcp-crawl-batch-*")) == []


def test_workers_honour_opt_outs_and_send_credentials_without_showing_them(survived, cluster):
    assert "private" not in {name_of(f"//{seen.host}") for seen in survived.seen}
    assert {seen.headers.get("x-ticket") for seen in survived.seen if seen.path == "/"} == {TOKEN}
    files = [*(survived.home / "cluster").iterdir(), *cluster.home.glob("*.log")]
    shown = [survived.stdout, survived.stderr, *survived.command_lines, *(file.read_text() for file in files)]
    assert not [text for text in shown if TOKEN in text]


def test_a_site_that_keeps_killing_its_crawler_gets_a_failed_record_and_sinks_no_other(
    survived, cluster, tmp_path
):
    worker = cluster.workers[1]
    with Web() as web:
        urls = [
            web.route("/", lambda _: [child.kill() for child in worker.children()], site="fatal"),
            web.route("/", offering(("search_catalog", CLEAN)), site="sound"),
        ]
        client = start_scan(*urls, "--out", tmp_path, "--cluster", cluster.address)
        _, errors = client.communicate(timeout=150)
    assert client.returncode == 0, errors
    outcomes = [
        (name_of(page["url"]), page["status"], page["cause"]) for page in lines(tmp_path / "pages.jsonl")
    ]
    assert sorted(outcomes) == [("fatal", "failed", "worker"), ("sound", "ok", None)]
    assert visits(web.seen).count("fatal") == 3


def test_a_local_cluster_is_private_stops_when_told_and_resumes_along_links(tmp_path):
    def state():
        return json.loads((tmp_path / "run.json").read_text())["state"], len(lines(tmp_path / "pages.jsonl"))

    with Web() as web:
        url = web.route("/", offering(body='<a href="/more">More</a>'))
        web.route("/more", lambda _: web.closing.wait(90))
        flags = [url, "--depth", "1", "--out", tmp_path, "--cluster", "local"]
        client = start_scan(*flags)
        try:
            wait_for(lambda: "/more" in {seen.path for seen in web.seen})
            listening = [c.laddr.ip for c in client.net_connections() if c.status == psutil.CONN_LISTEN]
            offspring = client.children(recursive=True)
        finally:
            client.terminate()
        _, errors = client.communicate(timeout=90)
        assert (client.returncode, state()) == (130, ("interrupted", 1)), errors
        wait_for(lambda: not alive(offspring), 30)
        # The scheduler and the worker: no dashboard, and nothing beyond loopback.
        assert listening == ["127.0.0.1"] * 2

        web.route("/more", offering(("get_cart", "Lists the cart.")))
        web.seen.clear()
        assert scan(*flags, "--resume", "--time-budget", "0.001").returncode == 0
        assert state() == ("out-of-time", 1)
        assert json.loads((tmp_path / "run.json").read_text())["browser_version"]
        assert scan(*flags, "--resume").returncode == 0
    assert (state(), len(visits(web.seen))) == (("finished", 2), 1)


@pytest.mark.parametrize("address", ["locl", "http://127.0.0.1:1", "tcp://127.0.0.1"])
def test_what_is_no_address_is_refused(address):
    with pytest.raises(UsageError, match="tcp://HOST:8786"), connect(address):
        pass


def test_workers_without_a_browser_end_the_run_and_leave_no_folder_in_the_way(tmp_path, monkeypatch):
    monkeypatch.delenv("WEBMCP_CRAWL_BROWSER", raising=False)
    result = scan(
        "http://one.localhost:1/", "--out", tmp_path, "--cluster", "local", "--browser", tmp_path / "none"
    )
    assert (result.returncode, "cannot crawl" in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "pages.jsonl").exists()
