"""What files and raw responses cost: CPU, memory and the database's size."""

import argparse
import inspect
import random
import textwrap
from pathlib import Path

from benchmarks.running.measure import cost_of, scratch_crawler
from tests.support.files import pdf
from tests.support.library import Library, generate_books
from tests.support.server import Asked, Reply

# Most of a real page is scripts and menus. Source code compresses about as they do.
SCRIPT = f"<script>{inspect.getsource(argparse)[:70_000].replace('<', '')}</script>"
MENU = "".join(f'<a href="/section/{number}">Section {number}</a>' for number in range(150))
PDF_PAGES = 15


class Repository(Library):
    def __init__(self, pages: int, files: int, kilobytes: int) -> None:
        books = generate_books(pages, words=400).items()
        super().__init__({n: (title, f"history {text}") for n, (title, text) in books}, pages, 100)
        self.files, self.kilobytes = files, kilobytes

    def answer(self, asked: Asked) -> Reply | None:
        if not asked.path.startswith("/file/"):
            return super().answer(asked)
        number = int(Path(asked.path).stem)
        page = "\n".join(textwrap.wrap(self.books[number][1], 90)[:60])
        pictures = random.Random(number).randbytes(self.kilobytes << 10)
        return Reply(pdf(*[page] * PDF_PAGES, padding=pictures), kind="application/pdf")

    def book(self, number: int, asked: Asked) -> Reply:
        title, text = self.books[number]
        link = f'<a href="/file/{number}.pdf">Download</a>' * (number <= self.files)
        page = self.framed(title, f"<h1>{title}</h1><p>{text}</p>{link}", head=SCRIPT)
        return Reply(page.body.replace("</nav>", f"{MENU}</nav>"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--files", type=int, default=100, help="how many of them have a PDF")
    parser.add_argument("--kilobytes", type=int, default=500, help="of pictures in each PDF")
    parser.add_argument("--keep", nargs="+", choices=("true", "false"), default=("true", "false"))
    args = parser.parse_args()
    for keep in args.keep:
        with (
            Repository(args.pages, args.files, args.kilobytes) as site,
            scratch_crawler() as crawler,
        ):
            settings = f'url = "{site.url}"\nseed_words = ["history"]\nkeep_responses = {keep}'
            limits = "--rate", "0", "--max-documents", args.pages
            cost = cost_of(crawler.start("harvest", crawler.source_file(settings), *limits))
            files = crawler.value("SELECT count(text) FROM attachments")
            print(
                f"keep_responses = {keep}: {crawler.status()['documents']:,} pages, {files} PDFs, "
                f"{cost.cpu_seconds:.1f} CPU s, {cost.peak_megabytes} MB at most, "
                f"database of {Path(crawler.db).stat().st_size >> 20} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
