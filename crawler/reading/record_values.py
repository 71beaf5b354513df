"""The ways in which APIs pack a record's values: markup, inverted text, and flags beside them."""

import html
import re
from typing import Any

from crawler.reading.data import leaves, squeezed, strings
from crawler.reading.inline_markup import clarified
from crawler.reading.translations import translations

_TAG = re.compile(r"</?([a-zA-Z][\w:]*)[^<>]*>")
_MARKUP = re.compile(r"</[a-zA-Z][\w:]*>|<(?:br|p) ?/?>")
_ENTITY = re.compile(r"&#?\w+;")
_INLINE_TAGS = frozenset({"a", "b", "em", "i", "mark", "span", "strong", "sub", "sup", "u"})
_ANCHOR = re.compile(r"""<a\s[^<>]*?(?<![\w-])href\s*=\s*["']?([^"'\s<>]+)""", re.IGNORECASE)
_TEXT = "(text|body|content|description|abstract|summary)"
_CUT = re.compile(
    rf"(is|was)?{_TEXT}?(is|was)?(truncated|excerpt(ed)?|abridged|shortened|snippet|teaser)"
    rf"(only)?{_TEXT}?|(is|(is)?{_TEXT}(is)?)(cut|partial|preview)|(is)?partial{_TEXT}|hasmore{_TEXT}"
)
_UNCUT = re.compile(rf"(is)?{_TEXT}(is)?(complete|full|whole)|is(complete|full|whole){_TEXT}")


def text_of(value: Any, markup: bool = False) -> str:
    text = value if isinstance(value, str) else "\n".join(strings(value))
    if isinstance(value, int | float):
        text = str(value)
    if markup:
        text = html.unescape(_TAG.sub(lambda tag: "" if tag[1] in _INLINE_TAGS else "\n", text))
    return text.strip()


def read_text(value: Any, markup: bool = False) -> str:
    """Returns `text_of` less the codes of languages, with the values in its markup kept apart."""
    if not isinstance(value, str) and (texts := translations(value)) is not None:
        value = list(dict.fromkeys(texts))
    if markup and not isinstance(value, int | float):
        value = list(map(clarified, strings(value)))
    return text_of(value, markup)


def without_markup(text: str) -> str:
    """Returns a text that should be plain, where "a < b" means that, less any HTML put in it."""
    unescaped = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    marked = next(filter(_MARKUP.search, (text, unescaped)), None)
    return read_text(marked, markup=True) if marked else unescaped


def anchor_in(value: Any) -> str | None:
    """The target of the first link in a cell of HTML."""
    found = _ANCHOR.search(next(strings(value), ""))
    return html.unescape(found[1]) if found else None


def link_in(value: Any) -> str | None:
    return anchor_in(value) or next(strings(value), None)


def says_it_is_cut(record: dict[str, Any]) -> bool:
    """By a flag such as `"truncated": true`. XML has its flags as text."""
    return any(
        (_CUT if flag in (True, "true") else _UNCUT).fullmatch(squeezed(keys[-1]))
        for keys, flag in leaves(record)
        if flag in (True, False, "true", "false") and len(keys) <= 2
    )


def with_plain_texts(record: dict[str, Any]) -> dict[str, Any]:
    """Puts each text that is given as {word: [positions]} back in order."""
    return {
        key: _uninverted(key, value) or with_plain_texts(value)
        if isinstance(value, dict)
        else value
        for key, value in record.items()
    }


def _uninverted(name: str, index: dict[str, Any]) -> str | None:
    words: dict[int, str] = {}
    for word, places in index.items():
        if not (isinstance(places, list) and all(type(place) is int for place in places)):
            return None
        words |= dict.fromkeys(places, word)
    is_text = "invert" in name.lower() or (len(words) > 4 and max(words) < 1.1 * len(words))
    return " ".join(words[place] for place in sorted(words)) if is_text else None
