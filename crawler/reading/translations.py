"""Values that JSON gives in several languages."""

import re
from collections.abc import Iterator
from typing import Any

from crawler.phrases.notation import word_set
from crawler.reading.data import Keys, squeezed, strings

_CODE = re.compile(r"(?i)@?none|default|([a-z]{2,3})(?:[-_][a-z0-9]{2,8})*")
# One of these shows that an object's short keys are languages, and not `id`, `url` or `src`.
_KNOWN = word_set(
    "af ar be bg bn br bs ca cs cy da de el en es et eu fa fi fr ga gl he hi hr hu hy is it ja ka "
    "kk ko la lb lt lv mk ms mt nb nl nn no pl pt rm ro ru sk sl sq sr sv sw ta th tr uk ur uz vi "
    "zh ara ces chi cze dan deu dut ell eng fin fra fre ger gre hun ita jpn kor nld nor pol por "
    "rus spa swe tur ukr zho und none @none"
)
_LANGUAGE = re.compile(r"(?:xml)?(?:lang(?:uage)?|locale)(?:code|tag)?")
_ABOUT_A_TEXT = re.compile(r"type$|^(?:id|direction|format)$")


def translations(value: Any) -> list[str] | None:
    """Returns the texts of a value that is given by language, in its order and less empty ones.

    It is `{"en": "Moss"}`, `{"en": ["Moss"]}`, `{"language": "en", "value": "Moss"}`, or a list
    of those. Any other value gives None.
    """
    if isinstance(value, list):
        if not any(isinstance(item, dict) for item in value):
            return None
        found = [[item] if isinstance(item, str) else translations(item) for item in value]
        return None if None in found else [text for texts in found for text in texts or ()]
    if not isinstance(value, dict):
        return None
    if _is_by_language(value):
        found = [translations(each) or list(strings(each)) for each in value.values()]
        return [text for texts in found for text in texts or () if text.strip()]
    said = {squeezed(key): each for key, each in value.items() if not names_a_language(key, each)}
    if len(said) == len(value) and "@value" not in value:
        return None
    texts = [each for name, each in said.items() if not _ABOUT_A_TEXT.search(name)]
    return [text for text in strings(texts) if text.strip()] if len(texts) == 1 else None


def translated_values(record: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Yields the values that are given by language, with the keys that lead to each."""
    for key, value in record.items() if isinstance(record, dict) else ():
        if isinstance(value, str):
            continue
        if translations(value):
            yield (*keys, key), value
        else:
            yield from translated_values(value, (*keys, key))


def names_a_language(key: str, value: Any) -> bool:
    is_code = value is None or (isinstance(value, str) and (not value or _CODE.fullmatch(value)))
    return bool(is_code and _LANGUAGE.fullmatch(squeezed(key)))


def plain_name(key: str) -> str:
    """Returns `title` for `titles`, `dct:title` and `title_translated`."""
    name = squeezed(re.split("[:/#]", key)[-1])
    return re.sub(r"^(?:dc|pref)|(?:s|translated|i18n|map|langaware|multilingual)$", "", name)


def _is_by_language(value: dict[str, Any]) -> bool:
    if not all(map(_CODE.fullmatch, value)):
        return False
    # An object for each language holds several values, which have paths of their own.
    are_texts = all(not isinstance(v, dict) or translations(v) is not None for v in value.values())
    return are_texts and any(re.split("[-_]", key.lower())[0] in _KNOWN for key in value)
