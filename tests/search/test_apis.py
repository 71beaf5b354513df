"""JSON and XML sources."""

import json
from dataclasses import asdict
from html import escape

import pytest

from crawler.errors import CursorExpired, Refused, SettingsError, Trouble
from crawler.query import Ending, Total
from crawler.source import Content
from tests.search.kit import ITEMS, as_json, collection, ids, link, matching, number_of, sent
from tests.support.server import Reply


def records(items):
    return [asdict(item) for item in items]


def window(asked, start="", size="", most=10, first=0):
    """The matches, the part of them that is asked for, and where that ends if more follow."""
    values = sent(asked)
    found, at = matching(values.get("q")), int(values.get(start) or first) - first
    end = at + min(int(values.get(size, 10)), most)
    return found, found[at:end], end if end < len(found) else None


def bare_array_with_headers(asked):
    found, shown, end = window(asked, "skip")
    headers = {"X-Total-Count": len(found)}
    if end:
        headers["Link"] = (
            f'</api?q=x>; rel="first", </api?q={sent(asked)["q"]}&skip={end}>; rel="next"'
        )
    return as_json(records(shown), **headers)


def nested_with_unnamed_offset(asked):
    found, shown, _ = window(asked, "start", "rows", 1000)
    docs = [{"id": str(i.id), "title": [i.title], "body": [i.text], "_version_": 1} for i in shown]
    facets = {"years": [{"value": year, "count": 3} for year in range(50)]}
    return as_json(
        {"response": {"numFound": len(found), "start": 0, "docs": docs}, "facets": facets}
    )


def rows_as_arrays(asked):
    found, shown, end = window(asked, "after")
    rows = [[item.id, item.title, item.text] for item in shown]
    return as_json(
        {
            "columns": ["ref_no", "name", "notes"],
            "rows": rows,
            "count": len(found),
            "next": end and f"{end}",
        }
    )


def opaque_token(asked):
    at = int(sent(asked).get("pageToken", "t0")[1:])
    found = matching(sent(asked)["q"])
    token = {"nextPageToken": f"t{at + 10}"} if at + 10 < len(found) else {}
    return as_json(
        {"kind": "list", **({"items": records(found[at : at + 10])} if found else {}), **token}
    )


def continuation_object(asked):
    _, shown, end = window(asked, "xyoffset")
    return as_json(
        {"data": {"list": records(shown)}}
        | ({"continue": {"xyoffset": end, "c": "|"}} if end else {})
    )


def pages_from_zero(asked):
    found, at = matching(sent(asked)["q"]), 10 * int(sent(asked).get("page", 0))
    return as_json({"hits": records(found[at : at + 10]), "nbHits": len(found), "nbPages": 3})


def no_total_and_no_link(asked):
    return as_json({"results": records(window(asked, "offset", "limit", 25)[1])})


def keyed_by_id(asked):
    found, shown, _ = window(asked, "offset")
    entries = {f"r{item.id}": {"title": item.title, "text": item.text} for item in shown}
    return as_json({"total": len(found), "entries": entries})


def link_to_the_host_behind_a_proxy(asked):
    found, shown, end = window(asked, "offset")
    onward = end and f"http://backend.invalid/api?q={sent(asked)['q']}&offset={end}"
    links = {"next": {"href": onward}}
    return as_json({"_embedded": {"folios": records(shown)}, "_links": links, "total": len(found)})


def xml(text):
    return Reply(f'<?xml version="1.0"?>{text}', kind="application/xml")


def atom(asked):
    found, shown, end = window(asked, "start")
    onward = (
        f'<link rel="next" href="{link("/api", q=sent(asked)["q"], start=end)}"/>' if end else ""
    )
    entries = "".join(
        f'<entry><id>{i.id}</id><title>{i.title}</title><link href="/folio/{i.id}"/>'
        f'<content type="html">{escape(f"<p>{i.text}</p>")}</content></entry>'
        for i in shown
    )
    return xml(
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:os="urn:os"><title>Port</title>'
        f"<os:totalResults>{len(found)}</os:totalResults>{onward}{entries}</feed>"
    )


def sru(asked):
    found, shown, end = window(asked, "startRecord", "maximumRecords", 50, first=1)
    listed = "".join(
        f"<z:record><z:recordData><dc><identifier>{i.id}</identifier><title>{i.title}</title>"
        f"<description>{i.text}</description></dc></z:recordData></z:record>"
        for i in shown
    )
    onward = f"<z:nextRecordPosition>{end + 1}</z:nextRecordPosition>" if end else ""
    return xml(
        f'<z:searchRetrieveResponse xmlns:z="urn:z"><z:numberOfRecords>{len(found)}'
        f"</z:numberOfRecords>{listed and f'<z:records>{listed}</z:records>'}{onward}"
        "</z:searchRetrieveResponse>"
    )


def api(serve, answer):
    return serve(lambda asked: answer(asked) if asked.path == "/api" else None)


