"""Finds which of the lists in an API's response holds the hits."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from crawler.reading.data import Keys, leaves, parse_data, squeezed, strings
from crawler.reading.listing import LayoutSample
from crawler.reading.selectors import path_to, value_at

LEAST_SHARED_KEYS = 0.55  # an id and a title alone, as a list of topics has, stay under it
MOST_WORDS_SUGGESTED = 15  # a few words, with their id and a highlighted copy

_LISTS = re.compile(
    r"results?|hits|items?|docs|documents|records?|rows|entry|entries|data|search|edges|nodes"
)
_ID_LISTS = re.compile(r".*(ids|idlist(id)?|identifiers)")
_ASIDES = re.compile(
    r"facet|aggreg|suggest|popular|related|spell|error|warning|diagnos|column|link|param|highlight"
    r"|trending|featured|sponsor|filter|bucket"
)
_TEXTS = re.compile(r"text|body|content|snippet|excerpt|blurb")
_OWN_NAMES = re.compile(r"id|uuid|url|link|href")
_XML_RECORDS = ("item", "entry", "record", "doc", "result", "hit", "document", "row")


class Answer(NamedTuple):
    query: str
    data: Any

    @classmethod
    def of(cls, sample: LayoutSample | None) -> "Answer":
        return cls(sample.query, parse_data(sample.response)) if sample else cls("", None)


class DataList(NamedTuple):
    keys: Keys  # the names along its path
    path: str
    records: list[Any]


def find_hit_list(answers: Sequence[Answer], blank: Answer) -> str | None:
    """`blank` answers a nonsense word."""
    scores: Counter[str] = Counter()
    for answer in answers:
        for found in _candidates(answer, blank):
            if _is_echo(found, answer, [blank, *answers]):
                continue
            keys, path, records = found
            size = sum(min(len(text), 300) + 5 for text in strings(records[:50])) + len(records)
            size *= 5 if not keys or _LISTS.fullmatch(squeezed(keys[-1])) else 1
            # Of posts and the topics or users that they refer to, the posts are what matched.
            size *= 3 if isinstance(records[0], dict) and any(map(_TEXTS.search, records[0])) else 1
            scores[path] += size // (10 if value_at(path, blank.data) else 1) + 1
    return max(scores, key=scores.__getitem__, default=None)


def echoing_list(samples: Sequence[LayoutSample], path: str | None) -> str | None:
    """A list that repeats the query, at `path` or anywhere. The first sample is for nonsense."""
    answers = list(map(Answer.of, samples))
    lists = ((found, a) for a in answers[1:] for found in _candidates(a, answers[0]))
    echoes = [(f.path, _is_echo(f, a, answers)) for f, a in lists if path in (None, f.path)]
    return next((each for each, _ in echoes if (each, False) not in echoes), None)


def other_searches(answers: Sequence[Answer], blank: Answer, hits: str) -> dict[str, list[Any]]:
    """The records of each list that answers a search too, and has hits which `hits` lacks.

    It stands in the same place of a multi-search, or else its records are built like the hits.
    """
    shape, others = re.sub(r"\[\d+\]", "", hits), dict[str, list[Any]]()
    for answer in answers:
        own = value_at(hits, answer.data)
        held, keys = set(strings(own)), _keys_of(own)
        for found in _candidates(answer, blank):
            theirs = _keys_of(found.records)
            is_alike = len(keys & theirs) > max(1, LEAST_SHARED_KEYS * len(keys | theirs))
            is_search = is_alike or re.sub(r"\[\d+\]", "", found.path) == shape
            if is_search and found.path != hits and set(strings(found.records)) - held:
                others.setdefault(found.path, []).extend(found.records)
    return dict(sorted(others.items()))


def are_suggestions(records: list[Any]) -> bool:
    """They have no link, no title, and too few words for a text."""
    for record in records:
        names = {squeezed(keys[-1]) for keys, _ in leaves(record) if keys}
        words = {word for text in strings(record) for word in text.lower().split()}
        if names & {"url", "link", "href", "title"} or len(words) > MOST_WORDS_SUGGESTED:
            return False
    return True


def _keys_of(records: Any) -> set[str]:
    listed = records if isinstance(records, list) else ()
    return {key for record in listed if isinstance(record, dict) for key in record}


def lists_in(data: Any, blank: Any = None, keys: Keys = (), path: str = "") -> Iterator[DataList]:
    """`blank` is what stands in the same place for a nonsense word."""
    if isinstance(data, list) and _holds_searches(data, blank):
        for at, search in enumerate(data):
            yield from lists_in(search, blank[at] if blank else None, keys, f"{path}[{at}]")
    elif isinstance(data, list) and data:
        if inner := _inner_path(data):
            yield DataList(keys, path + inner, value_at(inner, data))
        elif _may_hold_plain_values(keys, data) or all(
            isinstance(item, dict | list) for item in data
        ):
            yield DataList(keys, path or "@", data)
    elif isinstance(data, dict) and data:
        if is_keyed(data):
            yield DataList(keys, path or "@", list(data.values()))
        elif len(keys) > 1 and keys[-1] in _XML_RECORDS and not _holds_records(data):
            yield DataList(keys, path, [data])
        else:
            for key, value in data.items():
                there = blank.get(key) if isinstance(blank, dict) else None
                yield from lists_in(
                    value, there, (*keys, key), f"{path}.{path_to(key)}".lstrip(".")
                )


def is_keyed(data: Any) -> bool:
    if not (isinstance(data, dict) and data):
        return False
    return all(isinstance(value, dict) and re.search(r"\d", key) for key, value in data.items())


def _candidates(answer: Answer, blank: Answer) -> Iterator[DataList]:
    for found in lists_in(answer.data, blank.data):
        is_aside = _ASIDES.search(squeezed("".join(found.keys)))
        if not is_aside and value_at(found.path, blank.data) != found.records:
            yield found


def _may_hold_plain_values(keys: Keys, items: list[Any]) -> bool:
    if not keys:
        return all(isinstance(item, str | int) for item in items)
    is_ids = _ID_LISTS.fullmatch(squeezed("".join(keys[-2:])))
    return bool(is_ids or _LISTS.fullmatch(squeezed(keys[-1])))


def _holds_records(data: dict[str, Any]) -> bool:
    return any(_LISTS.fullmatch(key) or key == "doc" for key in data)


def _holds_searches(items: list[Any], blank: Any) -> bool:
    """Whether each item answers one search of several. Those are there for a nonsense word too."""
    if not items or not all(isinstance(item, dict) for item in items):
        return False
    if blank is None:
        return all(isinstance(item.get("hits"), list | dict) and "id" not in item for item in items)
    if not isinstance(blank, list) or len(blank) != len(items):
        return False
    if any(key in ("title", "url") for item in items for key in item):
        return False
    return any(
        not value_at(path_to(*keys), empty)
        for item, empty in zip(items, blank, strict=True)
        if isinstance(empty, dict) and 2 * len(empty.keys() & item.keys()) >= len(empty)
        for keys, value in leaves(item)
        if isinstance(value, list)
        if _LISTS.fullmatch(squeezed(keys[-1])) or (value and isinstance(value[0], dict))
    )


def _inner_path(items: list[Any]) -> str | None:
    """From GraphQL's edges to their nodes, or from groups of hits to the hits."""
    if not all(isinstance(item, dict) for item in items):
        return None
    if all(isinstance(item.get("node"), dict) for item in items):
        return "[].node"
    if any(_OWN_NAMES.fullmatch(squeezed(key)) for key in items[0]):
        return None
    for name in ("hits", "results"):
        groups = [item.get(name) for item in items]
        if all(isinstance(g, list) and all(isinstance(h, dict) for h in g) for g in groups):
            return f"[].{name}[]" if any(groups) else None
    return None


def _is_echo(found: DataList, answer: Answer, others: Sequence[Answer]) -> bool:
    """It says the same for another word but for that word, or it says nothing but the word."""
    word, said = answer.query.lower(), [text.lower() for text in strings(found.records)]
    if not (word and any(word in text for text in said)):
        return False
    for other in others:
        theirs = [text.lower() for text in strings(value_at(found.path, other.data))]
        if theirs != said and [t.replace(other.query.lower(), word) for t in theirs] == said:
            return True
    if all(isinstance(text, str) and text.lower().startswith(word) for text in found.records):
        return True  # completions of the word
    names = (squeezed(keys[-1]) for record in found.records for keys, _ in leaves(record) if keys)
    is_named = any(_OWN_NAMES.fullmatch(name) or name in ("title", "name") for name in names)
    return not is_named and said.count(word) >= len(found.records) and all(word in t for t in said)
