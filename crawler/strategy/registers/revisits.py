"""Brings known entries back, to see whether they have changed or gone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from crawler.query import Query
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.registers.answers import Answers


@dataclass
class EntrySearch:
    """Sends the query that listed an entry before, which brings its neighbours back too."""

    answers: Answers
    found_by: Mapping[int, Query]
    _asked: dict[int, Query] = field(default_factory=dict)

    @property
    def vanished(self) -> Sequence[int]:
        results = self.answers.results
        unseen = (pair for pair in self._asked.items() if pair[0] not in self.answers.hits)
        return [number for number, query in unseen if self.answers.is_whole(results[query])]

    def requests_for(self, document: int) -> Iterator[PageRequest]:
        if document not in self.answers.hits and document in self.found_by:
            query = self.found_by[document]
            hits = self.answers.hits
            yield from self.answers.read(query, lambda _: document not in hits, afresh=True)
            self._asked[document] = query
