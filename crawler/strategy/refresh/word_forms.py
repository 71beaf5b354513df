"""The other words that a search finds too, on a site that stems or matches parts of words."""

import numpy as np

from crawler.strategy.refresh.cover import Cover
from crawler.strategy.stats import SourceStats

SURPLUS = 1.15  # times a word's holders: new and missed documents explain a total up to that
ENDING, SHORTEST_STEM = 3, 3  # letters
LEAST_SHARE = 0.002  # of the documents; rarer forms cover little, and there are very many


def other_forms(stats: SourceStats, cover: Cover, term: int, known_matches: float) -> list[int]:
    """Returns the words most like a term, for as many documents as its total has room for."""
    matches, words = set(cover.holders(term).tolist()), stats.vocabulary.words
    if known_matches <= SURPLUS * len(matches):
        return []
    word, unlikeness = words[term], {}
    is_common = stats.sample.frequencies[: cover.terms] > LEAST_SHARE * stats.known_at_start
    stem = word[: max(SHORTEST_STEM, len(word) - ENDING)]
    for other in np.flatnonzero(is_common).tolist():
        if other != term and (word in (form := words[other]) or form.startswith(stem)):
            shared = max(end for end in range(len(word) + 1) if form.startswith(word[:end]))
            unlikeness[other] = len(word) + len(form) - 2 * shared
    forms = []
    for other in sorted(unlikeness, key=unlikeness.__getitem__):
        if len(more := matches.union(cover.holders(other).tolist())) <= known_matches:
            matches = more
            forms.append(other)
    return forms
