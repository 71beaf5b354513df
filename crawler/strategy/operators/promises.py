"""How many new documents a query session should bring, if it were spent on a part."""

from math import inf

from crawler.strategy.operators.parts import Part

LATEST, FADING = 12, 0.8  # a part's next child is judged by so many, each older one weighing less
TRUST = 10  # full pages that an exact part is credited with


def of_reading(part: Part) -> float:
    """Its next page."""
    reading, paging = part.reading, part.ruler.paging
    page = reading and reading.next_page
    if not reading or not page or page > (paging.last_page or inf) or part.peels or part.slices:
        return 0.0
    pages = len(reading.pages)
    if part.exact:
        return (reading.new + TRUST * paging.size) / (pages + TRUST)
    if not reading.total:
        return (reading.new + 0.1 * paging.size) / (pages + 1)
    unread = max(1, reading.total.count - reading.hits)
    unseen = min(unread, max(0, reading.total.count - part.known - reading.new))
    by_total = unseen / -(-unread // paging.size)
    by_pages = reading.new / pages * min(1, unread / paging.size)
    return (3 * by_total + pages * by_pages) / (3 + pages)


def of_exact_peel(part: Part) -> float:
    """Its first pages mislead, for what a source ranks first is mostly known."""
    return 2 * (part.new + 2 * TRUST * part.ruler.paging.size) / (len(part.pages) + 2 * TRUST)


def of_another(part: Part, children: list[Part], hope: float) -> float:
    """One more child like the latest. With none to go by, it is `hope` of a page."""
    gain, cost = 2 * hope * part.ruler.paging.size, 2.0
    for child in children[-LATEST:]:
        sessions = max(1, len(child.pages))
        weight = min(sessions, 5)
        gain = FADING * gain + weight * child.new / sessions
        cost = FADING * cost + weight
    return gain / cost
