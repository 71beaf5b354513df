"""Reads a stored page of results again, by its layout and today's settings."""

from dataclasses import replace
from urllib.parse import unquote

from crawler.messages import Response
from crawler.reading.forms.demands import read_lines
from crawler.reading.lists import ListLayout, read_list
from crawler.reading.record_pages import RecordPage, read_record_page
from crawler.reading.records import RecordLayout, read_records
from crawler.sandbox.pool import parsed
from crawler.search.discovery.layout import layout_pins
from crawler.search.fetching.reader import selectors_of
from crawler.search.profile import SiteProfile
from crawler.search.searching.hits import hit_of
from crawler.settings.site import DocumentSettings, SiteSettings
from crawler.source import Hit

SAID = ("title", "text", "fields")  # the others say which hits there are, and what names them


async def read_hits_again(
    response: Response, profile: SiteProfile, settings: SiteSettings
) -> list[tuple[str, Hit]]:
    """Each with the key that it has under the stored layout, since a key may be of its words."""

    async def hits(layout: ListLayout | RecordLayout) -> list[Hit]:
        if isinstance(layout, ListLayout):
            listing = await parsed(response, read_list, response, layout, None)
        else:
            listing = await parsed(response, read_records, response, layout, None)
        return [hit_of(entry, profile.identity) for entry in listing.entries]

    if profile.record_page:
        return await _record_again(response, profile, profile.record_page, settings.document)
    if (stored := profile.layout) is None:
        return []
    pins = layout_pins(settings, isinstance(stored, ListLayout))
    today = replace(stored, **{name: pins[name] for name in SAID if name in pins})
    before = await hits(stored)
    after = before if today == stored else await hits(today)
    keyed = before if len(before) == len(after) else after
    return [(old.key, new) for old, new in zip(keyed, after, strict=True)]


async def _record_again(
    response: Response, profile: SiteProfile, stored: RecordPage, own: DocumentSettings
) -> list[tuple[str, Hit]]:
    """Returns a record under each number that its page shows, since one of those is its key."""
    today = replace(stored, selectors=selectors_of(own))
    shown = " ".join([unquote(response.url), *await parsed(response, read_lines, response)])
    series = profile.register.series if profile.register else ()
    numbers = dict.fromkeys(number for each in series for number in each.numbers_in(shown))
    listings = [await parsed(response, read_record_page, response, today, n) for n in numbers]
    hits = (hit_of(entry, profile.identity) for each in listings for entry in each.entries)
    return [(hit.key, hit) for hit in hits]
