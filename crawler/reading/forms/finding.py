"""Which forms of a page search it, by which box and which button."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from crawler.errors import SettingsError
from crawler.reading.forms.form import Form
from crawler.reading.forms.markup import Control, FormMarkup, page_forms
from crawler.reading.forms.words import CHANGE, OTHER_BOX, QUERY, SEARCH, SHORTCUT
from crawler.reading.html import Page, ancestors, attribute, markup_names, name_words

_LEAST_EVIDENCE = 2
_MAX_BOXES = 40  # weighed in one form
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
    """The page's search forms, best first. None of them signs in or changes anything."""
    labels = _labels(page)
    found = []
    for markup in page_forms(page):
        safe = [c for c in _candidates(markup, labels) if not _may_change_something(c)]
        best = max(safe, key=lambda candidate: candidate.evidence, default=None)
        if best and best.evidence >= _LEAST_EVIDENCE:
            found.append(best)
    return [candidate.read() for candidate in sorted(found, key=_rank)]


def form_at(page: Page, css: str, query_field: str | None = None) -> Form:
    """The form that a source file names, by a selector for it or for something in or round it."""
    markup = _named_form(page, css)
    candidates = _candidates(markup, _labels(page))
    if query_field is None:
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


def _candidates(markup: FormMarkup, labels: dict[str, str]) -> list[_Candidate]:
    boxes = [c for c in markup.of_kind(*_BOX_KINDS) if c.name and not c.disabled][:_MAX_BOXES]
    candidates = []
    for box in boxes:
        button = _search_button(markup, box)
        evidence = _box_evidence(box, labels) + _form_evidence(markup, box, button)
        candidates.append(_Candidate(markup, box, button, evidence))
    return candidates


def _box_evidence(box: Control, labels: dict[str, str]) -> float:
    node = box.node
    shown = (attribute(node, name) for name in ("placeholder", "title", "aria-label", "value"))
    prompt = " ".join([*shown, labels.get(node.id or " ", "")]).lower()
    name = name_words(box.name)
    return (
        3 * (box.kind == "search")
        + 3 * bool(SEARCH.search(name) or QUERY.search(name))
        + 1 * (name == "s")
        + 2 * bool(SEARCH.search(box.names) or QUERY.search(box.names))
        + 2 * bool(SEARCH.search(prompt) or QUERY.search(prompt))
        - 4 * bool(OTHER_BOX.search(name))
        - 3 * (box.kind == "textarea")
        - 3 * ("readonly" in node.attributes)
    )


def _form_evidence(markup: FormMarkup, box: Control, button: Control | None) -> float:
    near = " ".join(markup_names(node) for node in ancestors(box.node, 3))
    evidence = 2 * bool(button and SEARCH.search(_says(button))) + bool(SEARCH.search(near))
    if markup.wraps_page:
        return evidence
    alone = len(markup.of_kind(*_BOX_KINDS)) == 1
    return evidence + 2 * bool(SEARCH.search(_purpose(markup))) + (alone and markup.method == "GET")


def _may_change_something(candidate: _Candidate) -> bool:
    markup, button = candidate.markup, candidate.button
    if button and CHANGE.search(_says(button)) and not SEARCH.search(button.caption.lower()):
        return True
    if markup.wraps_page:
        return False
    if markup.of_kind("password", "file", "email"):
        return True
    return markup.method == "POST" and bool(CHANGE.search(_purpose(markup)))


def _search_button(markup: FormMarkup, box: Control) -> Control | None:
    """The button that lists results: the first after the box, unless another says so better."""
    place = markup.controls.index(box)
    buttons = [c for c in markup.controls[place:] + markup.controls[:place] if c.submits][:10]

    def merit(button: Control) -> tuple[bool, ...]:
        says = _says(button)
        return (
            not SHORTCUT.search(says) and not CHANGE.search(says),
            "fulltext" in says.replace(" ", ""),
            bool(SEARCH.search(says)),
        )

    return max(buttons, key=merit, default=None)


def _says(button: Control) -> str:
    return f"{button.caption.lower()} {button.names}"


def _purpose(markup: FormMarkup) -> str:
    action = attribute(markup.node, "action").partition("?")[0]
    return f"{markup_names(markup.node)} {name_words(attribute(markup.node, 'name'), action)}"


def _rank(candidate: _Candidate) -> tuple[bool, float]:
    """A form that searches this site comes before one that hands the query to another."""
    page = candidate.markup.page
    action = page.absolute(attribute(candidate.markup.node, "action")) or page.url
    return urlsplit(action).hostname != urlsplit(page.url).hostname, -candidate.evidence
