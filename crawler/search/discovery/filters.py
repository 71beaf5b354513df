"""A search form's filters: which can split its results, which values to try, how to send them."""

import re
from dataclasses import replace

from crawler.messages import Request
from crawler.phrases.documents import FULL_TEXT
from crawler.phrases.filters import ALL, CLOSENESS_OF_MATCH, INCLUDES, ONLY, RECENT, WAY_OF_MATCHING
from crawler.phrases.forms import SHORTCUT
from crawler.reading.forms import Filter, Form, Option
from crawler.reading.forms.purposes import means_change
from crawler.reading.html import name_words
from crawler.search.parameters import encoded, parameters, with_parameters
from crawler.search.searching.page_parameters import is_position_name, is_size_name
from crawler.search.template import Template

MOST_OPTIONS = 1000  # splitting a query by a filter costs a search for each option
_DOES_NOT_SPLIT = re.compile(
    r"sort|order|\b(dir|direction|op|operator|bool\w*|mode|match\w*|logic|fields?|columns?|index"
    r"|in|by|view|display|layout|output|scope|from|to|since|until|min|max|start|end|within)\b"
)
_OPENS_WITH_ALL = re.compile(rf"\W*{ALL.pattern}")

Values = tuple[str, ...]  # all that is sent under one name

FEW_OPTIONS = 8  # of a longer list, only both ends are tried: that is where "all" stands
_NEW_NAME = "0name0here0"
YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d")
_NOT_A_FILTER = re.compile(r"sort|\border( ?by)?$|\b(dir|direction|op|operator|bool\w*|logic)\b")


def filters_of(form: Form) -> tuple[dict[str, tuple[str, ...]], dict[str, str | None]]:
    """Each filter's options, and the values that leave nothing filtered out.

    A select with no "all" option is not a filter: its options are no parts of a whole.
    """
    choices: dict[str, tuple[str, ...]] = {}
    widest: dict[str, str | None] = {}
    for name, options in form.options.items():
        says_how = says_how_to_match(options)
        if says_how or _DOES_NOT_SPLIT.search(name_words(name)) or is_size_name(name):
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
    return sum(bool(WAY_OF_MATCHING.search(option.label)) for option in options) > 1


def means_all(option: Option) -> bool:
    return option.value in ("", "*", "all", "any") or is_labelled_all(option)


def is_labelled_all(option: Option) -> bool:
    return bool(_OPENS_WITH_ALL.match(option.label.lower()))


def may_narrow(control: Filter) -> bool:
    """False for what only orders or sizes the results, and for what it is not ours to change."""
    name = name_words(control.name.rpartition("$")[2])
    if _NOT_A_FILTER.search(name) or is_size_name(control.name) or is_position_name(control.name):
        return False
    if control.kind == "checkbox":
        labels = (option.label.lower() for option in control.options)
        return not is_other_matter(name) and not all(map(is_other_matter, labels))
    sizes = [o.value.isdecimal() and re.fullmatch(r"\d{0,2}[05]", o.value) for o in control.options]
    return not (sizes and all(sizes))


def alternatives(control: Filter, offered_only: bool) -> list[Values]:
    """The present values, and others to try. Of those that find the same, the first is best."""
    if control.is_typed:
        value = control.chosen[0] if control.chosen else ""
        extremes = (YEAR.sub(year, value, count=1) for year in ("1900", "2100"))
        return list(dict.fromkeys([("",), control.chosen, *((each,) for each in extremes)]))
    is_box = control.kind == "checkbox"
    options = [o for o in control.options if not (is_box and is_other_matter(o.label.lower()))]
    widest = [(o.value,) for o in options if is_labelled_all(o) or _is_whole_text(o.label)]
    widest.sort(key=lambda values: values != control.chosen)
    if is_about_matching(control):
        return list(dict.fromkeys([control.chosen, *widest]))
    others: list[Values] = [()]
    if is_box and len(options) == 1 and includes(options[0].label):
        return list(dict.fromkeys([(options[0].value,), control.chosen, ()]))
    if control.multiple:
        every = tuple(option.value for option in options)
        others.append(every)
        if len(every) <= FEW_OPTIONS:  # flags that share a name
            others += (tuple(v for v in every if (v in control.chosen) != (v == x)) for x in every)
    elif widest[:1] == [control.chosen] and len(options) > FEW_OPTIONS:
        others = []
    else:
        half = FEW_OPTIONS // 2
        ends = [*options[:half], *filter(means_all, options), *options[-half:]]
        others += [*([] if offered_only else [("",)]), *((option.value,) for option in ends)]
    first = [control.chosen, *widest] if control.multiple else [*widest, control.chosen]
    return list(dict.fromkeys([*first, *others]))


