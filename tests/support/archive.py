"""A repository whose search covers only titles and abstracts, and whose PDFs can go wrong."""

import json
import re

from tests.support import files
from tests.support.library import Library
from tests.support.server import Reply

FAULTS = ("forbidden", "signed", "unlinked", "no text", "signed, no text", "missing", "damaged")


class Archive(Library):
    """`papers` has each book's files, as texts by name. `faults` has what is wrong with some."""

    def __init__(self, count=10):
        numbers = range(1, count + 1)
        super().__init__({n: (f"Volume {n}", f"history of place{n} in brief") for n in numbers})
        self.papers = {n: {f"paper{n}": f"findings about river{n} " * 8 + "end"} for n in numbers}
        self.shelves = {n: f"shelf{n}" for n in numbers}
        self.faults, self.signature = {}, 0

    def links(self, number):
        fault = self.faults.get(number, "")
        query = f"?grant={self.signature + ('signed' in fault)}"
        names = () if fault == "unlinked" else self.papers[number]
        return [f"/file/{number}/{name}.pdf{query}" for name in names]

    def answer(self, asked):
        if not (file := re.fullmatch(r"/file/(\d+)/(\w+)\.pdf", asked.path)):
            return super().answer(asked)
        fault, text = self.faults.get(int(file[1]), ""), self.papers[int(file[1])].get(file[2])
        if fault in ("forbidden", "signed"):
            return Reply("<h1>Forbidden</h1>", 403)
        if fault == "missing" or text is None:
            return None
        body = files.pdf(None if "no text" in fault else text)
        return Reply(body[:40] if fault == "damaged" else body, kind="application/pdf")

    def results(self, asked):
        reply = super().results(asked)
        if asked.path != "/api":
            return reply
        page = json.loads(reply.body)
        for item in page["items"]:
            item |= {"url": f"/book/{item['id']}", "shelf": self.shelves[item["id"]]}
            item |= {"pdf_url": links[0]} if (links := self.links(item["id"])) else {}
            item |= {"text": ""} if self.faults.get(item["id"]) == "empty" else {}
        return Reply(json.dumps(page), kind="application/json")

    def book(self, number, asked):
        title, text = self.books[number]
        if self.faults.get(number) == "gone":
            return None
        if self.faults.get(number) == "empty":
            return self.framed("", "")
        links = "".join(f'<a href="{link}"><img alt=PDF></a>' for link in self.links(number))
        facts = f"<dl><dt>Shelf<dd>{self.shelves[number]}</dl>"
        return self.framed(title, f"<h1>{title}</h1>{facts}<p>{text}<div class=files>{links}</div>")

    def source_file(self, crawler, way="url", document="", top=""):
        inline = "[results]\ninline = true\n" if way == "api" else ""
        return crawler.source_file(
            f'name = "site"\nurl = "{getattr(self, way)}"\nseed_words = ["history"]\n{top}\n'
            f"{inline}[document]\n{document}"
        )
