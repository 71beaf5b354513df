"""Whether a site says that a query has more matches than it will show."""

from crawler.phrases.results import TOO_MANY_RESULTS
from crawler.phrases.waiting import TOO_MANY_REQUESTS


def says_too_many(message: str) -> bool:
    return bool(TOO_MANY_RESULTS.search(TOO_MANY_REQUESTS.removed_from(message)))