def middle_options(control: Filter) -> list[Values]:
    """Those that `alternatives` leaves out, for when neither end shows everything."""
    middle = control.options[FEW_OPTIONS // 2 : -FEW_OPTIONS // 2]
    return [] if control.multiple else [(o.value,) for o in middle if not YEAR.fullmatch(o.label)]


def is_about_matching(control: Filter) -> bool:
    """Such as "title, author or subject": its options are no parts of the source."""
    loose = sum(bool(CLOSENESS_OF_MATCH.search(option.label)) for option in control.options)
    return control.kind != "checkbox" and (loose > 1 or says_how_to_match(control.options))


def stands_for_all(control: Filter, values: Values) -> bool:
    return any(map(means_all, _options_of(control, values)))


def is_called_all(control: Filter, values: Values) -> bool:
    return any(map(is_labelled_all, _options_of(control, values)))


def is_open(control: Filter) -> bool:
    """Whether its chosen values hide nothing, to go by its markup."""
    if is_about_matching(control) or stands_for_all(control, control.chosen):
        return True
    if control.kind == "checkbox" and len(control.options) == 1:
        return bool(control.chosen) == includes(control.options[0].label)
    return not any(control.chosen)


def suggests_more(control: Filter) -> bool:
    """Whether its words say that there are documents which its chosen values hide."""
    chosen = [o.label for o in _options_of(control, control.chosen)] or control.chosen
    if is_called_all(control, control.chosen) or is_about_matching(control):
        return False
    others = [option for option in control.options if option.value not in control.chosen]
    return any(
        (names_a_time(label) or ONLY.search(label)) and not includes(label) for label in chosen
    ) or any(is_labelled_all(option) or includes(option.label) for option in others)


def is_recent_only(control: Filter, values: Values) -> bool:
    """Such as "past 12 months", which may well hold all that the other options do."""
    options = [] if control.multiple else _options_of(control, values)
    return any(RECENT.search(o.label) and not is_labelled_all(o) for o in options)


def names_a_time(label: str) -> bool:
    return bool(RECENT.search(label) or YEAR.search(label))


def includes(label: str) -> bool:
    """Whether a checkbox says that it adds documents."""
    return bool(INCLUDES.search(label))


def parts_of(control: Filter) -> Values:
    values = tuple(dict.fromkeys(option.value for option in control.options))
    return ("", *values) if control.kind == "checkbox" and len(values) == 1 else values


def in_words(control: Filter, values: Values) -> str:
    if control.kind == "checkbox" and len(control.options) == 1:
        return "ticked" if values else "unticked"
    labels = [o.label or o.value for o in _options_of(control, values)] or filter(None, values)
    return ", ".join(f'"{label}"' for label in labels)[:100] or "blank"


def change_in_words(control: Filter, values: Values) -> str:
    return f"{in_words(control, values)} in place of {in_words(control, control.chosen)}"


def with_values(request: Request, control: Filter, values: Values, charset: str) -> Request:
    name = control.name
    while name in parameters(request, charset):
        request = with_parameters(request, {name: None}, charset)
    for value in values or control.hidden:
        # Under another name at first, since a name is set only once.
        added = with_parameters(request, {_NEW_NAME: value}, charset)
        spelled = encoded(name, charset)
        body = added.body and added.body.replace(f'"{_NEW_NAME}"', f'"{name}"')
        body = body and body.replace(_NEW_NAME, spelled)
        request = replace(added, url=added.url.replace(_NEW_NAME, spelled), body=body)
    return request


def template_with(template: Template, control: Filter, values: Values) -> Template:
    request = Request(template.url, template.method, template.body, template.headers)
    request = with_values(request, control, values, template.charset)
    return replace(template, url=request.url, body=request.body)


def _is_whole_text(label: str) -> bool:
    return bool(FULL_TEXT.search(label)) or "anywhere" in label.lower()


def _options_of(control: Filter, values: Values) -> list[Option]:
    return [option for option in control.options if option.value in values]


def is_other_matter(words: str) -> bool:
    """Whether a control with these words does something, or changes how words match."""
    orders = re.sub(r"\w+ed\b", "", words)  # "include deleted" deletes nothing
    return means_change(orders) or bool(SHORTCUT.search(orders) or CLOSENESS_OF_MATCH.search(words))
