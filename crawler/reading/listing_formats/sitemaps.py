"""Reads a sitemap or an index of them: XML or plain text, packed with gzip or not."""

import gzip
import io
import zlib

from crawler.errors import Refused, Trouble
from crawler.messages import PAGE_BYTES, Response
from crawler.reading.html import web_url
from crawler.reading.listing import Entry
from crawler.reading.listing_formats.file import ListingFile, latest_moment
from crawler.reading.xml import parse_xml

MOST_LINKS = 200_000  # four times what the protocol allows


def read_sitemap(response: Response) -> ListingFile:
    body = _unpacked(response.body).removeprefix(b"\xef\xbb\xbf").lstrip()
    is_index, rows = False, list[tuple[str | None, str | None]]()
    if body.startswith((b"http://", b"https://")):
        rows = [(line, None) for line in body.decode(errors="replace").splitlines()]
    else:
        root = parse_xml(body)
        name = "" if root is None else str(root.tag).rpartition("}")[2]
        if root is None or name not in ("urlset", "sitemapindex"):
            raise Trouble("it is not a well-formed sitemap")
        is_index = name == "sitemapindex"
        listed = root.iterchildren("{*}url", "{*}sitemap")
        rows = [(each.findtext("{*}loc"), each.findtext("{*}lastmod")) for each in listed]
    if len(rows) > MOST_LINKS:
        raise Refused(f"it has {len(rows):,} links, and the limit is {MOST_LINKS:,}")
    dates = {url: day for link, day in rows if link and (url := web_url(response.url, link))}
    if is_index:
        return ListingFile(children=tuple(dates))
    entries = tuple(Entry(None, url, "", "", whole=False) for url in dates)
    return ListingFile(entries, modified={u: latest_moment(day) for u, day in dates.items() if day})


def _unpacked(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(PAGE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise Trouble("its gzip is broken") from None
    if len(body) > PAGE_BYTES:
        raise Refused(f"unpacked, it is larger than {PAGE_BYTES >> 20} MB")
    return body
