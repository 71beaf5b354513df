"""Counts the rows that stand among the hits and are dropped, since they have no link."""

from crawler.omissions import Omission
from crawler.reading.listing import Listing
from crawler.search.profile import Scope

KEY = "the rows with no link"
FEWEST = 3  # different ones; a row of sums or a notice is the same on every page
ADVICE = "If they are documents, say where a hit has its link with `link` under [results]"


class UnlinkedRows:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._seen = scope, set[str]()

    def notice(self, listing: Listing) -> None:
        if listing.total:
            return  # it counts them, so the strategy knows that they are missing
        self._seen.update(listing.unlinked)
        count, stored = len(self._seen), self._scope.omitted.get(KEY)
        if count >= FEWEST and not (stored and stored.count >= count):  # as after a restart
            example = f"at least {count:,} rows among the hits have no link, and were not stored"
            self._scope.omitted[KEY] = Omission(
                "unlinked row", count, example, ADVICE, documents=count
            )
