"""The shapes of request and answer that well-known APIs have."""

import json
import re
from collections import defaultdict
from urllib.parse import parse_qsl, quote

import pytest

from crawler.errors import CrawlerError, SettingsError, Trouble
from crawler.query import Ending, Total
from crawler.source import Content
from tests.search.kit import as_json, ids, matching, sent
from tests.search.test_apis import api, records, window, xml

ODD = 'é "a\\b" c&page=3+%'


def algolia(asked):
    def one(search):
        values = search | dict(parse_qsl(search.get("params", "")))
        word, size = values.get("query"), min(int(values.get("hitsPerPage", 10)), 25)
        found, at = matching(word), size * int(values.get("page", 0))
        hits = [
            {
                "objectID": str(i.id),
                "name": i.title,
                "notes": i.text,
                "_highlightResult": {"name": {"value": f"<em>{word}</em>", "matchLevel": "full"}},
            }
            for i in found[at : at + size]
        ]
        if search["indexName"] == "words":
            hits = [{"objectID": "w", "word": f"{word}s"}] * bool(found)
        return {"hits": hits, "nbHits": len(found), "query": word}

    return as_json({"results": list(map(one, json.loads(asked.body)["requests"]))})


def multi_search(*searches):
    return {"body": json.dumps({"requests": [{"indexName": n, "params": p} for n, p in searches]})}


def elasticsearch(asked):
    search = json.loads(asked.body.splitlines()[1])
    found = matching(search["query"]["match"].get("text"))
    shown = found[search.get("from", 0) :][: min(search.get("size", 10), 25)]
    hits = [{"_id": str(i.id), "_source": {"title": i.title, "text": i.text}} for i in shown]
    return as_json({"responses": [{"hits": {"total": {"value": len(found)}, "hits": hits}}]})


def graphql(asked):
    posted = json.loads(asked.body) if asked.body else sent(asked)
    values = posted.get("variables", {})
    values = json.loads(values) if isinstance(values, str) else values
    literals = re.findall(r'(\w+): ("(?:[^"\\]|\\.)*"|\d+)', posted["query"])
    values |= {name: json.loads(value) for name, value in literals}
    if (size := values.get("first", 10)) > 25:
        return as_json({"data": None, "errors": [{"message": "first must be from 1 to 25"}]})
    found = matching(values.get("term"))
    at = int((values.get("after") or values.get("fromCursor") or "c0")[1:])
    edges = [{"cursor": "c", "node": node} for node in records(found[at : at + size])]
    info = {"endCursor": f"c{at + size}", "hasNextPage": at + size < len(found)}
    return as_json({"data": {"search": {"edges": edges, "pageInfo": info}}})


def operation(cursor, **variables):
    text = f"query($term: String, $first: Int, ${cursor}: String) {{ search(term: $term) {{ x }} }}"
    return {"body": json.dumps({"operationName": "Find", "query": text, "variables": variables})}


AS_A_FORM = {"headers": {"Content-Type": "application/x-www-form-urlencoded"}}
AS_LINES = {"headers": {"Content-Type": "application/x-ndjson"}}
IN_THE_URL = "?query=" + quote("{x}") + "&variables=" + quote('{"term":"water","first":10}')


