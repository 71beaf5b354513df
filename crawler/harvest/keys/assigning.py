"""Gives each hit the key of its own document, whatever keys the source hands out."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, count, takewhile

from crawler.errors import Trouble
from crawler.harvest.keys.shared import Conflict, PageAddress, SharedKeys, finer_keys, has_parts_of
from crawler.harvest.keys.tokens import (
    TITLE_ALONE,
    TITLE_AND_SNIPPET,
    TWINS_THAT_SHOW_TOKENS,
    WATCHED,
    TokenKeys,
    Watched,
    is_in_another_folder,
    renamed,
    shows_snippet,
    words_held,
)
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.records import Record, values_of
from crawler.harvest.state.sessions import query_of
from crawler.reading.stable_text import stable_text
from crawler.reading.terms import split_words
from crawler.source import Content, Document, Hit
from crawler.store import history
from crawler.store.schema import DocumentState

# Conflicts that were edits, or one document listed twice. After so many, one in 25 is tested.
TESTS_IN_VAIN, SPOT_CHECK = 4, 25

FOLDER_WORDS = 4

AskAgain = Callable[[PageAddress], Awaitable[Sequence[Hit]]]


class KeyAssigner:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._source, self._rules = crawl, crawl.source, crawl.rules
        self._shared = SharedKeys(crawl.rules)
        self._tokens = TokenKeys(crawl.rules, crawl.source.key_of_link)
        self._resolved: dict[int, str] = {}
        self._words: dict[int, tuple[DocumentState, set[str]]] = {}  # as it was in that state
        self._round = crawl.sessions.round
        self._conflicts = self._tests_in_vain = self._folders_in_vain = 0
        self._is_watching = False

    async def study(self, pages: Sequence[tuple[PageAddress, Sequence[Hit]]]) -> None:
        """Discovery repeats a search, which shows tokens before any is stored as a key."""
        for (one, before), (other, after) in combinations(pages, 2):
            if one == other and not self._rules.key_from and (pairs := renamed(before, after)):
                await self._learn_lasting_keys(*pairs[0], after)

    async def assign(
        self, page: PageAddress, hits: Sequence[Hit], ask_again: AskAgain | None
    ) -> list[Hit]:
        """`ask_again` sends a page once more, where only that can tell what a hit is."""
        hits = list(map(self._as_stored, hits))
        if self._round != self._crawl.sessions.round:  # edits between rounds are no conflicts
            self._round = self._crawl.sessions.round
            self._shared.forget_sightings()
        if page.query.is_listing and self._crawl.has_checked_listing:
            return await self.keyed(hits)  # the search's own hits show whether its keys hold
        if self._rules.key_from is None and not page.query.is_listing:
            hits = await self._test_for_tokens(page, hits, ask_again)
        while True:
            keyed = await self.keyed(hits)
            conflicts = await self._conflicts_with_stored(keyed) + self._shared.notice(page, keyed)
            if not (ask_again and await self._learn_finer_keys(conflicts, keyed, ask_again)):
                break
        for hit in keyed:
            self._tokens.watch(hit, hit.key, page)
        return keyed

    async def keyed(self, hits: Sequence[Hit]) -> list[Hit]:
        hits = list(map(self._as_stored, hits))
        if self._rules.key_from:
            hits = [replace(hit, key=self._lasting_key(hit)) for hit in hits]
        by_snippet = self._rules.key_from == TITLE_AND_SNIPPET
        if self._rules.key_from == TITLE_ALONE and not self._rules.key_parts:
            uses = Counter(hit.key for hit in hits if hit.content is Content.LINKED)
            self._crawl.documents.note_inseparable(key for key, times in uses.items() if times > 1)
        if not (self._rules.key_parts or by_snippet):
            return list(hits)
        find = self._by_snippet if by_snippet else self._by_parts
        on_page: dict[str, Hit] = {}
        keyed = []
        for hit in hits:
            key = await find(hit, on_page)
            on_page.setdefault(key, hit)
            keyed.append(replace(hit, key=key))
        return keyed

    def _as_stored(self, hit: Hit) -> Hit:
        """Returns the hit under the first of its keys that a document has."""
        for key in (hit.key, *hit.other_keys) if hit.other_keys else ():
            if self._crawl.documents.number_of(key) is not None:
                return replace(hit, key=key, other_keys=())
        return hit

    def _lasting_key(self, hit: Hit) -> str:
        """Returns the one that a document has from another reading of this hit, or else its own."""
        if hit.keyed_as:
            key = self._tokens.lasting_key(hit.keyed_as)
            if self._crawl.documents.number_of(key) is not None:
                return key
        return self._tokens.lasting_key(hit)

    async def _by_parts(self, hit: Hit, on_page: dict[str, Hit]) -> str:
        """The first record with a key keeps it as it is, and each other gets a longer one."""
        parts = self._rules.key_parts
        readings = [hit.keyed_as, hit] if hit.keyed_as else [hit]
        keys = finer_keys(hit.key, values_of(hit), parts)
        if (name := hash(keys[-1])) not in self._resolved:
            if hit.keyed_as:
                former = finer_keys(hit.key, values_of(hit.keyed_as), parts)
                number_of = self._crawl.documents.number_of
                keys = [b if number_of(a) is None else a for a, b in zip(former, keys, strict=True)]
            for key in keys:
                if self._is_forgotten(key):
                    continue
                holder: Record | None = on_page.get(key)
                if not holder and (number := self._crawl.documents.number_of(key)) is not None:
                    holder = await self._crawl.stored(number)
                if holder is None or any(has_parts_of(holder, each, parts) for each in readings):
                    break
            self._resolved[name] = self._unless_forgotten(key, keys)
        return self._resolved[name]

    async def _by_snippet(self, hit: Hit, on_page: dict[str, Hit]) -> str:
        """Documents with one title are numbered. A copy that slips through shows once fetched."""
        documents, name = self._crawl.documents, hash((hit.key, hit.text))
        if (known := self._resolved.get(name)) and known not in on_page:
            return known
        for key in (each for each in _numbered(hit.key) if each not in on_page):
            if (number := documents.number_of(key)) is None:
                break
            state = documents.state_of(number)
            if self._words.get(number, (None,))[0] is not state:
                self._words[number] = state, words_held(await self._crawl.stored(number))
            if state is not DocumentState.DUPLICATE and shows_snippet(self._words[number][1], hit):
                break
        free = (each for each in _numbered(hit.key) if each not in on_page)
        self._resolved[name] = self._unless_forgotten(key, takewhile(key.__ne__, free))
        return self._resolved[name]

    def _unless_forgotten(self, key: str, namesakes: Iterable[str]) -> str:
        """Nothing is left to compare a forgotten document with, so any new namesake may be it."""
        is_new = self._crawl.documents.number_of(key) is None
        return next(filter(self._is_forgotten, namesakes), key) if is_new else key

    def _is_forgotten(self, key: str) -> bool:
        return self._crawl.documents.is_forgotten(self._crawl.documents.number_of(key))

    async def _conflicts_with_stored(self, hits: Sequence[Hit]) -> list[Conflict]:
        documents, conflicts = self._crawl.documents, []
        for hit in hits:
            number = documents.number_of(hit.key)
            if number is None or (hit.content is Content.LINKED and hit.url == hit.key):
                continue
            if documents.note_title(number, hit.title):
                conflicts.append(self._shared.conflict_with(await self._crawl.stored(number), hit))
        return list(filter(None, conflicts))

    async def _learn_finer_keys(
        self, conflicts: list[Conflict], hits: Sequence[Hit], ask_again: AskAgain
    ) -> bool:
        if not conflicts:
            return False
        self._conflicts += 1
        if self._tests_in_vain >= TESTS_IN_VAIN and self._conflicts % SPOT_CHECK:
            return False
        page = conflicts[0].page
        again = await self.keyed(await ask_again(page))
        if any(self._shared.settle(each, again, hits) for each in conflicts if each.page == page):
            self._tests_in_vain = 0
            self._resolved.clear()
            self._shared.forget_sightings()
            return True
        self._crawl.documents.note_inseparable(self._shared.inseparable)
        self._tests_in_vain += 1
        return False

    async def _test_for_tokens(
        self, page: PageAddress, hits: Sequence[Hit], ask_again: AskAgain | None
    ) -> Sequence[Hit]:
        crawl, tokens = self._crawl, self._tokens
        if not self._is_watching:
            self._is_watching = True
            for row in (
                await crawl.read(history.first_found, WATCHED) if len(crawl.documents) else ()
            ):
                tokens.watch(row, row.key, PageAddress(query_of(row), row.page))
        twins = tokens.twins(page, hits, lambda key: crawl.documents.number_of(key) is not None)
        moved = [(hit, each) for hit, each in twins if is_in_another_folder(each.key, hit)]
        if moved and self._folders_in_vain < TESTS_IN_VAIN:
            joined = await self._with_copies_joined(hits, moved)
            self._folders_in_vain += joined == hits and not self._rules.key_from
            return joined
        if twins and ask_again and tokens.have_recurred and tokens.is_test_due(len(twins)):
            await self._ask_for_twin(twins[0][1], ask_again)
        elif twins and not tokens.have_recurred:
            return await self._with_copies_joined(hits, twins)
        return hits

    async def _ask_for_twin(self, watched: Watched, ask_again: AskAgain) -> None:
        again = await ask_again(watched.page)
        if any(self._crawl.documents.number_of(hit.key) is not None for hit in again):
            return
        pairs = self._tokens.twins(watched.page, again, lambda key: False)
        for hit, earlier in pairs if 2 * len(pairs) > len(again) else ():
            if stored := await self._same_document(earlier.key, hit):
                await self._learn_lasting_keys(stored, hit, again)
                return

    async def _with_copies_joined(
        self, hits: Sequence[Hit], twins: list[tuple[Hit, Watched]]
    ) -> Sequence[Hit]:
        """A copy counts as its original, and a few of them show that the keys do not last."""
        originals = {}
        for hit, watched in twins:
            if stored := await self._same_document(watched.key, hit):
                originals[hit.key] = watched.key
                self._tokens.copies.add(watched.key)
                if len(self._tokens.copies) >= TWINS_THAT_SHOW_TOKENS:
                    await self._learn_lasting_keys(stored, hit, hits)
                    return hits
        return [replace(h, key=originals.get(h.key, h.key)) for h in hits] if originals else hits

    async def _same_document(self, key: str, hit: Hit) -> Record | None:
        """The document with this key, if the hit's says the same."""
        if (number := self._crawl.documents.number_of(key)) is None:
            return None
        stored = await self._crawl.stored(number)
        if stored.state == DocumentState.SNIPPET:
            return stored
        texts = [stored.text or "", hit.text]
        if hit.content is Content.LINKED:
            is_read = stored.state == DocumentState.FETCHED
            # An earlier token may be spent, so there the snippets have to do.
            if is_read or is_in_another_folder(key, hit):
                held = stored.text if is_read else await self._text_at(stored.url)
                texts = [held or "", await self._text_at(hit.url)]
        mine, theirs = (set(split_words(stable_text(text))) for text in texts)
        is_same = mine == theirs or (
            is_in_another_folder(key, hit)  # its page may name the folder
            and all(map(str.isalpha, mine ^ theirs))
            and len(mine ^ theirs) <= FOLDER_WORDS
        )
        return stored if mine and is_same else None

    async def _text_at(self, url: str | None) -> str:
        with suppress(Trouble):
            found = await self._source.fetch_document(url or "")
            return (found.text or "") if isinstance(found, Document) else ""
        return ""

    async def _learn_lasting_keys(self, old: Record, hit: Hit, page: Sequence[Hit]) -> None:
        """What is stored keeps its key, and is found by the lasting one from now on."""
        crawl, tokens = self._crawl, self._tokens
        tokens.learn(old, hit, page)
        self._shared.forget_sightings()
        lasting = await crawl.read(history.each_document, tokens.lasting_key)
        for number, key in lasting:
            free = (
                each for each in _numbered(key) if crawl.documents.number_of(each) in (None, number)
            )
            crawl.documents.add_name(number, next(free))


def _numbered(key: str) -> Iterator[str]:
    yield key
    yield from (f"{key}#{number}" for number in count(2))
