"""Chooses among a page's boxes and controls, and says what pressing one may send.

A control is known only if all that it says is known. A guess is pressed where there is no other
way, or under a permit that lets it do no more than search.
"""

import re
from collections import Counter
from collections.abc import Collection
from urllib.parse import unquote, urlsplit

from crawler.browser.permits import Permit
from crawler.browser.tab import Element
from crawler.phrases.access import ACCEPTS
from crawler.phrases.forms import QUERY, SEARCH, SHORTCUT
from crawler.reading import captions
from crawler.reading.forms.purposes import means_change
from crawler.reading.html import name_words

Press = tuple[Element, Permit]

_SEARCH = re.compile(rf"{SEARCH.pattern}|\b(?:q|query|keywords?)\b|magnif|🔍|🔎")
_OTHER_USE = re.compile(r"e-?mail|newsletter|subscri|password|log-?in|comment|chat|coupon|message")
_OTHER_ICON = re.compile(r"clear|close|star\b|bell|heart|bookmark|fav")
# "Load more books", but also "Get more credits".
_MAY_PAGE = re.compile(r"\W*((load|show|view|see|get) (the )?(\d+ )?(more|next)|mehr|weitere)\b")
_ARROWS = ("›", ">", "→", "❯", "»")  # beside any of the others, » is the last page
_NAMED_MORE = re.compile(r"(?<![a-z])(next|(load|show)[-_]?more)(?![a-z])")
_NAMED_LOADER = re.compile(r"(?<![a-z])load[-_]?more(?![a-z])")
_LONGEST_CAPTION = 40


def search_box(boxes: list[Element], must_say_so: bool) -> Element | None:
    usable = [box for box in boxes if not _OTHER_USE.search(f"{box.text} {box.label}".lower())]
    if any(captions.only_searches(caption) for box in usable for caption in box.buttons):
        usable = list(filter(_may_be_sent_as_search, usable))
    named = (box for box in usable if _SEARCH.search(_all_of(box)))
    found = next(filter(is_search_box, usable), None) or next(named, None)
    return found or (None if must_say_so else next(iter(usable), None))


def _may_be_sent_as_search(box: Element) -> bool:
    """Says no of a box whose form has only buttons such as "Create alert"."""
    said = [caption.lower() for caption in box.buttons] or [""]
    searching = (each for each in said if _SEARCH.search(each) and not means_change(each))
    return "" in said or any(searching) or any(map(captions.only_searches, said))


def is_search_box(box: Element) -> bool:
    """Says whether the box itself says so, and not only what surrounds it."""
    if box.is_search or any(map(captions.only_names_search, box.own_names.split())):
        return True
    says = _SEARCH.search(_caption(box)) or QUERY.search(name_words(box.own_names))
    return bool(says) and not means_change(_caption(box))


def openers(controls: list[Element], origin: str) -> list[Press]:
    """Returns those that may show a search box, likeliest first."""
    usable = sorted(_harmless(controls, origin), key=lambda each: bool(each.href))
    guessed = [
        control
        for control in usable
        if is_named_search(control)
        or is_search_address(control.href)
        or (control.opens and _SEARCH.search(_caption(control)))
    ]
    known = [control for control in usable if captions.only_searches(_caption(control))]
    return [*((c, Permit.SEARCH) for c in known), *((c, Permit.READ) for c in guessed)]


def search_button(controls: list[Element], origin: str) -> Element | None:
    """Returns the one that is known to send the search that has been typed."""
    found = [c for c in _harmless(controls, origin) if captions.only_searches(_caption(c))]
    return min(found, key=_is_far_from_box, default=None)


def guessed_search_buttons(controls: list[Element], origin: str) -> list[Press]:
    """Returns those that may send it, the form's own first. Of several, most do something else."""
    usable = sorted(_harmless(controls, origin), key=_is_far_from_box)
    own = [c for c in usable if c.in_form and not c.href and any(map(str.isalpha, _caption(c)))]
    own.sort(key=lambda each: not (each.submits or _SEARCH.search(_caption(each))))
    named = [c for c in usable if is_named_search(c) and c not in own]
    if len(own + named) == 1 and is_named_search(only := (own + named)[0]):
        return [(only, Permit.READ)]
    return [(control, Permit.REPEAT) for control in own + named]


def _is_far_from_box(control: Element) -> tuple[bool, bool]:
    """The icon that opened the box comes before it, and would close it again."""
    return not control.is_after_box, bool(control.href)


