"""The sites behind the saved databases of format 2. If they change, run make.py again."""

import re
from html import escape

from tests.store.formats.proxy import ORIGIN, route
from tests.support.files import pdf
from tests.support.library import Library, generate_books
from tests.support.listings import MappedLibrary
from tests.support.register import Firms, entries
from tests.support.server import Reply

FILES, REGISTER, PLAIN = (f"127.0.0.2:{port}" for port in (8002, 8003, 8004))
URLS = {
    "files": f"http://{FILES}/",
    "register": f"http://{REGISTER}/",
    "listing": f"{ORIGIN}/",
    "refreshed": f"http://{PLAIN}/",
}
SIZE = 60


class Sites(MappedLibrary):
    def __init__(self):
        super().__init__(SIZE)
        self.origin, self.url, self.cap = ORIGIN, f"{ORIGIN}/", 20
        self.firms = Firms(rows=entries(SIZE))
        self.papers = generate_books(SIZE, seed=1)

    def answer(self, asked):
        if asked.headers["host"] == REGISTER:
            return self.firms(asked)
        if asked.headers["host"] == PLAIN:
            return Library.answer(self, asked)
        if asked.headers["host"] != FILES:
            return super().answer(asked)
        if file := re.fullmatch(r"/file/(\d+)\.pdf", asked.path):
            return Reply(pdf(self.papers[int(file[1])][1]), kind="application/pdf")
        if page := re.fullmatch(r"/book/(\d+)", asked.path):
            title, text = self.books[int(page[1])]
            link = f'<a href="/file/{page[1]}.pdf">Download PDF</a>'
            return self.framed(title, f"<h1>{escape(title)}</h1><p>{escape(text)}</p>{link}")
        return Library.answer(self, asked)


def half_harvest(crawler):
    """Leaves three sources half done, and one with an earlier version and a gone document."""
    with Sites() as sites:
        route(crawler, sites, URLS)
        crawler.harvest("files.toml", "--max-requests", 75)
        crawler.harvest("register.toml", "--max-documents", SIZE // 2)
        crawler.harvest("listing.toml", "--max-requests", 45)
        crawler.harvest("refreshed.toml")
        edited = sites.books | {1: (sites.books[1][0], f"{sites.books[1][1]} herons")}
        sites.stock({number: book for number, book in edited.items() if number != 2})
        crawler.harvest("refreshed.toml", "--refresh")
