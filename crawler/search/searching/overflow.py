"""Recognises the answer of a site that lists nothing for a query with too many matches."""

from crawler.reading.listing import Listing, Verdict
from crawler.reading.too_many import says_too_many
from crawler.search.profile import SiteProfile


def is_overflow(listing: Listing, profile: SiteProfile) -> bool:
    """For a query's first page."""
    if listing.verdict is Verdict.NOTHING:
        return bool(listing.total and listing.total.count and profile.record_layout)
    if listing.verdict not in (Verdict.REJECTED, Verdict.UNKNOWN):
        return False
    return says_too_many(listing.message) or (profile.too_many or "\0") in listing.message
