"""Chooses among a page's boxes and controls by what they say."""

import re
from collections import Counter
from collections.abc import Collection

from crawler.browser.tab import Element
from crawler.reading.consent import ACCEPTS
from crawler.reading.phrases import any_of, either

_SEARCH = any_of(
    r"find look_?up q query keywords? filter cerca sök søg haku ara",
    "search magnif suche cherche busca búsq pesquis ricerca zoek szukaj hledat поиск искать "
    "検索 搜索 搜尋 검색 بحث 🔍 🔎",
)
_OTHER_USE = re.compile(r"e-?mail|newsletter|subscri|password|log-?in|comment|chat|coupon|message")
_UNDOES = re.compile(r"clear|reset|close|cancel|delete|remove|save|advanced")
_MORE = re.compile(
    r"\W*"
    + either(
        r"(?:load|show|view|see|get)_(?:the_)?(?:\d+_)?(?:more|next)\b.* more(?:_results|_hits)? "
        r"(?:go_to_)?(?:the_)?next(?:_page|_results|_\d+)? older "
        r"(?:mehr|weitere)\b.* weiter nächste(?:_seite)? (?:page_)?suivante? volgende meer_laden "
        r"(?:(?:voir|afficher|charger)_)?plus(?:_de_résultats)? siguiente próxim[ao] successiv[ao] "
        r"(?:(?:ver|cargar|carregar|mostrar)_)?(?:más|mais)(?:_resultados)? toon_meer "
        r"далее (?:показать_)?ещ[её] 次へ もっと見る 下一页 加载更多 다음 더_보기"
    )
    + r"\W*"
)
_DECLINES = any_of(
    "reject decline refuse deny dismiss close no_thanks (?:necessary|essential)_(?:cookies_)?only "
    "only_(?:necessary|essential) ablehnen schließen nur_notwendige refuser rechazar rifiuta",
    "weiger отклон 拒否 拒绝",
)
_ARROWS = ("›", ">", "→", "❯", "»")  # beside any of the others, » is the last page
_NAMED_MORE = re.compile(r"(?<![a-z])(next|(load|show)[-_]?more)(?![a-z])")
_LONGEST_CAPTION = 40


def search_box(boxes: list[Element], must_say_so: bool) -> Element | None:
    usable = [box for box in boxes if not _OTHER_USE.search(f"{box.text} {box.label}".lower())]
    named = (box for box in usable if _SEARCH.search(_all_of(box)))
    return next(named, None if must_say_so else next(iter(usable), None))


def search_controls(controls: list[Element], origin: str) -> list[Element]:
    """Those that may show a search box or send its search, likeliest first."""
    found = [
        control
        for control in _harmless(controls, origin)
        if _SEARCH.search(_all_of(control)) and not _UNDOES.search(_caption(control))
    ]
    return sorted(found, key=lambda each: (not _SEARCH.search(_caption(each)), bool(each.href)))


def more_control(
    controls: list[Element], origin: str, page: int, excluded: Collection[str]
) -> Element | None:
    """The one that shows the hits after `page`. `excluded` has signatures and hits' links."""
    usable = [
        control
        for control in reversed(_harmless(controls, origin))
        if signature(control) not in excluded and control.href not in excluded
    ]
    # One that comes with every hit unfolds that hit. A pager may stand above and below them.
    times = Counter(map(_caption, usable))
    usable = [control for control in usable if times[_caption(control)] <= 2 or not control.text]
    ranked = [
        *(c for c in usable if _MORE.fullmatch(c.text.lower()) or _MORE.fullmatch(c.label.lower())),
        *(c for c in usable if _NAMED_MORE.search(c.names.lower()) and len(c.text) <= 2),
        *(c for c in usable if c.text == str(page + 1)),
        *(c for arrow in _ARROWS for c in usable if c.text == arrow),
    ]
    return next(iter(ranked), None)


def declining_control(controls: list[Element], origin: str) -> Element | None:
    """The one that says no to a banner."""
    return next((c for c in _harmless(controls, origin) if _DECLINES.search(_caption(c))), None)


def signature(control: Element) -> str:
    return f"{_caption(control)} {control.href}" if control.href else ""


def _harmless(controls: list[Element], origin: str) -> list[Element]:
    return [
        control
        for control in controls
        if len(control.text) <= _LONGEST_CAPTION and not ACCEPTS.search(_caption(control))
        if not control.href.startswith("http") or control.href.startswith(f"{origin}/")
    ]


def _caption(element: Element) -> str:
    return f"{element.text} {element.label}".strip().lower()


def _all_of(element: Element) -> str:
    return f"{_caption(element)} {element.names.lower()}"
