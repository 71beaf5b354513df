"""Whether two texts have mostly the same words."""

from collections.abc import Set

from crawler.reading.terms import split_words

LIKENESS = 0.6  # a snippet may carry a date, an author or a cut word that its page lacks
OPENING = 5000  # characters: enough to tell pages apart


def words_of(text: str, *titles: str, most: int | None = OPENING) -> set[str]:
    """Without the titles, which a paywall leaves standing, or numbers, such as a request's id."""
    text = text[:most]
    for title in titles:
        text = text.replace(title, " ", 1)
    return set(filter(str.isalpha, split_words(text)))


def resembles(expected: Set[str], found: Set[str], likeness: float = LIKENESS) -> bool:
    return bool(expected) and len(expected & found) >= likeness * len(expected)
