"""Finds by trial how one box of a form matches: which column, what part of it, and how exactly."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from html import unescape
from statistics import median

from crawler.query import Choice, Matching, NamePart, Query, TextField
from crawler.reading.listing import Entry, Verdict
from crawler.search.discovery.layout import NONSENSE, has_more
from crawler.search.discovery.trials import TrialSearches
from crawler.search.searching.hits import TITLE_COLUMN
from crawler.search.searching.overflow import is_overflow
from crawler.search.searching.sender import Exchange

TITLE_WORDS, NAME_WORDS = 12, 5  # at the median; a column of longer values is prose
MOST = 0.9  # of a page's hits: a site may also match a former name, or cut a long one short
MOST_IN_A_PART = 0.7  # of the hits: some have a surname of two words, or "Jr." after it
LONGEST_MINIMUM = 5
WILDCARDS = "%*"

_BLANK = Query("")
_LOOSELY = TextField(None, "", Matching.PART)
_FIRST_WORD = re.compile(r"\w+|$")
_WORD = re.compile(r"[^\W\d_]{6,}")


def columns_of(entry: Entry) -> dict[str, str]:
    plain = {name: str(v) for name, v in entry.fields.items() if isinstance(v, str | int)}
    return plain | ({} if TITLE_COLUMN in entry.fields else {TITLE_COLUMN: entry.title})


def known_entries(trials: TrialSearches) -> list[Entry]:
    return [entry for exchange in trials.with_hits() for entry in exchange.listing.entries]


def learn_overflow_words(trials: TrialSearches, refused: Exchange, typed: str) -> None:
    """Notes the words of a page with no hits, for a text that is long enough and has many."""
    nothing = next(each for each in trials.sent if each.query.text == NONSENSE).response
    elsewhere = unescape(nothing.body.decode(trials.profile.template.charset, "replace"))
    lines = (line for line in refused.listing.message.splitlines() if line not in elsewhere)
    varying = re.compile(rf"\d[\d,.]*|\b{re.escape(typed)}\b")
    words = max((part for line in lines for part in varying.split(line)), key=len, default="")
    if refused.response.status == 200:  # and not an error, which may pass
        trials.profile.too_many = words.strip() or trials.profile.too_many


@dataclass
class BoxTrials:
    """The searches that type in one box."""

    trials: TrialSearches
    name: str | None  # None: the search box
    beside: Query = _BLANK  # what the rest of the form holds while another box is tried
    answers: list[tuple[str, Exchange]] = field(default_factory=list)  # by what was typed
    part: NamePart | None = None

    async def ask(self, text: str) -> Exchange:
        if earlier := next((answer for typed, answer in self.answers if typed == text), None):
            return earlier
        choices = (*self.beside.choices, Choice(self.name or "", text))
        query = replace(self.beside, choices=choices) if self.name else Query(text)
        exchange = await self.trials.try_query(query)
        self.answers.append((text, exchange))
        return exchange

    def searched_column(self) -> str | None:
        """Returns the column that has the typed text on every page of hits. It sends nothing."""
        pages = [(typed, e.listing.entries) for typed, e in self.answers if e.listing.entries]
        for column in columns_of(pages[0][1][0]) if pages else ():
            values = [[columns_of(e).get(column, "") for e in entries] for _, entries in pages]
            shares = (
                sum(_LOOSELY.finds(typed.strip(WILDCARDS), value) for value in page) / len(page)
                for (typed, _), page in zip(pages, values, strict=True)
            )
            words = median(len(value.split()) for page in values for value in page)
            is_title = values[0][0] == pages[0][1][0].title
            if min(shares) >= MOST and words <= (TITLE_WORDS if is_title else NAME_WORDS):
                return column
        return None

    async def searched_part(self, column: str, parts: Sequence[NamePart]) -> NamePart | None:
        """Returns the part of a joined name that has the typed text, unless the whole is found."""
        hits = [(typed.strip(WILDCARDS), value) for typed, value in self._hits(column)]

        def share(part: NamePart) -> float:
            held = (_LOOSELY.finds(typed, part.of(v)) and part.of(v) != v for typed, v in hits)
            return sum(held) / max(1, len(hits))

        best = max(parts, key=share, default=None)
        if best is None or share(best) < MOST_IN_A_PART:
            return None
        name = next(value for _, value in hits if best.of(value) != value)
        wildcard = next(typed for typed, e in self.answers if e.listing.entries)[-1:]
        found = await self.ask(name + wildcard * (wildcard in WILDCARDS))
        return None if found.listing.entries else best

    async def study(self, column: str, pinned: Matching | None = None) -> TextField | None:
        """Returns how the box matches, or None where that is only by whole words or values."""
        box = TextField(self.name, column, pinned or Matching.START, part=self.part)
        values = self._values(column)
        # The longest first word, since a part of that is least likely to be a word itself.
        plain = [each for each in values if each[:1].isalnum()]
        # A site may drop a mark at the start, such as a quote, so a later word stands in.
        plain = plain or [word for each in values for word in each.split() if word.isalnum()]
        value = max(plain or values, key=lambda v: min(10, len(v.partition(" ")[0])), default="")
        word = value.partition(" ")[0]
        start = word[: max(min(3, len(word) - 1), len(word) // 2)]
        if not start:
            return None
        if not await self._finds_more_than(box, start):
            is_whole = any(typed.strip(WILDCARDS) != typed for typed, _ in self._hits(column))
            is_whole |= all(len(typed) == len(value) for typed, value in self._hits(column))
            for wildcard in WILDCARDS if is_whole else ():
                if await self._finds_more_than(replace(box, wildcard=wildcard), start):
                    box = replace(box, wildcard=wildcard)
                    break
            else:
                return None
        if self.name is None and not pinned and await self._corrects(box, start, value):
            return None
        box = replace(box, match=pinned or await self._match(box, word))
        if self.name is None and not pinned and await self._searches_prose(box):
            return None
        box = replace(box, shortest=await self._shortest(box, value))
        box = replace(box, case_counts=await self._case_counts(box, word))
        return replace(box, accents_count=await self._accents_count(box))

    def _values(self, column: str) -> list[str]:
        values = (self._value(entry, column) for entry in known_entries(self.trials))
        own = [value for _, value in self._hits(column)]
        return own or list(filter(None, values))

    def _hits(self, column: str) -> Iterator[tuple[str, str]]:
        for typed, exchange in self.answers:
            yield from ((typed, self._value(e, column, typed)) for e in exchange.listing.entries)

    def _value(self, entry: Entry, column: str, typed: str = "") -> str:
        box = TextField(self.name, column, Matching.START, part=self.part)
        return box.searched_in(columns_of(entry).get(column, ""), typed.strip(WILDCARDS))

    async def _listed(self, box: TextField, text: str) -> list[str]:
        """Returns the values that the site lists for a text, and that hold it."""
        entries = (await self.ask(text + box.wildcard)).listing.entries
        values = (self._value(entry, box.column, text) for entry in entries)
        return [value for value in values if _LOOSELY.finds(text, value)]

    async def _finds_more_than(self, box: TextField, start: str) -> bool:
        """Whether a start finds words that go on further than any ending that a site would drop."""
        if is_overflow((await self.ask(start + box.wildcard)).listing, self.trials.profile):
            return True
        typed = _LOOSELY.comparable(start)
        as_word = re.compile(rf"(?<!\w){re.escape(typed)}(?:e?s|e|ed|ing|ers?|ions?|al|ly)?\b")
        values = await self._listed(box, start)
        return any(not as_word.search(_LOOSELY.comparable(value)) for value in values)

    async def _corrects(self, box: TextField, start: str, value: str) -> bool:
        """Whether the site may have taken a value's start for a misspelled word, and sought that.

        Its whole list then lacks the value. Or the start is most of its word, and a misspelling of
        that has hits too.
        """
        exchange = await self.ask(start + box.wildcard)
        is_cut = has_more(exchange) or is_overflow(exchange.listing, self.trials.profile)
        if not (is_cut or any(value in each for each in await self._listed(box, start))):
            return True
        word = _FIRST_WORD.findall(value)[0]
        if len(word) >= 2 * len(start):
            return False
        entries = (await self.ask(word + NONSENSE[:1] + box.wildcard)).listing.entries
        values = (self._value(entry, box.column) for entry in entries)
        return any(not _LOOSELY.finds(word + NONSENSE[:1], each) for each in values)

    async def _match(self, box: TextField, word: str) -> Matching:
        def has_hit_beyond(match: Matching) -> bool:
            finds = replace(box, match=match).finds
            hits = ((typed.strip(WILDCARDS), value) for typed, value in self._hits(box.column))
            return any(_LOOSELY.finds(*hit) and not finds(*hit) for hit in hits)

        if not has_hit_beyond(Matching.WORD_START):
            await self.ask(word[1:] + box.wildcard)
        if has_hit_beyond(Matching.WORD_START):
            return Matching.PART
        later = [word for value in self._values(box.column) for word in value.split()[1:]]
        rare = [word for word, times in Counter(later).items() if times == 1 and word.isalnum()]
        if later and not has_hit_beyond(Matching.START):
            await self.ask(max(rare or later, key=len) + box.wildcard)
        return Matching.WORD_START if has_hit_beyond(Matching.START) else Matching.START

    async def _searches_prose(self, box: TextField) -> bool:
        """Whether the text beside a title is searched too, and merely ranks lower."""
        entry = max(known_entries(self.trials), key=lambda each: len(each.text))
        own = columns_of(entry).get(box.column, "")
        words = [word for word in _WORD.findall(entry.text) if not _LOOSELY.finds(word, own)]
        if words and len(entry.text.split()) > TITLE_WORDS:
            await self.ask(max(words, key=len))
        return self.searched_column() is None

    async def _shortest(self, box: TextField, value: str) -> int:
        profile = self.trials.profile
        for length in range(1, LONGEST_MINIMUM):
            exchange = await self.ask(value[:length] + box.wildcard)
            listing = exchange.listing
            if listing.entries or is_overflow(listing, profile):
                return length
            if listing.verdict is not Verdict.UNKNOWN:
                continue
            # Words that are not known: too short, unless rare letters as few get another answer.
            rare = (await self.ask(NONSENSE[1 : length + 1] + box.wildcard)).listing
            if rare.verdict in (Verdict.HITS, Verdict.NOTHING):
                learn_overflow_words(self.trials, exchange, value[:length])
                return length
        return LONGEST_MINIMUM

    async def _case_counts(self, box: TextField, word: str) -> bool:
        hits = ((typed.strip(WILDCARDS), value) for typed, value in self._hits(box.column))
        if any(typed not in value and typed.lower() in value.lower() for typed, value in hits):
            return False
        words = (word, *(value.partition(" ")[0] for value in self._values(box.column)))
        cased = next((each for each in words if each.swapcase() != each), None)
        if cased is None or len(cased) < box.shortest:
            return False
        listing = (await self.ask(cased.swapcase() + box.wildcard)).listing
        found = await self._listed(box, cased.swapcase())
        return not (
            any(cased in value for value in found) or is_overflow(listing, self.trials.profile)
        )

    async def _accents_count(self, box: TextField) -> bool:
        """Whether accents count. A wrong yes costs a few queries, and a wrong no some entries."""
        plain = replace(box, match=Matching.PART, case_counts=True).comparable
        values = (self._value(entry, box.column) for entry in known_entries(self.trials))
        accented = max(
            (v for v in values if plain(v) != v), key=lambda v: v.isalpha(), default=None
        )
        return accented is None or accented not in await self._listed(box, plain(accented))
