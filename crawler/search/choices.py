"""The selects of a search form that filter its results, and so can split them."""

import re

from crawler.reading.forms import Form, Option
from crawler.reading.html import name_words
from crawler.search.jumps import is_size_name

MOST_OPTIONS = 1000
_NOT_A_FILTER = re.compile(
    r"sort|order|\b(dir|direction|op|operator|bool\w*|mode|match\w*|logic|fields?|columns?|index"
    r"|in|by|view|display|layout|output|scope|from|to|since|until|min|max|start|end|within)\b"
)
_WAY_OF_MATCHING = re.compile(
    r"\b(words?|phrase|terms|fields|title|author|relevance|wörter|mots|palabras)\b|^(and|or|not)$",
    re.IGNORECASE,
)
_ALL = re.compile(
    r"\W*(all|any|every\w*|alle[sn]?|beliebig|tou(s|t|tes)|tod[oa]s?|tutt[ieo]|wszystkie|alla"
    r"|все|любой|すべて|全て|全部|所有|전체)(\b.*)?",
    re.IGNORECASE,
)


def filters_of(form: Form) -> tuple[dict[str, tuple[str, ...]], dict[str, str | None]]:
    """Each filter's options, and the values that leave nothing filtered out.

    A select with no "all" option is not a filter: its options are no parts of a whole.
    """
    choices: dict[str, tuple[str, ...]] = {}
    widest: dict[str, str | None] = {}
    for name, options in form.options.items():
        says_how = says_how_to_match(options)
        if says_how or _NOT_A_FILTER.search(name_words(name)) or is_size_name(name):
            continue
        chosen = [field.value for field in form.fields if field.name == name]
        everything = next(filter(means_all, options), None)
        parts = tuple(dict.fromkeys(o.value for o in options if o.value and o is not everything))
        if (everything or not chosen) and 2 <= len(parts) <= MOST_OPTIONS:
            choices[name] = parts
            if everything and chosen:
                widest[name] = everything.value
    return choices, widest


def says_how_to_match(options: tuple[Option, ...]) -> bool:
    return sum(bool(_WAY_OF_MATCHING.search(option.label)) for option in options) > 1


def means_all(option: Option) -> bool:
    return option.value in ("", "*", "all", "any") or is_labelled_all(option)


def is_labelled_all(option: Option) -> bool:
    return bool(_ALL.fullmatch(option.label))
