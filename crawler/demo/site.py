"""The demo's site: a search box, ranked results ten to a page, and a return limit."""

import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from urllib.parse import parse_qsl, urlencode, urlsplit

from crawler.demo.docstrings import docstrings
from crawler.errors import CrawlerError

HOME = "/crawler-demo/"
PAGE_SIZE = 10
RETURN_LIMIT = 100
FRAME = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<header><a href="{home}">Docstrings</a>
<form action="{home}find"><input type="search" name="words" value="{words}">
<button>Search</button></form></header><main>{main}</main>
<footer>From the standard library of this machine's Python.</footer></html>"""


class DocstringSite(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, most: int, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), Pages)
        except OSError as error:
            cause = f"The demo cannot use port {port}: {error.strerror}"
            raise CrawlerError(f"{cause}. Give --serve another") from None
        self.url = f"http://127.0.0.1:{self.server_port}{HOME}"
        self.entries = list(islice(docstrings(), most))
        self.size = len(self.entries)
        self._turn = threading.Lock()
        self._index = sqlite3.connect(":memory:", check_same_thread=False)
        self._index.execute("CREATE VIRTUAL TABLE entries USING fts5 (title, text)")
        self._index.executemany("INSERT INTO entries VALUES (?, ?)", self.entries)

    def find(self, words: str) -> list[int]:
        """The entries that hold every word, best first."""
        phrases = " ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", words))
        ranked = "SELECT rowid - 1 FROM entries(?) ORDER BY rank"
        with self._turn:
            return [row[0] for row in self._index.execute(ranked, [phrases])] if phrases else []

    def handle_error(self, request: object, client_address: object) -> None:
        """A crawler that hangs up is no news."""


class Pages(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    server: DocstringSite

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        asked, entries = dict(parse_qsl(address.query)), self.server.entries
        entry = re.fullmatch(rf"{HOME}entry/(\d+)", address.path)
        if address.path == HOME:
            self._send("Docstrings", "<p>Find a function, class or module by what it does.</p>")
        elif address.path == f"{HOME}find":
            words, page = asked.get("words", ""), asked.get("page", "")
            self._send("Results", self._results(words, int(page) if page.isdecimal() else 1), words)
        elif entry and int(entry[1]) < len(entries):
            title, text = entries[int(entry[1])]
            module = f'<p class="module">{escape(title.partition(".")[0])}</p>'
            self._send(title, f"<h1>{escape(title)}</h1>{module}<pre>{escape(text)}</pre>")
        else:
            self._send("Not found", "<h1>Not found</h1>", status=404)

    def log_message(self, format: str, *args: object) -> None:
        """The crawler's own progress is all that the demo shows."""

    def _results(self, words: str, page: int) -> str:
        matches = self.server.find(words)
        returned, end = matches[:RETURN_LIMIT], max(1, page) * PAGE_SIZE
        hits = "".join(map(self._hit, returned[end - PAGE_SIZE : end]))
        if not hits:
            return "<p>Nothing found.</p>"
        following = escape(urlencode({"words": words, "page": page + 1}))
        more = f'<a href="find?{following}">Next</a>' if end < len(returned) else ""
        return f"<p>{len(matches):,} matches</p><ol>{hits}</ol>{more}"

    def _hit(self, number: int) -> str:
        title, text = self.server.entries[number]
        return f'<li><a href="entry/{number}">{escape(title)}</a><p>{escape(text[:70])}…</p></li>'

    def _send(self, title: str, main: str, words: str = "", status: int = 200) -> None:
        page = FRAME.format(title=escape(title), home=HOME, words=escape(words), main=main)
        body = page.encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serving_docstrings(most: int, port: int = 0) -> Iterator[DocstringSite]:
    with DocstringSite(most, port) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