@pytest.mark.parametrize(
    ("answer", "size", "counts", "jumps"),
    [
        (bare_array_with_headers, 10, True, True),
        (nested_with_unnamed_offset, 1000, True, True),
        (rows_as_arrays, 10, True, False),
        (opaque_token, 10, False, False),
        (continuation_object, 10, False, True),
        (pages_from_zero, 10, True, True),
        (no_total_and_no_link, 25, False, True),
        (keyed_by_id, 10, True, True),
        (link_to_the_host_behind_a_proxy, 10, True, True),
        (atom, 10, True, True),
        (sru, 50, True, True),
    ],
)
def test_records_totals_and_paging_are_found(serve, visit, answer, size, counts, jumps):
    server = api(serve, answer)
    first = visit(f"{server.origin}/api?q=water")
    assert len(first.search.opening_pages) == len(server.asked_for("/api")) <= 9
    source = visit(f"{server.origin}/api?q=water", first.saved())
    hits, page = source.hits("otter"), source.page("otter")
    assert [hit.key.lstrip("r") for hit in hits] == list(map(str, ids("otter")))
    assert [(hit.title, hit.text) for hit in hits] == [(i.title, i.text) for i in matching("otter")]
    assert {hit.content for hit in hits} == {Content.INLINE}
    assert len(page.hits) == min(size, len(hits))
    assert page.total == (Total(len(hits)) if counts else None)
    assert source.ids("narwhal") == [7]
    assert (source.page("walrus").hits, source.page("walrus").ending) == ((), Ending.LAST)
    assert source.search.controls.can_jump == jumps
    if jumps and size < 100:
        assert list(map(number_of, source.page("river", 2).hits)) == ids("river")[size : 2 * size]


def test_rss_items_are_fetched_from_their_links(serve, visit):
    def rss(asked):
        items = "".join(
            f"<item><title>{i.title}</title><link>http://{asked.headers['host']}/folio/{i.id}</link>"
            f"<description>{i.text[:20]}</description></item>"
            for i in matching(sent(asked)["q"])
        )
        return xml(f'<rss version="2.0"><channel><title>Port</title>{items}</channel></rss>')

    origin = api(serve, rss).origin
    source = visit(f"{origin}/api?q={{query}}")
    (hit,) = source.hits("narwhal")
    assert (hit.key, hit.content) == (f"{origin}/folio/7", Content.LINKED)
    assert source.hits("walrus") == []


def test_a_snippet_with_nothing_to_fetch_loses_its_markup(serve, visit):
    def snippets(asked):
        word = sent(asked)["q"]
        marked = f"a &amp; <em>{word}</em>s"
        return as_json([{"id": i.id, "snippet": marked} for i in matching(word)])

    (hit,) = visit(f"{api(serve, snippets).origin}/api?q={{query}}").hits("narwhal")
    assert (hit.text, hit.content, hit.fields["id"]) == ("a & narwhals", Content.SNIPPET, 7)


@pytest.mark.parametrize("cap", [100, 10_000])
@pytest.mark.parametrize("names_its_limit", [True, False])
def test_a_strict_api_with_a_window_gets_its_largest_page(serve, visit, cap, names_its_limit):
    def strict(asked):
        if unknown := sent(asked).keys() - {"q", "from", "size"}:
            return as_json({"error": {"reason": f"unknown: {sorted(unknown)}"}}, 400)
        if int(sent(asked).get("from", 0)) + int(sent(asked).get("size", 10)) > cap:
            return as_json({"error": f"over [{cap}]" if names_its_limit else "no"}, 400)
        found, shown, _ = window(asked, "from", "size", cap)
        hits = [{"_id": str(i.id), "_source": {"title": i.title, "text": i.text}} for i in shown]
        return as_json({"hits": {"total": {"value": len(found), "relation": "eq"}, "hits": hits}})

    source = visit(f"{api(serve, strict).origin}/api?q=water")
    assert source.search.profile.paging.size == min(cap, 1000)
    assert source.ids("otter") == ids("otter")[:cap]
    endings = [page.ending for page in source.pages("otter")]
    assert endings == ([Ending.MORE, Ending.REJECTED] if cap == 100 else [Ending.LAST])


def test_a_size_that_is_cut_down_in_silence_skips_no_hit(serve, visit):
    many = [*ITEMS, *collection("rare walrus walrus walrus", 700)[240:]]

    def clamping(asked):
        values = sent(asked)
        found, at = matching(values["q"], many), int(values.get("offset", 0))
        shown = found[at : at + min(int(values.get("limit", 10)), 200)]
        return as_json({"total": len(found), "items": records(shown)})

    source = visit(f"{api(serve, clamping).origin}/api?q=water")
    assert [int(hit.key) for hit in source.hits("walrus")] == ids("walrus", many)
    assert int(source.page("walrus", 3).hits[0].key) == ids("walrus", many)[400]


def test_paging_is_found_though_the_url_asks_for_huge_pages(serve, visit):
    source = visit(f"{api(serve, nested_with_unnamed_offset).origin}/api?q=water&rows=500&start=40")
    assert source.search.findings()["paging"] == "an offset in `start`"
    assert source.ids("otter") == ids("otter")


