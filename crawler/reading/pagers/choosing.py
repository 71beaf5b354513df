"""Weighs a page's links and buttons as ways to its next page.

A label makes a claim; where the link leads and where it stands support it or speak against it.
"""

from collections.abc import Iterator
from enum import Enum, auto

from crawler.messages import Request
from crawler.phrases.paging import MORE_RESULTS, OLDER, OTHER_END
from crawler.reading.html import Page, ancestors, attribute
from crawler.reading.page_regions import in_entry
from crawler.reading.pagers import patterns
from crawler.reading.pagers.addresses import Address
from crawler.reading.pagers.clicks import Clickable, Clicks, clickables
from crawler.reading.pagers.numbers import follows_current, page_number


class _Claim(Enum):
    WORD = auto()  # "Next", or rel=next
    HINT = auto()  # the same in a title, an aria-label or an image's alt
    AFTER_CURRENT = auto()  # the number after the one that the page marks
    NAME = auto()  # a class or file name
    ARROW = auto()
    MORE = auto()  # "Load more"
    COUNTED = auto()  # the number after the one that the caller gave
    SEQUEL = auto()  # "Older posts" or a `link` in the head, which also join articles and archives
    DOUBLE_ARROW = auto()  # as often the last page as the next


_WEIGHTS = dict(zip(_Claim, (4, 3.5, 3, 3, 2.5, 2, 2, 2, 1.5), strict=True))
_LEAST_EVIDENCE = 4
_MAX_TRIED = 20
_MAX_LABEL = 80
_MAX_UNKNOWN_LABEL = 20


def next_page(page: Page, number: int | None = None) -> Request | None:
    """The request for the page after this one, whose own number is `number` where known."""
    clicks, here, targets = Clicks(page), Address.of(page.url), clickables(page)
    claims = sorted(_claims(page, targets, number), key=lambda pair: -_WEIGHTS[pair[0]])
    best, most = None, 0.0
    for claim, target in claims[:_MAX_TRIED]:
        request = None if target.disabled else clicks.request(target.node)
        if request is None or not _can_lead_on(claim, here, request):
            continue
        if request.method == "POST" and _is_only_styled_as_next(claim, target):
            continue
        evidence = _WEIGHTS[claim] + _support(here, target, targets, request)
        # Beside numbers, "Next" may mean the next ten pages, so the number has the last word.
        rank = evidence + 1.5 * (claim is _Claim.AFTER_CURRENT)
        if evidence >= _LEAST_EVIDENCE and rank > most:
            best, most = request, rank
    return best


def _claims(
    page: Page, targets: list[Clickable], number: int | None
) -> Iterator[tuple[_Claim, Clickable]]:
    for node in page.tree.css('link[rel~="next" i]')[:1]:
        yield _Claim.SEQUEL, Clickable(node, "")
    for target in targets:
        label = patterns.DECORATION.sub("", target.text[:_MAX_LABEL])
        if (shown := page_number(label)) is None or target.is_rel_next:
            if claim := _claim_of(target, label):
                yield claim, target
        elif shown > (number or 1) and follows_current(page, target.node, shown):
            yield _Claim.AFTER_CURRENT, target
        elif shown - 1 == number:
            yield _Claim.COUNTED, target


def _claim_of(target: Clickable, label: str) -> _Claim | None:
    if patterns.NEXT.fullmatch(label):
        return _Claim.WORD
    if MORE_RESULTS.fullmatch(label):
        return _Claim.MORE
    if OLDER.fullmatch(label):
        return _Claim.SEQUEL
    if target.is_rel_next:
        return _Claim.WORD if len(label) <= _MAX_UNKNOWN_LABEL else _Claim.SEQUEL
    if len(label) > _MAX_UNKNOWN_LABEL:
        return None
    if any(
        patterns.NEXT.fullmatch(patterns.DECORATION.sub("", h[:_MAX_LABEL])) for h in target.hints
    ):
        return _Claim.HINT
    if patterns.NEXT_NAME.search(target.names):
        claim = _Claim.NAME
    elif patterns.ARROW.fullmatch(target.text) or (
        not label and patterns.RIGHT_NAME.search(target.names)
    ):
        claim = _Claim.ARROW
    elif patterns.DOUBLE_ARROW.fullmatch(target.text):
        claim = _Claim.DOUBLE_ARROW
    else:
        return None
    said = " ".join(
        [
            label,
            *target.hints,
            attribute(target.node, "rel"),
            patterns.BOTH_WAYS.sub("", target.names),
        ]
    )
    return None if OTHER_END.search(said) else claim


def _is_only_styled_as_next(claim: _Claim, target: Clickable) -> bool:
    """Says whether it has words that are not known to page, and stands in no pager."""
    in_pager = patterns.PAGER_NAME.search(f"{target.surroundings} {target.names}")
    return claim is _Claim.NAME and any(map(str.isalpha, target.text)) and not in_pager


def _can_lead_on(claim: _Claim, here: Address, request: Request) -> bool:
    there = Address.of(request.url)
    if request.method == "GET" and there == here:
        return False
    if claim in (_Claim.ARROW, _Claim.DOUBLE_ARROW) and request.method == "GET":
        # An arrow is also the "go" button of a menu, which leads to no numbered place.
        onward = request.url.split("/", 3)[-1]
        return any(map(str.isdigit, onward)) or there.turns_page_of(here)
    if claim is _Claim.COUNTED:  # a hit may have numbered pages of its own, as a forum's do
        return there.is_beside(here) or there.is_search
    if claim is _Claim.NAME and request.method == "GET":  # themes reuse the class for its looks
        return there.turns_page_of(here) or there.path != here.path or there.counts_on_from(here)
    return claim is not _Claim.SEQUEL or here.is_search


def _support(here: Address, target: Clickable, targets: list[Clickable], request: Request) -> float:
    there = Address.of(request.url)
    turns = (
        there.turns_page_of(here)
        or request.method == "POST"
        or target.node.tag in ("input", "button")
    )
    in_pager = bool(patterns.PAGER_NAME.search(f"{target.surroundings} {target.names}"))
    return (
        2 * turns
        + 1.5 * in_pager
        + 1 * there.is_beside(here)
        - 3 * bool(patterns.NOT_PAGER_NAME.search(target.surroundings))
        - 3 * (there.host != here.host)
        - 2 * (not turns and not in_pager and _is_a_hit(target, targets))
    )


def _is_a_hit(target: Clickable, targets: list[Clickable]) -> bool:
    """A document may be called "Next" or "2". It stands in an entry, or links as others do."""
    node = target.node
    if target.is_rel_next or patterns.NEXT_NAME.search(target.names):
        return False
    if any(around.tag in ("h2", "h3", "h4", "dt") for around in ancestors(node, 2)):
        return True
    stands_alone = (
        node.parent
        and node.parent.tag == "li"
        and node.parent.text().strip() == node.text().strip()
    )
    if not stands_alone and in_entry(node.first_child or node):
        return True
    return (
        sum(other.link_shape == target.link_shape for other in targets if _is_title(other.text))
        >= 2
    )


def _is_title(text: str) -> bool:
    label = patterns.DECORATION.sub("", text[:_MAX_LABEL])
    is_paging = page_number(label) or patterns.NEXT.fullmatch(label) or OTHER_END.search(label)
    return bool(label) and not is_paging