@pytest.mark.parametrize(
    ("answer", "search", "given"),
    [
        (algolia, "", multi_search(("folios", "hitsPerPage=10&page=0&query={query}")) | AS_A_FORM),
        (algolia, "", multi_search(("folios", "query=water&page=1"))),
        (algolia, "", multi_search(("words", "query=water&page=0"), ("folios", "query=water"))),
        (algolia, "", {"body": '{"requests":[{"indexName":"folios","query":"water","page":3}]}'}),
        (elasticsearch, "", {"body": '{}\n{"query":{"match":{"text":"{query}"}}}\n'} | AS_LINES),
        (graphql, "", operation("after", term="water", first=10, after=None)),
        (graphql, "", operation("after", term="water", first=10, after="c10")),
        (graphql, "", operation("fromCursor", term="{query}", first=10)),
        (
            graphql,
            "",
            {"body": json.dumps({"query": '{ search(term: "water", first: 10) { x } }'})},
        ),
        (graphql, IN_THE_URL, {}),
    ],
)
def test_nested_requests_are_paged_and_their_hits_read(serve, visit, answer, search, given):
    server = api(serve, answer)
    url = f"{server.origin}/api{search}"
    source = visit(url, visit(url, request=given).saved(), request=given)
    hits = source.hits("otter")
    assert [(h.key, h.title, h.text, h.content) for h in hits] == [
        (str(i.id), i.title, i.text, Content.INLINE) for i in matching("otter")
    ]
    assert len(source.page("otter").hits) == 25
    assert source.page("narwhal").total == (None if answer is graphql else Total(1))
    assert source.page(ODD).ending is Ending.LAST
    if answer is algolia:
        assert json.loads(algolia(server.asked[-1]).body)["results"][-1]["query"] == ODD
    left_out = source.search.findings()["left out"]
    assert left_out == ["the hits in `results[0].hits`"] * ("words" in str(given))
    assert not source.search.omissions()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "paths"),
    [
        (lambda a, b: {"results": [{"hits": a}, {"hits": b}]}, "results[0].hits results[1].hits"),
        (lambda a, b: {"books": a, "letters": b}, "books letters"),
    ],
)
def test_a_second_list_of_documents_leaves_the_coverage_unknown(serve, crawler, data, paths):
    def answer(asked):
        found = records(i for i in matching(sent(asked)["q"]) if i.id < 30)
        return as_json(data(*([r for r in found if r["id"] % 2 == n] for n in (0, 1))))

    url = f"{api(serve, answer).origin}/api?q={{query}}"
    said = crawler.harvest(url, expect=3).stdout
    assert all(f"`{path}`" in said for path in paths.split())
    assert crawler.status()["coverage"] is None
    first, second = paths.split()
    (file := crawler.folder / "one.toml").write_text(f'url = "{url}"\nresults.hits = "{first}"')
    said = crawler.run("probe", file, "--rate", "0", "--quick")
    assert f"the hits in `{second}`" in said.stdout + said.stderr


def test_a_failed_search_of_a_multi_search_is_not_nothing_found(serve, visit):
    server = api(serve, algolia)
    source = visit(f"{server.origin}/api", request=multi_search(("folios", "query={query}")))
    server.answer = lambda asked: as_json({"results": [{"hits": [], "error": "Index is locked"}]})
    with pytest.raises(Trouble, match="locked"):
        source.page("otter")


def test_rows_of_html_cells_give_links_titles_and_the_filtered_total(serve, visit):
    def table(asked):
        values = sent(asked)
        found = matching(values["search[value]"])
        rows = [
            [3, '<a href="/shelf/a">A</a>', f'<a href="/folio/{i.id}?a&amp;b">{i.title}</a>', "…"]
            for i in found[int(values["start"]) :][: min(int(values["length"]), 50)]
        ]
        return as_json({"recordsTotal": 240, "recordsFiltered": len(found), "data": rows})

    origin = api(serve, table).origin
    body = "draw=3&columns[0][search][value]=&start=20&length=10&search[value]=water"
    source = visit(f"{origin}/api", request={"body": body})
    assert [(h.url, h.title, h.content) for h in source.hits("otter")] == [
        (f"{origin}/folio/{i.id}?a&b", i.title, Content.LINKED) for i in matching("otter")
    ]
    assert source.page("narwhal").total == Total(1)


@pytest.mark.parametrize("header", ["Next-Page-Token", "X-Next-Cursor", "X-Ms-Continuation"])
def test_a_cursor_in_a_header(serve, visit, header):
    def answer(asked):
        given = sent(asked) | dict(asked.headers)
        name = {"N": "pageToken", "X": "cursor"}[header[0]] if "Next" in header else header.lower()
        found, at = matching(given["q"]), int(given.get(name, "t0")[1:])
        onward = {header: f"t{at + 10}"} if at + 10 < len(found) else {}
        return as_json(records(found[at : at + 10]), **onward)

    assert visit(f"{api(serve, answer).origin}/api?q={{query}}").ids("otter") == ids("otter")


def listing(serve, data):
    """The URL of an API that answers with `data(word, items)`."""

    def answer(asked):
        return as_json(data(sent(asked)["q"], matching(sent(asked)["q"])[:13]))

    return f"{api(serve, answer).origin}/api?q={{query}}"


def inverted(word, items):
    def index(text):
        places = defaultdict(list)
        for place, each in enumerate(text.split()):
            places[each].append(place)
        return places

    return [{"id": i.id, "title": i.title, "abstract_inverted_index": index(i.text)} for i in items]


def posts_and_topics(word, items):
    posts = [{"id": -i.id, "name": f"M{i.id % 9}", "text": i.text, "topic_id": i.id} for i in items]
    topics = [{"id": i.id, "title": i.title, "slug": "s" * 90} for i in reversed(items)]
    return {"posts": posts, "topics": topics}