@pytest.mark.parametrize(
    "body",
    [
        '{"match": {"any": "{query}"}, "from": {offset}}',
        '{"match": {"any": "{query}"}}',
        '{"match": {"query": "water"}}',
    ],
)
def test_a_posted_json_body_carries_the_query_exactly(serve, visit, body):
    def posted(asked):
        data = json.loads(asked.body)
        found = matching(next(iter(data["match"].values()), None))
        shown = found[data.get("from", 0) :][: min(data.get("size", 10), 50)]
        return as_json({"total": len(found), "hits": records(shown)})

    server = api(serve, posted)
    source = visit(f"{server.origin}/api", request={"body": body})
    assert source.ids("otter") == ids("otter")
    assert len(source.page("otter").hits) == 50
    source.page(odd := 'é "a\\b" {offset} &\n')
    assert list(json.loads(server.asked[-1].body)["match"].values()) == [odd]
    source.page(None)
    assert json.loads(server.asked[-1].body)["match"] == {}


@pytest.mark.parametrize(
    ("data", "status", "rejected"),
    [
        ({"error": "Syntax error at 1:3"}, 200, True),
        ({"message": "nope"}, 422, True),
        ({"error": "Daily quota used up"}, 200, False),
        ({"ok": False, "results": []}, 200, False),
        ({"error": "Shard failed", "results": []}, 200, False),
        ({"found": records(ITEMS[:3])}, 200, False),
        ({"results": [{"uid": 1, "title": "x", "text": "y"}]}, 200, False),
        ({"results": [{"id": n, "title": "x", "prose": "y"} for n in range(9)]}, 200, False),
        ({"results": []}, 403, False),
        ({}, 200, False),
    ],
)
def test_errors_and_changed_keys_are_never_nothing_found(serve, visit, data, status, rejected):
    server = api(serve, no_total_and_no_link)
    source = visit(f"{server.origin}/api?q={{query}}")
    server.answer = lambda asked: as_json(data, status)
    if rejected:
        assert source.page("otter").ending is Ending.REJECTED
    else:
        with pytest.raises(Trouble):
            source.page("otter")


def test_nothing_found_as_an_error_is_told_from_other_errors(serve, visit):
    def grumpy(asked):
        word = sent(asked)["q"]
        return no_total_and_no_link(asked) if matching(word) else as_json({"error": f"No {word}"})

    server = api(serve, grumpy)
    source = visit(f"{server.origin}/api?q={{query}}")
    assert source.page("walrus").ending is Ending.LAST
    server.answer = lambda asked: as_json({"error": "Key revoked"})
    with pytest.raises(Trouble, match="Key revoked"):
        source.page("walrus")


def test_an_expired_cursor_and_deep_json(serve, visit):
    server = api(serve, opaque_token)
    source = visit(f"{server.origin}/api?q={{query}}")
    page = source.page("otter")
    server.answer = lambda asked: as_json({"error": "Invalid page token"}, 400)
    with pytest.raises(CursorExpired):
        source.page("otter", 2, page.cursor)
    for depth in (150, 200_000):
        server.answer = lambda asked, depth=depth: Reply("[" * depth + "]" * depth)
        with pytest.raises(Refused, match="nested"):
            source.page("otter")


def test_one_falsely_empty_page_does_not_hide_the_paging(serve, visit):
    slips = [as_json({"results": []})]

    def slipping(asked):
        return slips.pop() if slips and "offset" in sent(asked) else no_total_and_no_link(asked)

    assert visit(f"{api(serve, slipping).origin}/api?q={{query}}").ids("otter") == ids("otter")


def test_a_scroll_goes_on_under_one_token(serve, visit):
    left = []

    def scrolling(asked):
        if "cursor" not in sent(asked):
            left[:] = matching(sent(asked)["q"])
        shown, left[:] = left[:10], left[10:]
        return as_json({"items": records(shown), "next-cursor": "same"})

    assert visit(f"{api(serve, scrolling).origin}/api?q={{query}}").ids("otter") == ids("otter")


def test_the_total_of_a_search_that_was_cut_short_is_approximate(serve, visit):
    def hurried(asked):
        found = records(matching(sent(asked)["q"]))
        return as_json({"total_count": len(found), "incomplete_results": True, "items": found})

    source = visit(f"{api(serve, hurried).origin}/api?q={{query}}")
    assert source.page("narwhal").total == Total(1, approximate=True)


def test_a_source_file_names_the_paths(serve, visit):
    def obscure(asked):
        found, shown, end = window(asked, "mark")
        listed = [{"k": i.id, "h": i.title, "z": {"t": i.text}} for i in shown]
        return as_json({"a": {"b": listed}, "n": len(found), "onward": end})

    url = f"{api(serve, obscure).origin}/api?q={{query}}"
    results = {"hits": "a.b", "id": "k", "title": "h", "text": "z.t", "total": "n"}
    source = visit(url, results=results, paging={"next": "onward", "cursor_parameter": "mark"})
    assert source.ids("otter") == ids("otter")
    assert source.page("narwhal").total == Total(1)
    with pytest.raises(SettingsError, match=r"results\.hits .* must be a JMESPath"):
        visit(url, results={"hits": "#list li"})
