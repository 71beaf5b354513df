"""Tests that a stored text is the document, by the words that the site returns it for.

A teaser or a cut text is returned for words that it lacks. So are some whole texts, where a site
stems or searches more than it shows. What marks the cut ones is therefore something that they
share, a length or a line, and that the texts which hold their words do not.
"""

import math
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from crawler.harvest.state.records import Record
from crawler.reading.data import strings
from crawler.reading.paywalls import offers_the_rest

CHARACTERS, WORDS, LINE, EVERY = "characters", "words", "line", "every"
REMEMBERED = 300  # texts
TESTS_A_WORD = 10  # a site may ignore a word, and list everything for it
LINES_AT_THE_END = 6
NEAR = 0.1  # of a length: a cut at a word's end moves it by a word, a title by a few
# Cut texts lack some 60% of the words that find them, and whole ones on a stemming site under 5%.
LACKING_SHARE, FEWEST_LACKING = 0.3, 4
BY_CHANCE = 1e-4  # about one test is made for each text that lacks its word
FEWEST_OTHERS = 10
MOST_LACK, FEWEST_FOR_ALL = 0.5, 40
PILE = 6  # texts of one length


@dataclass(frozen=True, slots=True)
class _Text:
    characters: int
    words: int
    lines: frozenset[str]  # the last ones, where an offer would stand
    opening: str
    word: str | None  # that found it, where one word did
    lacks_word: bool

    def length_in(self, unit: str) -> int:
        return self.characters if unit == CHARACTERS else self.words


@dataclass(frozen=True)
class Sign:
    """What marks a text as not whole."""

    kind: str
    length: int = 0
    line: str = ""

    def marks(self, record: Record) -> bool:
        return record.text is not None and self.fits(_measured(record, None))

    def fits(self, text: _Text) -> bool:
        if self.kind in (CHARACTERS, WORDS):
            return abs(text.length_in(self.kind) - self.length) <= min(NEAR * self.length, 30)
        return self.kind == EVERY or self.line in text.lines

    def __str__(self) -> str:
        if self.kind == LINE:
            return f"the site has blocked the rest of the text, and says {self.line!r}"
        if self.kind == EVERY:
            return "most texts lack the word that the site returned them for"
        return f"the rest of the text is blocked after about {self.length:,} {self.kind}"


