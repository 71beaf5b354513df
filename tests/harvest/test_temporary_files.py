"""A harvest that is killed leaves nothing in the temporary folder."""

import threading

from crawler.messages import PART_BYTES
from tests.support.files import pdf
from tests.support.library import Library
from tests.support.server import Raw, Reply


def test_a_kill_during_a_large_download_leaves_no_file_and_the_next_run_reads_it(crawler):
    crawler.env["TMPDIR"] = str(temporary := crawler.folder / "temporary")
    temporary.mkdir()
    # Most of it is more than the sockets' buffers hold, so some is on disk once that is sent.
    large = pdf("A thesis on herons", padding=b"x" * 12 * PART_BYTES)
    mostly_sent, killed = threading.Event(), threading.Event()

    def send_most(connection):
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\nContent-Length: {len(large)}"
        connection.sendall(f"{head}\r\n\r\n".encode() + large[:-100])
        mostly_sent.set()
        killed.wait()

    def intercept(asked):
        if asked.path == "/book/7":
            return Reply(large, kind="application/pdf") if killed.is_set() else Raw(send_most)
        return None

    with Library(20) as site:
        site.intercept = intercept
        process = crawler.start("harvest", site.url, "--rate", 0)
        assert mostly_sent.wait(120)
        process.kill()
        process.wait()
        killed.set()
        assert not list(temporary.iterdir())
        crawler.harvest(site.url)
    assert "herons" in crawler.value("SELECT text FROM documents WHERE url LIKE '%/book/7'")