def searches_that_omit_empty_lists(word, items):
    return [{"took": len(word)} | ({"folios": records(items)} if items else {})]


def groups(word, items):
    halves = filter(None, [records(items[:4]), records(items[4:])])
    return {"grouped": [{"kind": "folio", "hits": half} for half in halves]}


def highlights_beside_the_text(word, items):
    return [
        {"id": i.id, "title": i.title, "notes": i.text, "snippet": " ".join(i.text.split()[:3])}
        for i in items
    ]


@pytest.mark.parametrize(
    "data",
    [
        inverted,
        posts_and_topics,
        searches_that_omit_empty_lists,
        groups,
        highlights_beside_the_text,
    ],
)
def test_titles_and_texts_are_put_together(serve, visit, data):
    source = visit(listing(serve, data))
    hits = source.hits("otter")
    assert source.hits("walrus") == []
    assert [(h.title, h.text, h.content) for h in hits] == [
        (i.title, i.text, Content.INLINE) for i in matching("otter")[:13]
    ]


@pytest.mark.parametrize(
    ("flag", "content"),
    [
        ({"truncated": True}, Content.LINKED),
        ({"is_excerpt": True}, Content.LINKED),
        ({"meta": {"bodyTruncated": "true"}}, Content.LINKED),
        ({"text_complete": False}, Content.LINKED),
        ({"truncated": True, "url": None}, Content.SNIPPET),
        ({"truncated": False, "has_excerpt": True, "complete": False}, Content.INLINE),
    ],
)
def test_a_record_that_says_it_is_cut_is_not_whole(serve, visit, flag, content):
    def data(word, items):
        return [
            r | {"url": f"/folio/{r['id']}"} | (flag if r["id"] == 7 else {})
            for r in records(items)
        ]

    source = visit(listing(serve, data))
    assert [hit.content for hit in source.hits("narwhal")] == [content]
    assert {hit.content for hit in source.hits("otter") if hit.key != "7"} == {Content.INLINE}


def translation(word):
    return [{"from": word, "to": f'"{word}"[All Fields]'}]


def test_bare_ids_need_the_address_of_a_document(serve, visit):
    url = listing(serve, lambda w, items: {"idlist": [i.id for i in items], "set": translation(w)})
    with pytest.raises(SettingsError, match=r"`idlist` are bare ids.*document\.url"):
        visit(url)
    with pytest.raises(SettingsError, match="no hit has a value"):
        visit(url, document={"url": "/folio/{slug}"})
    with pytest.raises(SettingsError, match="a place for the id"):
        visit(url, document={"url": "/folio/"})
    (hit,) = visit(url, document={"url": "/folio/{id}"}).hits("narwhal")
    assert (hit.key, hit.url, hit.content) == ("7", url.split("api")[0] + "folio/7", Content.LINKED)


def test_one_bare_id_in_xml_is_a_hit(serve, visit):
    def answer(asked):
        found, shown, _ = window(asked, "start")
        listed = "".join(f"<Id>{item.id}</Id>" for item in shown)
        return xml(f"<Found><Count>{len(found)}</Count><IdList>{listed}</IdList></Found>")

    source = visit(f"{api(serve, answer).origin}/api?q={{query}}", document={"url": "/f/{id}"})
    assert [hit.key for hit in source.hits("narwhal")] == ["7"]
    assert [int(hit.key) for hit in source.hits("otter")] == ids("otter")


def test_the_address_of_a_document_takes_any_field_and_keeps_its_key_secret(serve, visit):
    url = listing(serve, lambda word, items: records(items))
    source = visit(url, document={"url": "/{title}/{id}?t={title}&api_key=k3y9k3y9k3y9"})
    (hit,) = source.hits("narwhal")
    assert hit.url.endswith("/Folio%2049/7?t=Folio%2049&api_key=-secret-typed_1-")
    assert hit.content is Content.LINKED


@pytest.mark.parametrize(
    "data",
    [
        lambda word, items: [f"{word}s", f"{word} {len(items)}"] * bool(items),
        lambda word, items: {"set": translation(word) * bool(items)},
        lambda word, items: {"results": [{"id": 1, "title": f"Search the web for {word}"}]},
        lambda word, items: [{"title": f"All about {word}", "n": len(items)}] * bool(items),
    ],
)
def test_hits_that_only_echo_the_query_are_refused(serve, visit, data):
    with pytest.raises(CrawlerError, match="only echoes the query"):
        visit(listing(serve, data))