class CutTexts:
    def __init__(self, signs: list[Sign], may_be_every: bool = True) -> None:
        self.signs, self._may_be_every = signs, may_be_every
        self._texts: deque[_Text] = deque(maxlen=REMEMBERED)
        self._tests: Counter[str] = Counter()
        self._longest = 0

    def sign_on(self, record: Record) -> Sign | None:
        return next((sign for sign in self.signs if sign.marks(record)), None)

    def notice(self, record: Record, word: str | None) -> Sign | None:
        """Returns a new sign, which may mark earlier texts too. `word` is what found this one."""
        if not record.text:
            return None
        if word is not None:
            self._tests[word] += 1
        text = _measured(record, word if self._tests[word or ""] <= TESTS_A_WORD else None)
        self._texts.append(text)
        return None if self._is_marked(text) else self._adopt(next(self._signs_with(text), None))

    def notice_again(self, record: Record, word: str | None) -> Sign | None:
        """The longest texts are found by their first common word, so later words test them."""
        self._longest = max(self._longest, len(record.text or ""))
        is_long = len(record.text or "") >= (1 - NEAR) * self._longest
        if not (word and is_long and lacks_word(record, word)):
            return None
        text = _measured(record, word)
        if self._is_marked(text):
            return None
        for place, earlier in enumerate(self._texts):
            if (earlier.opening, earlier.characters) == (text.opening, text.characters):
                self._texts[place] = text
                lengths = Sign(CHARACTERS, text.characters), Sign(WORDS, text.words)
                return self._adopt(next(filter(self._is_ceiling, lengths), None))
        return None

    def _adopt(self, sign: Sign | None) -> Sign | None:
        self.signs += filter(None, [sign])
        return sign

    def _is_marked(self, text: _Text) -> bool:
        return any(sign.fits(text) for sign in self.signs)

    def _do_all_lack(self) -> bool:
        """Most texts lack their words, and not just those that bear a sign."""
        tested = [text for text in self._texts if text.word]
        unmarked = [text.lacks_word for text in tested if not self._is_marked(text)]
        return (
            len(tested) >= FEWEST_FOR_ALL
            and sum(text.lacks_word for text in tested) >= MOST_LACK * len(tested)
            and sum(unmarked) >= max(FEWEST_LACKING, LACKING_SHARE * len(unmarked))
        )

    def _signs_with(self, text: _Text) -> Iterator[Sign]:
        lengths = [Sign(CHARACTERS, text.characters), Sign(WORDS, text.words)]
        lines = [Sign(LINE, line=line) for line in sorted(text.lines)]
        yield from (sign for sign in lines if offers_the_rest(sign.line) and self._is_short(sign))
        if text.lacks_word:
            yield from filter(self._sets_apart, [*lines, *lengths])
            yield from filter(self._is_ceiling, lengths)
            if self._may_be_every and self._do_all_lack():
                yield Sign(EVERY)

    def _is_ceiling(self, sign: Sign) -> bool:
        """Whether texts pile up at one length, which none passes. Long ones lack few words."""
        lengths = [(text.length_in(sign.kind), text) for text in self._texts]
        pile = [text for length, text in lengths if length >= sign.length - 1]
        near = sum(sign.fits(text) for text in self._texts)
        # Where a site corrects spelling, shorter texts lack words too, and those were not cut.
        shorter = (text for length, text in lengths if length < sign.length - 1)
        unexplained = {text.word for text in shorter if text.lacks_word}
        lacked = {text.word for text in pile if text.lacks_word} - unexplained
        by_chance = len(unexplained) * len(pile) / max(1, len(lengths) - len(pile))
        return (
            max(length for length, _ in lengths) <= sign.length + 1
            and len({text.opening for text in pile}) >= max(PILE, 0.7 * near)
            and len(lacked) >= 2 + 2 * by_chance
        )

    def _is_short(self, sign: Sign) -> bool:
        """A whole page may carry an offer too, but is no shorter for it."""
        marked = sorted(text.characters for text in self._texts if sign.fits(text))
        others = sorted(text.characters for text in self._texts if not sign.fits(text))
        if len(marked) < PILE:
            return False
        usual = marked[len(marked) // 2]
        alike = sum(abs(length - usual) <= NEAR * usual for length in marked) >= 0.8 * len(marked)
        return alike or (len(others) >= FEWEST_OTHERS and usual < others[len(others) // 2] / 2)

    def _sets_apart(self, sign: Sign) -> bool:
        tested = [(sign.fits(text), text) for text in self._texts if text.word]
        marked = [text for fits, text in tested if fits]
        lacked = [text.word for text in marked if text.lacks_word]
        if len(set(lacked)) < 2 or len(lacked) < max(FEWEST_LACKING, LACKING_SHARE * len(marked)):
            return False
        recent = list(islice(reversed(self._texts), 20))
        if sign.kind != LINE and sum(map(sign.fits, recent)) >= 0.7 * len(recent) >= PILE:
            return True  # whole documents are not all of one length
        others = [text.lacks_word for fits, text in tested if not fits]
        if len(others) < FEWEST_OTHERS or (sign.kind != LINE and sum(map(sign.fits, recent)) < 4):
            return False
        usual = (sum(others) + 1) / (len(others) + FEWEST_OTHERS)
        return 3 * usual < len(lacked) / len(marked) and (
            _chance_of(len(lacked), len(marked), usual) < BY_CHANCE
        )


def lacks_word(record: Record, word: str) -> bool:
    """Its first letters will do, since sites stem."""
    start = word.lower()[: 3 if len(word) <= 5 else 4]
    if start in (record.text or "").lower():
        return False
    said = " ".join([record.title, record.text or "", *strings(dict(record.fields or {}))])
    return _folded(start) not in _folded(said)


def _folded(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))


def _measured(record: Record, word: str | None) -> _Text:
    body = (record.text or "").removeprefix(f"{record.title}\n")
    lines = body.rsplit("\n", LINES_AT_THE_END)[1:]
    return _Text(
        len(body),
        body.count(" ") + body.count("\n") + 1,
        frozenset(line for line in lines if 8 <= len(line) <= 300),
        body[:40],
        word,
        word is not None and lacks_word(record, word),
    )


def _chance_of(least: int, tries: int, odds: float) -> float:
    return sum(
        math.comb(tries, n) * odds**n * (1 - odds) ** (tries - n) for n in range(least, tries + 1)
    )
