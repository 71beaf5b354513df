"""Sends the commonest words once, before any estimate is given.

An audit draws small terms only, and the selector expects nothing of large ones. So neither meets
a mass of documents, such as form letters, that shares only everyday words with the rest.
"""

from crawler.strategy.arrays import largest
from crawler.strategy.history import AUDIT, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.knowledge import Knowledge

SWEEP = "sweep"  # marks their notes
WORDS = 24  # under 1% of a harvest of 20,000 documents at ten a page
STOP_WORDS = 25  # the language's first, which most engines ignore
EVERYDAY = 3  # its next ones are likelier in a form letter than the source's own, by about this
SHORTEST = 3  # letters of ASCII: engines ignore shorter words
CANDIDATES = 100


class Sweep:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._left = WORDS

    def observe(self, session: Session) -> None:
        self._left -= SWEEP in session.ask.note

    def propose(self) -> PageRequest | None:
        if self._left <= 0:
            return None
        knowledge, ids = self._knowledge, self._knowledge.vocabulary.ids
        frequencies = knowledge.sample.frequencies
        scores = frequencies * (knowledge.unsent & (frequencies > 1))
        for rank, word in enumerate(knowledge.brief.function_words):
            if word in ids:
                scores[ids[word]] *= 0 if rank < STOP_WORDS else EVERYDAY
        for term in largest(scores.astype(float), CANDIDATES).tolist():
            word = knowledge.vocabulary.words[term]
            if scores[term] and (len(word) >= SHORTEST or not word.isascii()):
                return PageRequest(knowledge.query(term), 1, AUDIT, {SWEEP: True})
        return None
