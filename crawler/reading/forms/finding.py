"""Which forms of a page search it, by which box and which button."""

from dataclasses import dataclass
from itertools import chain, takewhile

from crawler.errors import SettingsError
from crawler.phrases.access import ACCEPTS
from crawler.phrases.forms import PERSONAL_BOX, QUERY, SEARCH, SHORTCUT, SHOW, WORDS_BOX
from crawler.reading.captions import only_names_search, only_searches
from crawler.reading.forms.boxes import range_ends
from crawler.reading.forms.form import Form
from crawler.reading.forms.markup import Control, FormMarkup, page_forms
from crawler.reading.forms.purposes import OTHER_BOX, means_change
from crawler.reading.html import (
    Page,
    ancestors,
    attribute,
    host_of,
    markup_names,
    name_words,
    picture_name,
)
from crawler.reading.page_regions import in_margin

_LEAST_EVIDENCE = 2
_AMPLE_EVIDENCE = 7
_MAX_FORMS = 200
_MAX_BOXES = 40  # weighed in one form
_MAX_BUTTONS = 10
_MAX_LINKS = 200
_BOX_KINDS = ("text", "search", "textarea")


@dataclass(frozen=True)
class _Candidate:
    markup: FormMarkup
    box: Control
    button: Control | None
    evidence: float

    def read(self) -> Form:
        return self.markup.read(self.button, self.box.name)


def search_forms(page: Page) -> list[Form]:
    """The page's search forms, best first. None of them signs in or changes anything.

    An advanced form comes again at the end for each of its other boxes that takes plain words.
    """
    labels = _labels(page)
    found, narrower = [], []
    for markup in page_forms(page)[:_MAX_FORMS]:
        safe = [c for c in _candidates(markup, labels) if not _may_change_something(c)]
        best = max(safe, key=lambda candidate: candidate.evidence, default=None)
        if best and best.evidence >= _LEAST_EVIDENCE:
            found.append(best)
            narrower += [c for c in safe if _is_other_box_of(best, c)]
    return [candidate.read() for candidate in sorted(found, key=_rank) + narrower]


def register_forms(page: Page) -> list[Form]:
    """Forms that say that they search, if only by a name, selects or ranges.

    None of them signs in or changes anything.
    """
    found = []
    for markup in page_forms(page)[:_MAX_FORMS]:
        controls = markup.of_kind(*_BOX_KINDS, "select", "number", "date")
        if not controls or markup.takes_a_message or markup.of_kind("password", "file"):
            continue
        box = next(iter(_text_boxes(markup)), None)
        button = _search_button(markup, box or controls[0])
        says = f"{markup.purpose} {_says(button) if button else ''}"
        # Showing is harmless enough to try only where the form is sent as a link would be.
        shows = SHOW.search(says) or any(range_ends(markup.boxes))
        searches = SEARCH.search(says) or (markup.method == "GET" and shows)
        if searches and not _may_change_something(
            _Candidate(markup, box or controls[0], button, 0)
        ):
            found.append(markup.read(button, box.name if box else ""))
    return found


def form_at(page: Page, css: str, query_field: str | None = None) -> Form:
    """The form that a source file names, by a selector for it or for something in or round it."""
    markup = _named_form(page, css)
    candidates = _candidates(markup, _labels(page))
    if query_field is None:
        if not candidates and (controls := markup.of_kind(*_BOX_KINDS, "select", "number", "date")):
            return markup.read(_search_button(markup, controls[0]), "")
        if not candidates:
            raise SettingsError(
                f"The form {css!r} on {page.url} has no text box. Name its query field in the "
                "source file."
            )
        return max(candidates, key=lambda candidate: candidate.evidence).read()
    names = [control.name for control in markup.controls if control.name]
    if query_field not in names:
        raise SettingsError(
            f"The form {css!r} on {page.url} has no field {query_field!r}. Its fields are: "
            f"{', '.join(map(repr, dict.fromkeys(names)))}. Correct the source file."
        )
    box = next(control for control in markup.controls if control.name == query_field)
    return markup.read(_search_button(markup, box), query_field)


def _named_form(page: Page, css: str) -> FormMarkup:
    owners = {
        node.mem_id: form
        for form in page_forms(page)
        for node in (form.node, *(control.node for control in form.controls))
    }
    for match in page.select(css):
        for node in (match, *ancestors(match), *match.css("form")):
            if node.mem_id in owners:
                return owners[node.mem_id]
    raise SettingsError(f"No form on {page.url} matches {css!r}. Correct it in the source file.")


def _labels(page: Page) -> dict[str, str]:
    return {attribute(label, "for"): label.text() for label in page.tree.css("label[for]")}


def _text_boxes(markup: FormMarkup) -> list[Control]:
    """Less the ends of ranges."""
    boxes = [c for c in markup.of_kind(*_BOX_KINDS) if c.name and not c.disabled][:_MAX_BOXES]
    ends = {box.name for pair in range_ends(markup.boxes) for box in pair} if boxes[1:] else ()
    return [
        c for c in boxes if c.name not in ends or c.kind == "search" or QUERY.search(c.own_name)
    ]


def _candidates(markup: FormMarkup, labels: dict[str, str]) -> list[_Candidate]:
    candidates = []
    for box in _text_boxes(markup):
        button = _search_button(markup, box)
        evidence = _box_evidence(box, labels)
        # Where one form holds a whole page, a search button may be far from this box.
        if evidence > 0 or not markup.wraps_page or _beside(markup, box) is button:
            evidence += _form_evidence(markup, box, button)
        candidates.append(_Candidate(markup, box, button, evidence))
    return candidates


