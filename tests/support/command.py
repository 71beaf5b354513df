"""Runs the real `crawler` command on one database."""

import contextlib
import io
import json
import logging
import os
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import sqlalchemy as sa

from crawler.cli.main import main
from crawler.store.database import Database

PROGRAM = str(Path(sys.executable).with_name("crawler"))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def call_main(arguments, env, folder):
    """Gives `main` what a new process would have, and puts this one's state back afterwards."""
    out = io.TextIOWrapper(io.BytesIO(), "utf-8")
    err = io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace")
    argv, log, code = ["crawler", *arguments], logging.getLogger("crawler"), 0
    with contextlib.ExitStack() as stack:
        stack.callback(time.tzset)
        stack.enter_context(mock.patch.dict(os.environ, env, clear=True))
        time.tzset()
        stack.enter_context(contextlib.chdir(folder))
        stack.enter_context(
            mock.patch.multiple(sys, argv=argv, stdin=io.StringIO(), stdout=out, stderr=err)
        )
        stack.callback(log.setLevel, log.level)
        for logger in (log, logging.getLogger()):
            stack.enter_context(mock.patch.object(logger, "handlers", []))
        try:
            main()
        except SystemExit as ending:
            code = ending.code or 0
    return subprocess.CompletedProcess(argv, code, written_to(out), written_to(err))


def written_to(stream):
    """With newlines translated, as `subprocess` does for text."""
    return io.TextIOWrapper(io.BytesIO(stream.detach().getvalue()), "utf-8").read()


class Crawler:
    """With `in_process`, `run` saves the imports of a new process. `start` always starts one."""

    def __init__(self, db, folder, in_process=False):
        self.db, self.folder, self.in_process = str(db), Path(folder), in_process
        self.env = {key: value for key, value in os.environ.items() if "CRAWLER_" not in key}
        self.env["CRAWLER_DB"] = self.db
        self._started = []

    def run(self, *arguments, expect=0, **options):
        """`options` are those of `subprocess.run`, so with any it starts a process."""
        if self.in_process and not options:
            done = call_main(map(str, arguments), self.env, self.folder)
        else:
            done = subprocess.run(
                [PROGRAM, *map(str, arguments)],
                capture_output=True, text=True, env=self.env, cwd=self.folder, timeout=1800,
                **options,
            )  # fmt: skip
        assert "Traceback" not in done.stderr and "the crawler itself" not in done.stderr, (
            done.stderr
        )
        assert expect is None or done.returncode == expect, done.stdout + done.stderr
        return done

    def harvest(self, target, *arguments, **options):
        return self.run("harvest", target, "--rate", "0", *arguments, **options)

    def start(self, *arguments, **options):
        """The process, with the path of its output as `log`."""
        log = self.folder / f"process-{len(self._started)}.log"
        with log.open("w") as out:
            process = subprocess.Popen(
                [PROGRAM, *map(str, arguments)],
                stdout=out, stderr=out, env=self.env, cwd=self.folder, start_new_session=True,
                **options,
            )  # fmt: skip
        process.log = log
        self._started.append(process)
        return process

    def status(self, *name):
        return json.loads(self.run("status", *name, "--json").stdout)[0]

    def sql(self, statement):
        """Rows as tuples, read in this process. None before the database exists."""
        database = Database(self.db)
        try:
            if not database.is_ready():
                return None
            with database.reading() as connection:
                return [
                    tuple(row) for row in connection.execute(sa.text(statement.replace(":", r"\:")))
                ]
        finally:
            database.close()

    def value(self, statement):
        rows = self.sql(statement)
        return rows[0][0] if rows else None

    def source_file(self, text, name="source.toml"):
        (self.folder / name).write_text(text)
        return name

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()
