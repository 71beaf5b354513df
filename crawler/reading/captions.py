"""Tells whether a caption or a name says nothing but "search", "more" or "no".

Every word must be known. "Save search" has a word for searching in every language, and no list
could hold all the words for saving.
"""

import re

from crawler.phrases import captions as said
from crawler.phrases.notation import word_set
from crawler.reading.html import name_words

_SEARCH, _WITH_SEARCH = said.SEARCH.as_set, said.BESIDE_SEARCH.as_set
_MORE, _WITH_MORE = said.MORE.as_set, said.BESIDE_MORE.as_set
_DECLINE, _WITH_DECLINE = said.DECLINE.as_set, said.BESIDE_DECLINE.as_set
# What authors call a search button beside "search", and a request that only reads.
_WITH_SEARCH_NAME = _WITH_SEARCH | word_set(
    "btn button icon svg img link label trigger toggler opener doc nav navbar header top main "
    "global mobile desktop wrapper container outline outlined solid lucide glyphicon glass"
)
_SEARCH_NAME = _SEARCH | word_set("docsearch searchbox searchbar magnifier magnify magnifying")
_READING_NAME = _SEARCH | _MORE | word_set("msearch queries results page scroll suggest facets")
_DIVIDERS = re.compile(r"[\s\d.,:;!?/()\[\]…⌘+_\-–<>‹›«»→↓❯\ufe0f]+")


def only_searches(caption: str) -> bool:
    return _says_only(caption, _SEARCH, _WITH_SEARCH)


def only_pages(caption: str) -> bool:
    return _says_only(caption, _MORE, _WITH_MORE)


def only_declines(caption: str) -> bool:
    return _says_only(caption, _DECLINE, _WITH_DECLINE)


def only_names_search(name: str) -> bool:
    """Says so of one id or class, such as `js-search-toggle`."""
    return _says_only(_without_prefixes(name), _SEARCH_NAME, _WITH_SEARCH_NAME)


def only_names_reading(name: str) -> bool:
    """Says so of one part of a path, such as `getSearchResults.php`."""
    others = _WITH_SEARCH | _WITH_MORE | {"get", "fetch", "multi", "ajax", "api"}
    return _says_only(_without_prefixes(name.partition(".")[0]), _READING_NAME, others)


def _without_prefixes(name: str) -> str:
    return " ".join(word for word in name_words(name).split() if len(word) > 2)


def _says_only(text: str, meaning: frozenset[str], others: frozenset[str]) -> bool:
    words = set(_DIVIDERS.split(text.lower())) - {""}
    return bool(words & meaning) and words - meaning <= others