def _box_evidence(box: Control, labels: dict[str, str]) -> float:
    node = box.node
    shown = (attribute(node, name) for name in ("placeholder", "title", "aria-label", "value"))
    prompt = " ".join([*shown, labels.get(node.id or " ", "")]).lower()
    name = box.own_name
    return (
        3 * (box.kind == "search")
        + 3 * bool(SEARCH.search(name) or QUERY.search(name))
        + 1 * (name == "s")
        + 2 * bool(SEARCH.search(box.names) or QUERY.search(box.names))
        + 2 * bool(SEARCH.search(prompt) or QUERY.search(prompt))
        - 6 * bool(OTHER_BOX.search(name) and not QUERY.search(name))
        - 3 * (box.kind == "textarea")
        - 3 * ("readonly" in node.attributes)
    )


def _form_evidence(markup: FormMarkup, box: Control, button: Control | None) -> float:
    near = " ".join(markup_names(node) for node in ancestors(box.node, 3))
    evidence = 2 * bool(button and SEARCH.search(_says(button))) + bool(SEARCH.search(near))
    if markup.wraps_page:
        return evidence
    alone = len(markup.of_kind(*_BOX_KINDS)) == 1
    return evidence + 2 * bool(SEARCH.search(markup.purpose)) + (alone and markup.method == "GET")


def _is_other_box_of(best: _Candidate, other: _Candidate) -> bool:
    name = name_words(other.box.name)
    takes_words = WORDS_BOX.search(name) or QUERY.search(name)
    return (
        bool(takes_words) and other.box.name != best.box.name and other.evidence >= _LEAST_EVIDENCE
    )


def _may_change_something(candidate: _Candidate) -> bool:
    markup, button = candidate.markup, candidate.button
    if PERSONAL_BOX.search(candidate.box.own_name):
        return True
    if button and _changes(button):
        return True
    if markup.wraps_page:
        return False
    if markup.of_kind("password", "file"):
        return True
    said = f"{markup.purpose} {button.caption.lower() if button else ''}"
    return means_change(said) or (markup.takes_a_message and not SEARCH.search(said))


def _changes(button: Control) -> bool:
    """Ids and classes do not count: themes share them between buttons, as in `edit-submit`."""
    caption, action = button.caption.lower(), name_words(attribute(button.node, "formaction"))
    by_name = means_change(f"{button.own_name} {name_words(picture_name(button.node))}")
    if ACCEPTS.search(caption):
        return True
    return means_change(f"{caption} {action}") or (by_name and not SEARCH.search(_says(button)))


def _search_button(markup: FormMarkup, box: Control) -> Control | None:
    """The button that lists results: the first after the box, unless another says so better."""
    place = markup.controls.index(box) + 1
    after, before = markup.controls[place:], markup.controls[:place]
    buttons = [c for c in after + before[::-1] if c.submits][:_MAX_BUTTONS]
    if markup.wraps_page:  # most of its buttons have nothing to do with this box
        beside = _beside(markup, box)
        own = beside if beside and not _changes(beside) and not _search_link(markup) else None
        buttons = [c for c in buttons if c is own or SEARCH.search(_says(c))]
        if not buttons:
            return _search_link(markup) or own

    def merit(button: Control) -> tuple[bool, ...]:
        says = _says(button)
        return (
            not SHORTCUT.search(says) and not _changes(button),
            "fulltext" in says.replace(" ", ""),
            only_searches(button.caption),  # "Save search" has a word for searching too
            only_names_search(button.own_name),
            not attribute(button.node, "formaction"),
            bool(SEARCH.search(says)),
        )

    best = max(buttons, key=merit, default=None)
    if best is None or any(merit(best)[1:4]) or not merit(best)[0]:
        return best
    # Of two that are both unknown, either may be the one that saves. So the form goes with none.
    rivals = {each.caption for each in buttons if merit(each)[:5] == merit(best)[:5]}
    return best if len(rivals) == 1 else None


def _beside(markup: FormMarkup, box: Control) -> Control | None:
    """The button that follows a box, or else the link that posts, with no other box between."""
    after = markup.controls[markup.controls.index(box) + 1 :]
    near = list(takewhile(lambda c: c.kind not in (*_BOX_KINDS, "password"), after))
    links = (c for c in near[:1] if c.kind == "a" and c.event and not SHORTCUT.search(_says(c)))
    return next(chain((c for c in near if c.submits), links), None)


def _search_link(markup: FormMarkup) -> Control | None:
    """A link that posts by script, and stands in for a search button."""
    for link in markup.of_kind("a")[:_MAX_LINKS]:
        says = f"{link.caption.lower()} {link.own_name}"
        if link.event and SEARCH.search(says) and not (SHORTCUT.search(says) or _changes(link)):
            return link
    return None


def _says(button: Control) -> str:
    return f"{button.caption.lower()} {button.names}"


def _rank(candidate: _Candidate) -> tuple[bool, float, bool, float]:
    """A form that searches this site comes first, and of two sure ones, that in the content."""
    page, box = candidate.markup.page, candidate.box.node
    action = page.absolute(attribute(candidate.markup.node, "action")) or page.url
    elsewhere = host_of(action) != host_of(page.url)
    return elsewhere, -min(candidate.evidence, _AMPLE_EVIDENCE), in_margin(box), -candidate.evidence
