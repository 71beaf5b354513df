"""Judges whether a page that came with status 200 is its document, or a block page or an error.

There are two signs. A page is *wrong* if it shows nothing of its hit, on a site whose pages usually
do. Pages are *the same* if several documents answer with one body, which lacks their hits' words.
One page alone often cannot tell, so it waits in a queue for those that come after it.
"""

from collections import Counter
from dataclasses import dataclass

from crawler.harvest.health.cut_texts import lacks_word
from crawler.harvest.likeness import LIKENESS, resembles, words_of
from crawler.harvest.state.fetch import Fetch
from crawler.harvest.state.records import Version
from crawler.reading.terms import split_words
from crawler.source import Content, Document

TOO_MANY = 3  # pages in a row, or with one body, which do not show what their hits did
STRICT_LIKENESS = 0.9
SHORTEST_SNIPPET = 4  # words
HITS_THAT_SHOW_LABELS, LABEL_SHARE = 200, 0.5
FEWEST_SHOWN, USUALLY_SHOWN = 8, 0.9
SAME_PAGE = "different documents answer with one and the same page"
WRONG_PAGE = "its page shows nothing of what its hit did, as a block page or an error page would"


@dataclass(frozen=True)
class FetchedPage:
    fetch: Fetch
    document: Document
    sent: float  # when it was asked for, on trio's clock

    @property
    def record(self) -> Version:
        """Returns it with its files as text, and no tags, since a teaser's describe the whole."""
        document = self.document
        return Version(document.title, document.whole_text or document.text, self.fetch.fields)

    @property
    def body(self) -> frozenset[str]:
        """Returns its words less its titles. A listed page of numbers has only its title."""
        fetch, document = self.fetch, self.document
        words = words_of(document.whole_text, document.title, fetch.title)
        if not words and "html" not in document.media_type:  # a file's one line is its title too
            words = set(split_words(document.whole_text))
        return frozenset(words if words or fetch.title or fetch.text else [document.title])


@dataclass(frozen=True)
class Judged:
    page: FetchedPage
    fault: str | None = None  # why it is not the document


@dataclass
class _Waiting:
    page: FetchedPage
    digest: int  # of its body
    came: float
    may_be_wrong: bool = False


class PageJudge:
    def __init__(self) -> None:
        self._waiting: list[_Waiting] = []
        self._hits, self._uses = 0, Counter[str]()  # the first hits, and how many have each word
        self._pages = self._shown = self._unshown_in_a_row = 0
        self._unmatched: Counter[int] = Counter()  # the bodies that lacked their hits' words
        self._latest_digest = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def judge(self, page: FetchedPage, now: float) -> list[Judged]:
        """Returns the pages that can now be decided. This one may have to wait for later ones."""
        fetch, document = page.fetch, page.document
        if document.lacks_a_file or document.content is not Content.LINKED:
            return [Judged(page)]  # a block page has no files of its own, and a record no page
        if document.text is None:  # no text must not replace a good one
            return [Judged(page, SAME_PAGE if fetch.stored and fetch.stored.text else None)]
        hit_words = words_of(fetch.text, fetch.title)
        is_shown = self._shows_its_hit(page, hit_words)
        if is_shown is False and self._shown >= max(FEWEST_SHOWN, USUALLY_SHOWN * self._pages):
            return self._suspect(page, now)
        if is_shown is not None:
            self._pages, self._shown = self._pages + 1, self._shown + is_shown
            self._end_suspicion()
        return self._compare_bodies(page, hit_words, now)

    def waits_with_own_body(self, number: int) -> bool:
        """Returns whether this document's page is undecided, and like no other's."""
        its = (each for each in self._waiting if each.page.fetch.number == number)
        return any(self._unmatched[each.digest] == 1 for each in its)

    def release(self) -> list[Judged]:
        """Passes the waiting pages, for when no later one will come."""
        waiting, self._waiting = self._waiting, []
        return [Judged(each.page) for each in waiting]

    def _shows_its_hit(self, page: FetchedPage, words: set[str]) -> bool | None:
        """Returns whether it has its hit's snippet, or else its title. None where nothing tells."""
        fetch, document = page.fetch, page.document
        if fetch.stored is not None or "html" not in document.media_type:
            return None
        if self._hits < HITS_THAT_SHOW_LABELS:
            self._hits += 1
            self._uses.update(words)
        # Words that most hits have are labels, such as "KB" or a month, which no page need show.
        most = max(FEWEST_SHOWN, LABEL_SHARE * self._hits)
        expected = {word for word in words if self._uses[word] < most}
        if len(expected) < SHORTEST_SNIPPET:
            expected = words_of(fetch.title)
        if not expected:
            return None
        text = f"{document.title} {document.whole_text}"
        return resembles(expected, words_of(text)) or resembles(expected, words_of(text, most=None))

    def _suspect(self, page: FetchedPage, now: float) -> list[Judged]:
        """Returns the wrong pages, unless this one holds the word that found it.

        A block page may do so by chance, so the next pages show whether it was the first of many.
        """
        self._unshown_in_a_row += 1
        self._waiting.append(_Waiting(page, hash(page.body), now, may_be_wrong=True))
        word = page.fetch.word
        if self._unshown_in_a_row < TOO_MANY and word and not lacks_word(page.record, word):
            return []
        wrong = [Judged(each.page, WRONG_PAGE) for each in self._waiting if each.may_be_wrong]
        self._waiting = [each for each in self._waiting if not each.may_be_wrong]
        return wrong

    def _end_suspicion(self) -> None:
        """The suspects were not the first of many. They may still be the same as others."""
        self._unshown_in_a_row = 0
        for each in self._waiting:
            self._unmatched[each.digest] += each.may_be_wrong
            each.may_be_wrong = False

    def _compare_bodies(self, page: FetchedPage, expected: set[str], now: float) -> list[Judged]:
        """A page whose body lacks its hit's words waits until a later fetch brings another body."""
        body = page.body
        digest, judged = hash(body), []
        # The few words of a hit can be on an error page by chance, but hardly twice running.
        repeats = digest == self._latest_digest or self._unmatched[digest]
        self._latest_digest = digest
        if resembles(expected, body, STRICT_LIKENESS if repeats else LIKENESS):
            judged.append(Judged(page))
        else:
            self._unmatched[digest] += 1
            self._waiting.append(_Waiting(page, digest, now))
        waiting, self._waiting = self._waiting, []
        for each in waiting:
            if self._unmatched[each.digest] >= TOO_MANY:
                judged.append(Judged(each.page, SAME_PAGE))
            elif each.digest != digest and each.came <= page.sent and not each.may_be_wrong:
                judged.append(Judged(each.page))
            else:
                self._waiting.append(each)
        return judged
