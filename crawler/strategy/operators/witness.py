"""Two words and two documents, by which the meaning of any spelling can be told."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crawler.strategy.arrays import largest
from crawler.strategy.knowledge import Knowledge

CANDIDATES, PAIRS = 200, 10
PLAIN_TRIES, FIRST_WORDS = 2, 4
CONTENT_WORD = 6  # letters; shorter words are more often ones that a source ignores


@dataclass(frozen=True)
class Witness:
    """Both documents match `common`, and `inside` is ranked first. Only it matches `rare`.

    So AND must keep `inside` and lose `outside`, and NOT must do the opposite. That holds under
    any ranking, with stemming, and with no totals.
    """

    common: str
    rare: str
    inside: int
    outside: int
    sure: bool = False  # all the matches of `rare` were seen; if not, its own text must vouch


def common_word(knowledge: Knowledge) -> str | None:
    """An unsent word that several known documents hold, and that is unlikely to be a stop word."""
    sample, words = knowledge.sample, knowledge.vocabulary.words
    frequencies = sample.frequencies
    usable = knowledge.unsent & (frequencies >= 2)
    usable &= frequencies <= max(3, len(sample.learned) // 3)
    terms = largest((frequencies * usable).astype(float), CANDIDATES)
    found = [words[term] for term in terms if usable[term]]
    return max(found, key=lambda word: min(len(word), CONTENT_WORD) * word.isalpha(), default=None)


def find_witness(
    knowledge: Knowledge, common: str, hits: tuple[int, ...], tries: int
) -> Witness | None:
    """Picks from the hits of `common` whose terms are known. The source has yet to confirm it.

    Later tries keep to the first words of a document, for some sources search titles only.
    """
    sample, words, unsent = knowledge.sample, knowledge.vocabulary.words, knowledge.unsent
    learned = [hit for hit in hits if sample.lengths[hit]]
    first = FIRST_WORDS if tries > PLAIN_TRIES and tries % 2 else None
    found: list[Witness] = []
    for inside, outside in pairwise(learned[:PAIRS]):
        terms = np.setdiff1d(sample.terms_of(inside).ids[:first], sample.terms_of(outside).ids)
        terms = terms[unsent[terms]]
        rarest = terms[np.argsort(sample.frequencies[terms], kind="stable")[:CANDIDATES]]
        found += [Witness(common, words[term], inside, outside) for term in rarest]

    def rarity(witness: Witness) -> tuple[bool, int, int]:
        word = witness.rare
        frequency = int(sample.frequencies[knowledge.vocabulary.ids[word]])
        return word.isalpha(), -frequency, min(len(word), 2 * CONTENT_WORD)

    return max(found, key=rarity, default=None)
