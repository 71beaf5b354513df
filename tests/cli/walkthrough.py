"""Runs the commands of docs/walkthrough.md: `python -m tests.cli.walkthrough`.

It needs no pytest, so that .ci/run can also run it against the installed wheel.
"""

import re
import shlex
import signal
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.command import Crawler, wait_until

MANUAL = Path(__file__).parents[2] / "docs/walkthrough.md"
PORT = "8765"


def walk(crawler):
    """Returns what each command printed, by the command."""
    text, printed = MANUAL.read_text("utf-8"), {}
    serve, *commands = re.findall(r"(?m)^\$ crawler (.*)", text)
    site = crawler.start(*shlex.split(serve.replace(PORT, "0")))
    port = wait_until(lambda: re.search(r":(\d+)/", site.log.read_text()))[1]
    source_file = re.search(r"(?s)```toml\n(.*?)```", text)[1].replace(PORT, port)
    crawler.source_file(source_file, "docstrings.toml")
    for command in commands:
        done = crawler.run(*shlex.split(command.replace(PORT, port)))
        printed[command] = done.stdout + done.stderr
    site.send_signal(signal.SIGINT)
    assert site.wait() == 0
    assert "reparse would change 5" in printed["preview docstrings.toml"]
    assert '"p.module"' in (crawler.folder / "preview.html").read_text("utf-8")
    assert printed["search class --limit 3"].count("docstrings: http") == 3
    status = crawler.status()
    assert status["documents"] >= 95 and status["round"] > 1 and status["schedule"] == "active"
    assert not crawler.sql("select 1 from documents where fields is null or version != 2")
    return printed


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Crawler(Path(folder, "crawler.db"), folder)) as installed,
    ):
        for command, output in walk(installed).items():
            print(f"$ crawler {command}\n{output}")
