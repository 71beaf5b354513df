"""Tests that a document has one key, and finds a lasting one where ids or links are tokens.

A new key with a known title may be a token, or a namesake. It is a token if the page that held the
known document, asked for again, shows it under another key; or if no key has ever come back for
a second query, and the documents behind such pairs are the same.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain

from crawler.harvest.keys.shared import PageAddress
from crawler.harvest.likeness import resembles, words_of
from crawler.harvest.state.records import Record, RecordRules, values_of
from crawler.phrases.parameters import MAY_NAME_A_RECORD
from crawler.reading.stable_text import stable_text
from crawler.source import Content, Hit, KeyKind

# What `RecordRules.key_from` may be, beside the name of a field or of a link's parameter.
LINK, WORDS, TITLE_ALONE, TITLE_AND_SNIPPET = "link", "words", "title", "title and snippet"
LINK_END = "end of the link"  # where one document is linked under several folders
SNIPPET_LIKENESS = 0.9  # a miss costs a fetch, and a false match loses a document
WATCHED = 1000  # the first documents, which are the ones that most queries hit
TWINS_THAT_SHOW_TOKENS = 3  # one or two may be copies that the site really holds

_RANK = re.compile(r"^\d{1,5}[.)] ")


@dataclass(frozen=True)
class Watched:
    key: str
    page: PageAddress


class TokenKeys:
    def __init__(self, rules: RecordRules, key_of_link: Callable[[str], str]) -> None:
        self._rules, self._key_of_link = rules, key_of_link
        self._watched: dict[int, Watched | None] = {}  # by label; None where that is shared
        self._twins = 0  # since the last test
        self._patience = 1
        self.have_recurred = False  # a key has come back for another query
        self.copies: set[str] = set()  # keys whose documents were found again under others

    def watch(self, record: Record, key: str, page: PageAddress) -> None:
        if len(self._watched) < WATCHED:
            self._watched.setdefault(hash(label_of(record)), Watched(key, page))

    def twins(
        self, page: PageAddress, hits: Sequence[Hit], is_known: Callable[[str], bool]
    ) -> list[tuple[Hit, Watched]]:
        """The hits that have a watched document's title and a new key, if no key here is known.

        A link that differs only in its folder counts whatever else is known.
        """
        labels, twins, any_known = [hash(label_of(hit)) for hit in hits], [], False
        uses = Counter(labels)
        for hit, label in zip(hits, labels, strict=True):
            if (watched := self._watched.get(label)) is None:
                continue
            if uses[label] > 1:
                self._watched[label] = None
            elif watched.key == hit.key:
                any_known = True
                self.have_recurred |= watched.page.query != page.query
            elif not is_known(hit.key):
                twins.append((hit, watched))
        return [(h, w) for h, w in twins if not any_known or is_in_another_folder(w.key, h)]

    def is_test_due(self, twins: int) -> bool:
        """Ever more seldom, while the keys keep passing it."""
        self._twins += twins
        if self._twins < self._patience:
            return False
        self._twins, self._patience = 0, 2 * self._patience
        return True

    def learn(self, old: Record, hit: Hit, page: Sequence[Hit]) -> None:
        """From one document under two keys: what stayed the same and sets it apart on its page."""
        before, after = values_of(old), values_of(hit)
        named = [
            name
            for name, value in after.items()
            if (name[0] == "?" or MAY_NAME_A_RECORD.search(name)) and before.get(name) == value
            if len({values_of(each).get(name) for each in page}) == len(page) > 1
        ]
        links = {record.url and self._key_of_link(record.url) for record in (old, hit)}
        if hit.key_kind is KeyKind.ID and hit.url and len(links) == 1:
            self._rules.key_from = LINK
        elif is_in_another_folder(old.url, hit):
            self._rules.key_from = LINK_END
        elif named:
            self._rules.key_from = named[0]
        elif hit.content is Content.INLINE:
            self._rules.key_from = WORDS
        else:
            is_telling = hit.content is Content.LINKED and shows_snippet(words_held(old), hit)
            self._rules.key_from = TITLE_AND_SNIPPET if is_telling else TITLE_ALONE

    def lasting_key(self, record: Record) -> str:
        source = self._rules.key_from
        if source == LINK and record.url:
            return self._key_of_link(record.url)
        if source == LINK_END and record.url:
            return self._key_of_link(record.url).rstrip("/").rpartition("/")[2]
        if source not in (WORDS, TITLE_ALONE) and (value := values_of(record).get(source or "")):
            return value
        said = [label_of(record), stable_text(record.text or "") if source == WORDS else ""]
        return blake2b(ascii(said).encode(), digest_size=12).hexdigest()


def label_of(record: Record) -> str:
    return _RANK.sub("", record.title) or (record.text or "")[:200]


def is_in_another_folder(url: str | None, hit: Hit) -> bool:
    if not url or hit.key_kind is not KeyKind.LINK or url == hit.key:
        return False
    return len({link.rstrip("/").rpartition("/")[2] for link in (url, hit.key)}) == 1


def words_held(stored: Record) -> set[str]:
    return words_of(f"{stored.title} {stored.text or ''}", most=None)


def shows_snippet(held: set[str], hit: Hit) -> bool:
    """Whether the hit's snippet, less its cut ends, could be from a document with these words."""
    pieces = (piece.split()[1:-1] for piece in re.split(r"…|\.\.\.", hit.text))
    return resembles(words_of(" ".join(chain.from_iterable(pieces))), held, SNIPPET_LIKENESS)


def renamed(before: Sequence[Hit], after: Sequence[Hit]) -> list[tuple[Hit, Hit]]:
    """The pairs, where two answers to one request hold the same records and share no key."""
    if {hit.key for hit in before} & {hit.key for hit in after}:
        return []
    earlier = {(label_of(hit), hit.text): hit for hit in before}
    pairs = [(old, hit) for hit in after if (old := earlier.get((label_of(hit), hit.text)))]
    return pairs if 2 * len(pairs) > min(len(before), len(after)) else []
