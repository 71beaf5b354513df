"""Runs the examples of docs/python.md on a local site: `python -m tests.api.manual loop|thread`.

It needs no pytest, so that .ci/run can also run it against the installed wheel.
"""

import asyncio
import contextlib
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.library import Library

MANUAL = Path(__file__).parents[2] / "docs/python.md"


def run_examples():
    code = "\n".join(re.findall(r"(?s)```python\n(.*?)```", MANUAL.read_text("utf-8")))
    names = {}
    with Library(40) as site, tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        # The site's address, and no wait between its requests.
        exec(code.replace('"https://example.org/search"', f'"{site.url}", rate=0'), names)
        with names["Crawler"]("harvest.db") as store:
            status = store.status("example")
    assert (
        len(names["table"]) >= 38
        and "river" in names["match"].snippet.lower() + names["match"].title.lower()
    )
    assert names["document"].title in [title for title, _ in site.books.values()]
    assert (status.details["round"], status.details["schedule"]) == (2, "active")
    assert (names["previewed"].changed, names["previewed"].requests) == (5, 0)
    assert names["exported"].count == names["corrected"].changed == status.documents
    assert (names["field"].name, names["field"].type, names["field"].share) == (
        "collection",
        "text",
        1,
    )
    change = names["change"]
    assert (change.change, change.fields) == ("changed", {"collection": "Library"})
    assert change.change_number == names["exported"].last_change + status.documents
    assert names["result"].documents >= 20


async def _in_a_loop():
    run_examples()


def run_in(place):
    if place == "loop":
        asyncio.run(_in_a_loop())
    else:
        with ThreadPoolExecutor() as threads:
            threads.submit(run_examples).result()


if __name__ == "__main__":
    run_in(sys.argv[1])
