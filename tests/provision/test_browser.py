"""The order of attempts, with stand-ins for the installers: a test may not download or install anything."""

import os
import select
import shutil

import pytest

from webmcp_crawl.provision import browser


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Installs stand-in programs on an otherwise empty PATH, and returns the commands that were run."""
    log = tmp_path / "log"
    log.touch()
    (tmp_path / "env").symlink_to(shutil.which("env"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(browser, "_PLAYWRIGHT", ("playwright",))

    def with_programs(user=0, **exit_codes):
        monkeypatch.setattr(os, "geteuid", lambda: user)
        for name, code in exit_codes.items():
            program = tmp_path / name.replace("_", "-")
            program.write_text(f'#!/bin/sh\necho "{program.name} $*" >> "{log}"\nexit {code}\n')
            program.chmod(0o755)
        return lambda: log.read_text().splitlines()

    return with_programs


def test_a_browser_that_is_there_is_left_alone(machine):
    commands = machine(playwright=0, apt_get=0)
    assert browser.install(lambda: True)
    assert commands() == []


def test_playwright_comes_first_and_needs_no_sudo(machine):
    commands = machine(user=1000, playwright=0, apt_get=0, sudo=0)
    assert browser.install(lambda: bool(commands()))
    assert commands() == ["playwright install chromium"]


def test_a_download_that_does_not_start_gets_its_libraries(machine):
    commands = machine(playwright=0, apt_get=0)
    assert browser.install(lambda: len(commands()) == 2)
    assert commands()[1] == "playwright install-deps chromium"


@pytest.mark.parametrize(("user", "program"), [(0, "apt-get"), (1000, "sudo")])
def test_the_system_package_is_next_with_sudo_only_when_needed(machine, user, program):
    commands = machine(user, playwright=1, apt_get=0, sudo=0)
    assert browser.install(lambda: len(commands()) == 4)
    assert [(line.split()[0], line.split()[-1]) for line in commands()[1:]] == [
        (program, last) for last in ("update", "chromium-headless-shell", "chromium")
    ]


def test_with_no_way_to_be_root_it_says_what_to_run(machine, capsys):
    commands = machine(user=1000, playwright=1, dnf=0)
    assert not browser.install(lambda: False)
    assert commands() == ["playwright install chromium"]
    assert "no sudo: dnf install" in capsys.readouterr().err


def test_a_download_that_hangs_is_stopped_with_what_it_started(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    script = f'(echo started; exec sleep 60) > "{tmp_path}/pipe" & wait'
    assert not browser.run_bounded(["sh", "-c", script], 1)
    assert os.read(pipe, 99) == b"started\n"
    # The pipe ends once the child that holds it open is gone.
    assert select.select([pipe], [], [], 10)[0]
    assert os.read(pipe, 99) == b""
    os.close(pipe)
