"""What can be told from one saved page, with no other to compare it with."""

from typing import Any

from crawler.errors import Refused
from crawler.messages import Request, Response
from crawler.reading.data import format_of
from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.file_types import OLE, PDF, RTF, ZIP, media_type_of
from crawler.reading.forms import Form, search_forms
from crawler.reading.front_page import obstacle_on
from crawler.reading.html import parse_page
from crawler.reading.list_layouts import learn_list
from crawler.reading.listing import BLOCK_PAGES, LayoutSample, Listing, Verdict
from crawler.reading.lists import take_entries
from crawler.reading.pagers import next_page
from crawler.reading.record_layouts import learn_records
from crawler.reading.records import read_records
from crawler.reading.totals import find_total
from crawler.reading.urls import parameters_of


def inspect_page(response: Response) -> dict[str, Any]:
    is_file = media_type_of(response.body, response.content_type) in (PDF, RTF, ZIP, OLE)
    report = _report(Listing(Verdict.UNKNOWN), [], None) if is_file else _as_results(response)
    return report | {"document": _as_document(response, is_file)}


def _as_document(response: Response, is_file: bool) -> dict[str, Any] | None:
    declared = f"text/{format_of(response)}"  # which a file's own first bytes overrule
    try:
        read = read_document(response.body, declared, response.url, DocumentSelectors())
    except Refused:
        if is_file:
            raise
        return None
    files = [{"url": link.url, "name": link.name} for link in read.files]
    return {"title": read.title, "text": read.text, "fields": read.fields, "attachments": files}


def _as_results(response: Response) -> dict[str, Any]:
    if format_of(response) != "html":
        layout = learn_records([LayoutSample("", response)], None, {})
        found = read_records(response, layout, None)
        return _report(found, [], layout.hits if layout else None)
    page = parse_page(response.body, response.content_type, response.url)
    forms, obstacle = search_forms(page), obstacle_on(page)
    query = _query(forms, response.url)
    total, following = find_total(page), next_page(page)
    # With no sign of a search, a list of links is as likely a menu.
    is_results = query or total or following
    listed = learn_list([LayoutSample(query, response)], None, {}) if is_results else None
    entries = take_entries(page, listed, query) if listed else ()
    verdict = Verdict.HITS if entries else obstacle or Verdict.UNKNOWN
    found = Listing(verdict, entries, total, following)
    return _report(found, forms, listed.hits if listed else None)


def _query(forms: list[Form], url: str) -> str:
    """What was searched for: a box shows it, and the URL has it too unless the form was posted."""
    pasted = parameters_of(url)
    for form in forms:
        typed = (
            f.value for f in form.fields if f.name == form.query_field and form.method == "POST"
        )
        if word := pasted.get(form.query_field or "") or next(typed, ""):
            return word
    return pasted.get("q", "")


def _report(found: Listing, forms: list[Form], selector: str | None) -> dict[str, Any]:
    following = found.next
    link = following.url if isinstance(following, Request) and following.method == "GET" else None
    obstacles = (*BLOCK_PAGES, Verdict.SCRIPTED)
    return {
        "forms": [
            {"query_field": form.query_field, "method": form.method, "action": form.action}
            for form in forms
        ],
        "hits": [
            {"id": entry.id, "url": entry.url, "title": entry.title, "text": entry.text[:300]}
            for entry in found.entries
        ],
        "hits_selector": selector,
        "total": found.total.count if found.total else None,
        "total_is_approximate": bool(found.total and found.total.approximate),
        "next": link,
        "has_next": following is not None,
        "obstacle": found.verdict.value if found.verdict in obstacles else None,
    }