def form_button(controls: list[Element], origin: str, may_guess: bool) -> Element | None:
    """Returns the button of the box's form that Enter may press."""
    own = [control for control in controls if control.submits]
    usable = _harmless(own, origin)
    icons = [c for c in usable if not _caption(c) and is_named_search(c)]
    may_press = len(usable) == 1 and (icons or (may_guess and len(own) == 1))
    return search_button(own, origin) or (usable[0] if may_press else None)


def may_send_bare(controls: list[Element], origin: str) -> bool:
    """Says whether some button of the box's form may be for searching."""
    return any(control.submits for control in _harmless(controls, origin))


def is_search_address(url: str) -> bool:
    path = unquote(urlsplit(url.replace("#/", "/")).path)
    last = path.rstrip("/").rpartition("/")[2].partition(".")[0]
    return captions.only_names_search(last) and not means_change(name_words(path))


def more_control(
    controls: list[Element], origin: str, page: int, excluded: Collection[str]
) -> Press | None:
    """Returns the one that shows the hits after `page`, less the `excluded` keys and links."""
    usable = [
        control
        for control in reversed(_harmless(controls, origin))
        if not any(key in excluded for key in (signature(control), control.href, identity(control)))
    ]
    # One that comes with every hit unfolds that hit. A pager may stand above and below them.
    times = Counter(map(_caption, usable))
    usable = [control for control in usable if times[_caption(control)] <= 2 or not control.text]
    known = [
        # One word, such as "Next", may as well send a questionnaire.
        (control, Permit.SEARCH if " " in (control.text or control.label) else Permit.READ)
        for control in usable
        if captions.only_pages(_caption(control))
    ]
    named = [c for c in usable if _NAMED_MORE.search(c.names.lower()) and len(c.text) <= 2]
    # A bar that is named "previous-next" lends that name to its "last" button too.
    named.sort(key=lambda control: not _NAMED_MORE.search(control.own_names.lower()))
    numbered = [c for c in usable if c.text == str(page + 1)]
    arrows = [c for arrow in _ARROWS for c in usable if c.text == arrow]
    worded = [c for c in usable if _NAMED_LOADER.search(c.own_names.lower())]
    worded += [c for c in usable if _MAY_PAGE.match(_caption(c))]
    labelled = [c for c in usable if captions.only_pages(c.text) or captions.only_pages(c.label)]
    guessed = [
        (control, Permit.READ if _is_link(control) and control not in worded else Permit.REPEAT)
        for control in (*labelled, *named, *numbered, *arrows, *worded)
    ]
    return next(iter(known + guessed), None)


def declining_control(controls: list[Element], origin: str) -> Element | None:
    """Returns the one that says no to a banner."""
    return next(
        (c for c in _harmless(controls, origin) if captions.only_declines(_caption(c))), None
    )


def way_into_hit(shown: list[Element], origin: str) -> Press | None:
    """Returns the first that opens its hit. Each has the hit's text, and its own as a label."""
    for each in shown:
        if not (each.opens and _stays(each, origin)) or ACCEPTS.search(each.text.lower()):
            continue
        if each.label.startswith(each.text):
            return each, Permit.SEARCH
        besides = each.label.replace(each.text, "").lower()
        if _is_link(each) and not (len(besides) <= _LONGEST_CAPTION and means_change(besides)):
            return each, Permit.READ
    return None


def signature(control: Element) -> str:
    return f"{_caption(control)} {control.href}" if control.href else ""


def identity(control: Element) -> str:
    """Returns a key that also tells buttons apart, which have no signature."""
    return f"{_caption(control)}\n{control.own_names}\n{control.href}"


def _harmless(controls: list[Element], origin: str) -> list[Element]:
    return [
        control
        for control in controls
        if len(control.text) <= _LONGEST_CAPTION and not ACCEPTS.search(_caption(control))
        if _stays(control, origin) and not means_change(_caption(control))
        if not SHORTCUT.search(_caption(control))
    ]


def _stays(control: Element, origin: str) -> bool:
    return not control.href.startswith("http") or control.href.startswith(f"{origin}/")


def _is_link(control: Element) -> bool:
    return control.href.startswith("http") and not control.href.endswith("#")


def is_named_search(control: Element) -> bool:
    """Says whether its author calls it search and no more, and its caption adds no doubt."""
    names = [name for name in control.own_names.split() if _SEARCH.search(name_words(name))]
    words = name_words(control.own_names)
    if _SEARCH.search(_caption(control)) or means_change(words) or _OTHER_ICON.search(words):
        return False
    return bool(names) and all(map(captions.only_names_search, names))


def _caption(element: Element) -> str:
    return f"{element.text} {element.label}".strip().lower()


def _all_of(element: Element) -> str:
    return f"{_caption(element)} {element.names.lower()}"
