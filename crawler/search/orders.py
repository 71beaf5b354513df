"""The settings that may sort a search's hits. A refresh tries them for the newest first."""

from collections.abc import Iterable, Iterator

from crawler.messages import Request
from crawler.phrases.filters import ACTION, ORDER
from crawler.query import Choice
from crawler.reading.data import format_of
from crawler.reading.filter_links import read_search_links
from crawler.reading.forms import Form
from crawler.reading.front_page import read_forms
from crawler.reading.html import name_words
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery import filters
from crawler.search.parameters import parameters
from crawler.search.profile import SiteProfile
from crawler.search.searching.page_parameters import is_position_name, is_size_name
from crawler.search.searching.sender import Exchange

MOST_ORDERS = 8  # each costs a search or two in every round, until one works
MOST_OPTIONS = 12  # a select with more chooses among documents

Order = tuple[Choice, ...]


async def find_orders(page: Exchange, profile: SiteProfile, form: Form | None) -> list[Order]:
    """Returns those of the form, and of the forms and links on a page of results.

    Words only say which to try first. Any select that is no known filter may be one.
    """
    charset, forms = profile.template.charset, list(filter(None, [form]))
    sent = parameters(Request(page.response.url), charset) | parameters(page.request, charset)
    offered: list[tuple[dict[str, str], str]] = []
    if format_of(page.response) == "html":
        shown = await sandboxed(read_forms, page.response)
        forms += [each for each in shown if each.query_field in profile.template.query_fields]
        text = page.query.text or ""
        for link in await sandboxed(read_search_links, page.response, sent, text, charset):
            if _is_about_order(link.changed, f"{link.label} {link.sibling}"):
                offered.append((link.changed, f"{link.label} {link.hint}"))
    scope = profile.scope
    taken = {*profile.choices, *scope.narrowing, *scope.kept, *profile.template.query_fields}
    orders: dict[Order, bool] = {}
    for values, words in (*offered, *_options(forms)):
        said = f"{words.lower()} {name_words(*values, *values.values())}"
        if taken.intersection(values) or filters.is_other_matter(said) or ACTION.search(said):
            continue
        order = tuple(
            Choice(name, value)
            for name, value in values.items()
            if value != sent.get(name) and not (is_position_name(name) or is_size_name(name))
        )
        if order:
            orders[order] = orders.get(order) or _is_about_order(values, words)
    return sorted(orders, key=lambda order: not orders[order])[:MOST_ORDERS]


def _options(forms: Iterable[Form]) -> Iterator[tuple[dict[str, str], str]]:
    for control in (each for form in forms for each in form.filters):
        is_one_of_few = control.kind != "checkbox" and len(control.options) <= MOST_OPTIONS
        if is_one_of_few and not control.multiple:
            yield from (({control.name: each.value}, each.label) for each in control.options)


def _is_about_order(names: Iterable[str], words: str) -> bool:
    named = name_words(*names)
    return bool(ORDER.search(words.lower())) or "sort" in named or "order" in named
