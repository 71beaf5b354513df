"""All that is in memory about one source: rebuilt from SQL, where each change goes back."""

from collections.abc import Callable

import sqlalchemy as sa

from crawler.harvest.catalog import Catalog, State
from crawler.harvest.doubts import Doubts
from crawler.harvest.journal import Journal
from crawler.harvest.lexicon import Lexicon
from crawler.harvest.logbook import Logbook
from crawler.harvest.records import Record, RecordRules, changes_between, may_depend_on_query
from crawler.harvest.yardstick import Yardstick
from crawler.query import Controls
from crawler.source import Content, Hit, ResultPage
from crawler.store import history
from crawler.store.threads import Arguments, Result
from crawler.strategy.moves import Answer, Ask, Brief
from crawler.strategy.strategy import Strategy

PARTIAL = (State.SNIPPET, State.FAILED, State.NO_TEXT)


class Crawl:
    def __init__(
        self,
        connection: sa.Connection,
        journal: Journal,
        brief: Brief,
        controls: Controls,
        rules: RecordRules,
    ) -> None:
        self.journal, self.rules = journal, rules
        self.inseparable: set[str] = set()  # keys of several records that nothing tells apart
        self._undecided: set[int] = set()
        self.source_id = journal.claim.source_id
        stored_terms = [(row[0], row[1]) for row in history.terms_of(connection, self.source_id)]
        self.catalog = Catalog(journal, Lexicon(journal, stored_terms), rules)
        self.strategy = Strategy(brief, self.catalog.lexicon.vocabulary, controls)
        self.logbook, self.doubts, self.yardstick = Logbook(journal), Doubts(), Yardstick()
        self.on_link: Callable[[int, Hit, str | None], None] = lambda number, hit, word: None
        self._replay(connection)

    @property
    def index_is_short(self) -> bool:
        return self.yardstick.is_short or self.strategy.absences.is_short

    def next_round(self) -> None:
        self.logbook.next_round()
        self.strategy.new_round()
        self.yardstick = Yardstick()

    async def record(self, ask: Ask, page: ResultPage) -> Answer:
        """Takes in a page of results. The session, its hits and its cursor commit together."""
        if self.logbook.round > 1:
            await self._notice_changes(page.hits)
        catalog, known = self.catalog, len(self.catalog.states)
        numbers, new = [], []
        for hit in page.hits:
            if (number := catalog.number_of(hit.key)) is None:
                number = len(catalog.states)
                new.append((hit, catalog.admit(hit, self.logbook.sessions + 1)))
            numbers.append(number)
        answer = Answer(tuple(dict.fromkeys(numbers)), page.total, page.ending)
        self._observe(self.logbook.write(ask, answer, len(new), page.cursor), ask, answer, len(new))
        for number, (hit, terms) in enumerate(new, known):
            if terms is None:
                self.on_link(number, hit, ask.query.word)
            else:
                self.strategy.learn(number, terms, hit.content is Content.SNIPPET)
        return answer

    def _observe(self, number: int, ask: Ask, answer: Answer, new: int) -> None:
        self.strategy.observe(ask, answer)
        self.yardstick.observe(ask, answer)
        self.doubts.observe(number, ask, answer, new)

    async def mark_as_snippets(
        self, state: State, is_marked: Callable[[Record], bool], withheld: str | None
    ) -> None:
        """Corrects the documents that were stored as whole before the evidence came."""
        marked = await self.read(
            history.each_document, lambda row: row.state == state and is_marked(row)
        )
        for number, _ in marked:
            self.catalog.mark_as_snippet(number, withheld)

    async def _notice_changes(self, hits: tuple[Hit, ...]) -> None:
        seen: set[int] = set()
        for hit in hits:
            number = self.catalog.number_of(hit.key)
            if number is None or number in seen:
                continue
            if number in self.logbook.round_documents and number not in self._undecided:
                continue
            seen.add(number)
            self.catalog.clear_vanished(number)
            state = self.catalog.states[number]
            if state is State.GONE and hit.content is Content.LINKED:
                self.on_link(number, hit, None)
            elif state is State.INLINE and hit.content is Content.INLINE:
                await self._compare(number, hit)

    async def _compare(self, number: int, hit: Hit) -> None:
        self._undecided.discard(number)
        if self.catalog.is_unchanged(number, hit):
            self.catalog.check_off(number)
            return
        stored = await self.stored(number)
        changes = changes_between(stored, hit, None) if self.rules.varying is None else []
        if changes and all(map(may_depend_on_query, changes)):
            self._undecided.add(number)  # until it is known what varies with the query
        else:
            self.catalog.revise(stored, hit)

    async def stored(self, number: int) -> history.AnyRow:
        return await self.read(history.document, number)

    async def read(
        self, work: Callable[[sa.Connection, int, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """Reads this source's rows, with all that has been noted so far."""
        await self.journal.commit()
        return await self.journal.store.read(work, self.source_id, *arguments)

    def _replay(self, connection: sa.Connection) -> None:
        documents = iter(history.documents_of(connection, self.source_id))
        states = self.catalog.states
        for row in history.sessions_of(connection, self.source_id):
            while self.logbook.round < row.round:
                self.next_round()
            ask, answer = self.logbook.recall(row)
            if answer:
                self._observe(row.number, ask, answer, row.new_documents)
            for _ in range(row.new_documents):
                if (terms := self.catalog.recall(next(documents))) is not None:
                    self.strategy.learn(len(states) - 1, terms, states[-1] in PARTIAL)
        while self.logbook.round < self.journal.progress["round"]:
            self.next_round()
