"""Whom the browser runs as, with what sandbox, and that nothing of it is left behind."""

import os
import re
import signal
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from crawler.browser.chromium import Chromium
from crawler.browser.process import NOBODY
from crawler.errors import SettingsError
from tests.support.app import shell
from tests.support.command import wait_until
from tests.support.server import Server

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("chromium")]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")


def processes():
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            status = dict(re.findall(r"(\w+):\s(.*)", (path / "status").read_text()))
            command = (path / "cmdline").read_text(errors="replace").replace("\0", " ")
            found.append(SimpleNamespace(id=int(path.name), command=command, **status))
    return found


def naming(folder):
    return [each for each in processes() if str(folder) in each.command]


@contextmanager
def busy_browser(crawler, settings=""):
    """A harvest whose page never ends: its process, its browser, the cleaner and the folder."""
    page = shell("x = new XMLHttpRequest; x.open('GET', '/up', false); x.send(); for (;;);")
    with Server(lambda asked: page if asked.path == "/" else None) as site:
        (file := crawler.folder / "site.toml").write_text(f'url = "{site.origin}"\n{settings}')
        process = crawler.start("harvest", file, "--rate", "0")
        try:
            wait_until(lambda: site.asked_for("/up") or process.poll() is not None)
            assert process.poll() is None, process.log.read_text()
            own = [each for each in processes() if int(each.PPid) == process.pid]
            (browser,) = (each for each in own if "--user-data-dir" in each.command)
            folder = Path(re.search(r"--user-data-dir=(\S+)/home/profile", browser.command)[1])
            (cleaner,) = (each for each in own if each.command.endswith(f"{folder} "))
            yield SimpleNamespace(process=process, browser=browser, cleaner=cleaner, folder=folder)
        finally:
            process.kill()
            process.wait()


def is_gone(folder):
    return not naming(folder) and not folder.exists()


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory(prefix="a-long-name" * 9, dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture
def with_no_sandbox(chromium, open_folder):
    """Chromium, which finds neither kind of sandbox."""
    flags = "--disable-namespace-sandbox --disable-setuid-sandbox"
    (program := open_folder / "browser").write_text(f'#!/bin/sh\nexec "{chromium}" {flags} "$@"')
    program.chmod(0o755)
    return program


def test_it_is_sandboxed_and_not_root_and_ends_with_a_killed_crawler(crawler, tmp_path):
    (private := tmp_path / "private").mkdir(0o700)
    crawler.env["TMPDIR"] = str(private)
    with busy_browser(crawler) as run:
        running = [each for each in naming(run.folder) if each.id != run.cleaner.id]
        assert len(running) > 2, run.process.log.read_text()
        user = str(os.geteuid() or NOBODY)
        assert {uid for each in running for uid in each.Uid.split()} == {user}
        assert "0" not in [*run.browser.Gid.split(), *run.browser.Groups.split()]
        assert not any("--no-sandbox" in each.command for each in running)
        renderers = [each for each in running if "--type=renderer" in each.command]
        assert renderers and all(e.Seccomp == "2" and e.NSpid.split()[1:] for e in renderers)
        os.kill(run.browser.id, signal.SIGSTOP)  # so that it cannot quit of itself
    wait_until(lambda: is_gone(run.folder), 60)
    assert not any(private.iterdir())


async def test_the_next_browser_removes_a_folder_that_lost_its_cleaner_and_no_other(
    crawler, chromium, open_folder, monkeypatch
):
    async def start_another():
        await (another := Chromium(chromium)).wait_until_started()
        await another.aclose()

    crawler.env["TMPDIR"] = str(open_folder)
    monkeypatch.setattr(tempfile, "tempdir", str(open_folder))
    with busy_browser(crawler) as run:
        await start_another()
        os.kill(run.cleaner.id, signal.SIGKILL)
    wait_until(lambda: not naming(run.folder), 60)
    assert list(open_folder.iterdir()) == [run.folder]
    await start_another()
    assert not any(open_folder.iterdir())


@as_root
def test_where_no_sandbox_can_start_root_runs_it_as_nobody_and_says_so(crawler, with_no_sandbox):
    with busy_browser(crawler, f'browser = "{with_no_sandbox}"') as run:
        assert "--no-sandbox" in run.browser.command
        assert set(run.browser.Uid.split()) == {str(NOBODY)}
        assert "sandbox cannot start" in run.process.log.read_text()
    wait_until(lambda: is_gone(run.folder), 60)


async def test_it_never_runs_as_the_crawlers_own_user_with_no_sandbox(with_no_sandbox, monkeypatch):
    monkeypatch.setattr("crawler.browser.chromium.changes_user", lambda: False)
    browser = Chromium(str(with_no_sandbox))
    with pytest.raises(SettingsError, match="user namespaces"):
        await browser.wait_until_started()
    await browser.aclose()
