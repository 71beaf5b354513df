"""The library with a sitemap, with OAI-PMH, and with feeds."""

import gzip
from datetime import date
from html import escape

from tests.support.library import Library, generate_books
from tests.support.server import Reply

OLD = "2020-01-01"
NO_RECORDS = '<error code="noRecordsMatch"/>'


def xml(text):
    return Reply(text, kind="application/xml")


def sitemap(outer, inner, rows):
    entries = "".join(
        f"<{inner}><loc>{url}</loc><lastmod>{day}</lastmod></{inner}>" for url, day in rows
    )
    return f'<{outer} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{outer}>'


class MappedLibrary(Library):
    """An index names a sitemap of tags and two of books, each packed."""

    def __init__(self, books=200):
        super().__init__(books)
        self.listed, self.dates, self.first_maps = list(self.books), {}, []

    def answer(self, asked):
        if reply := super().answer(asked):
            return reply
        if asked.path == "/robots.txt":
            return Reply(f"User-agent: *\nDisallow: /private\nSitemap: {self.origin}/maps.xml")
        if asked.path == "/maps.xml":
            own = [f"{self.origin}/map/{name}" for name in ("tags", "0", "1")]
            return xml(
                sitemap("sitemapindex", "sitemap", [(u, OLD) for u in self.first_maps + own])
            )
        if asked.path == "/map/tags":
            return Reply("\n".join(f"{self.origin}/tag/{n}" for n in range(30)), kind="text/plain")
        if asked.path in ("/map/0", "/map/1"):
            numbers = (n for n in self.listed if n % 2 == int(asked.path[-1]))
            rows = [(f"{self.url}book/{n}", self.dates.get(n, OLD)) for n in numbers]
            packed = gzip.compress(sitemap("urlset", "url", rows).encode())
            return Reply(packed, kind="application/gzip")
        return None


class Repository(Library):
    """OAI-PMH at /oai?mode=oai. A `bent` one wants its arguments again, and ends with token 0."""

    def __init__(self, books=45, bent=False):
        super().__init__(books)
        self.oai, self.bent = f"{self.origin}/oai?mode=oai", bent
        self.dates, self.deleted, self.epoch, self.most = {}, set(), 0, None

    def touch(self, *numbers):
        self.dates |= dict.fromkeys(numbers, date.today().isoformat())

    def answer(self, asked):
        if (reply := super().answer(asked)) or asked.path != "/oai":
            return reply
        inner = self.records(asked.params)
        return xml(f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">{inner}</OAI-PMH>')

    def records(self, params):
        token = params.get("resumptionToken")
        wants_prefix = self.bent or not token
        if params.get("mode") != "oai" or wants_prefix != ("metadataPrefix" in params):
            return '<error code="badArgument">No</error>'
        epoch, start, since = (token or f"{self.epoch}|0|{params.get('from', '')}").split("|")
        if int(epoch) != self.epoch:
            return '<error code="badResumptionToken">Expired</error>'
        found = [n for n in self.books if self.dates.get(n, OLD) >= since]
        if not found:
            return NO_RECORDS
        end = int(start) + 10
        token = f"{epoch}|{end}|{since}" if end < (self.most or len(found)) else "0" * self.bent
        records = "".join(map(self.record, found[int(start) : end]))
        token = f'<resumptionToken completeListSize="{len(found)}">{token}</resumptionToken>'
        return f"<ListRecords>{records}{token}</ListRecords>"

    def record(self, number):
        title, text = map(escape, self.books[number])
        head = f"<identifier>oai:{number}</identifier><datestamp>{self.dates.get(number, OLD)}"
        if number in self.deleted:
            return f'<record><header status="deleted">{head}</datestamp></header></record>'
        return (
            f"<record><header>{head}</datestamp></header><metadata><dc><title>{title}</title>"
            f"<description>{text}</description><subject>shelf {number % 3}</subject>"
            f"<identifier>{self.url}book/{number}</identifier></dc></metadata></record>"
        )


def atom(site, numbers, head=""):
    entries = "".join(
        f"<entry><id>urn:{n}</id><title>{site.books[n][0]}</title>"
        f"<content>{site.books[n][1]}</content></entry>"
        for n in numbers
    )
    return xml(
        f'<feed xmlns="http://www.w3.org/2005/Atom"><title>All</title>{head}{entries}</feed>'
    )


class CappedRepository(Repository):
    """Lists no more than `cap` records for any dates, and then ends its list properly."""

    def __init__(self, books, cap, stamp, counts=False):
        super().__init__(generate_books(books, words=4))
        self.cap, self.counts, self.dates = cap, counts, {n: stamp(n) for n in self.books}
        self.size = 50

    def records(self, params):
        first = f"0|{params.get('from', '')}|{params.get('until', '')}"
        start, since, until = params.get("resumptionToken", first).split("|")
        if {len(since), len(until)} - {0, len(self.dates[1])}:
            return '<error code="badArgument">Granularity</error>'
        found = [n for n in self.books if since <= self.dates[n] <= (until or "9")]
        listed, end = found[: self.cap], int(start) + self.size
        size = f' completeListSize="{len(found)}"' * self.counts
        token = f"{end}|{since}|{until}" * (end < len(listed))
        token = f"<resumptionToken{size}>{token}</resumptionToken>" * bool(token or self.cap)
        records = "".join(map(self.record, listed[int(start) : end]))
        return f"<ListRecords>{records}{token}</ListRecords>" if found else NO_RECORDS
