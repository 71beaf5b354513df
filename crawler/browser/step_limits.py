"""How much a page may load in one step, such as a load or a search."""

from collections import Counter

from crawler.errors import Refused
from crawler.messages import Request, Response

MOST_REPEATS = 4
MOST_REQUESTS = 300  # that bring no new data of the site's; they end a page that polls or loops
MOST_WITH_DATA = 5000  # for a page that builds its index from every document; 83 minutes at rate 1
MOST_BYTES = 128 << 20
_DIGITS = b"0123456789"  # a clock or a counter is no new data


class CutOff(Refused):
    """The page lacks something that it asked for, because of one of our limits."""


class StepLimits:
    def __init__(self) -> None:
        self._asked: Counter[tuple[str, str | None]] = Counter()
        self._bodies: set[int] = set()
        self._same_again: Counter[str] = Counter()  # answers that had come before, by their path
        self._spent = self._bytes = 0

    def take(self, request: Request) -> None:
        """Raises if the request is one too many: CutOff, unless it would bring nothing new."""
        self._asked[key := (request.url, request.body)] += 1
        is_spent = self._spent >= MOST_REQUESTS
        is_polling = self._same_again[request.url.partition("?")[0]] >= MOST_REPEATS
        if self._asked[key] > MOST_REPEATS or (is_spent and is_polling):
            raise Refused("the page makes request after request")
        if is_spent or self._asked.total() > MOST_WITH_DATA:
            most = MOST_REQUESTS if is_spent else MOST_WITH_DATA
            raise CutOff(f"the page makes over {most:,} requests at a time")
        if self._bytes > MOST_BYTES:
            raise CutOff(f"the page loads over {MOST_BYTES >> 20} MB at a time")
        self._spent += 1

    def note(self, request: Request, response: Response, is_data: bool) -> None:
        """Counts an answer. New data of the site's does not count towards `MOST_REQUESTS`."""
        self._bytes += len(response.body)
        if (body := hash(response.body.translate(None, _DIGITS))) in self._bodies:
            self._same_again[request.url.partition("?")[0]] += 1
        elif is_data and response.status == 200:
            self._spent -= 1
        self._bodies.add(body)
