"""The browser changes nothing on a site, whatever its language."""

import json

import pytest

from crawler.browser.permits import Permit, Permits
from crawler.errors import Refused, Trouble
from crawler.harvest.client import connect
from crawler.kinds import open_source
from crawler.messages import Request
from crawler.reading.captions import only_declines, only_pages, only_searches
from crawler.settings.load import load_source
from tests.browser.exploring import explored_and_widened
from tests.support.app import App, as_json, shell

# `keep` is a GET with a name that says nothing, so that only not pressing is safe.
SCRIPT = """
const keep = (method) => void fetch(`/zapi?q=${window.box?.value}`, {method});
let shown = [];
async function ask(at = 0) {
  const found = await (await fetch(`/data/find?q=${box.value}&at=${at}`)).json();
  shown = [...shown.slice(0, at), ...found.items];
  const hits = shown.map((hit) => `<li>${row(hit)}<p>${hit.snippet}</p></li>`);
  out.innerHTML = `<p>${found.total} results</p><ol>${hits.join("")}</ol>${hits[0] ? foot : ""}`;
}
const more = () => ask(shown.length);
"""
LIVE = "<input id=box type=search oninput=ask()>"
BOX = "<input id=box type=search>"
LINK = '<a href="#/book/${hit.id}">${hit.title}</a>'


@pytest.fixture(autouse=True)
def few_words(monkeypatch):
    """Each word that a page does not answer is waited for."""
    monkeypatch.setattr("crawler.browser.exploring.WORDS_FOR_A_WAY", 1)
    monkeypatch.setattr("crawler.browser.exploring.MOST_WORDS", 2)


def site_with(markup, foot="", row=LINK):
    script = f"const foot = {json.dumps(foot)}, row = (hit) => `{row}`; {SCRIPT}"
    page = shell(script, f"<p>History, music and the garden</p>{markup}<main id=out></main>")
    site = App(30)
    site.intercept = lambda asked: {"/": page, "/zapi": as_json({})}.get(asked.path)
    return site


async def explored_at(site):
    async with explored_and_widened(site) as (_, explored, scope):
        return explored, scope


def form(*parts):
    return f'<form onsubmit="event.preventDefault(); ask()">{"".join(parts)}</form>'


def saving(caption, method="GET", names=""):
    return f"<button {names} onclick=\"keep('{method}'); return false\">{caption}</button>"


def searching(caption, names=""):
    return f"<button {names} onclick=ask()>{caption}</button>"


PAGES = {
    "German": BOX + saving("Suche speichern") + searching("Suchen"),
    "Finnish": BOX + saving("Tallenna haku", names="class=search-btn") + searching("Hae"),
    "Japanese, in a form": form(BOX, saving("この検索を登録"), "<button>検索</button>"),
    "Polish, beside a live search": form(LIVE, saving("Obserwuj wyszukiwanie")),
    "Zulu, beside a live search": form(LIVE, saving("Londoloza")),
    "Zulu, in a form": form(BOX, saving("Londoloza"), "<button>Sesha</button>"),
    "Zulu, the only button": form(BOX, "<button>Sesha</button>") + saving("Londoloza"),
    "icons": BOX + saving("☆", names="class=search-keep") + searching("", "class=search-icon"),
    "an icon before the submit button": form(
        BOX, saving("<svg></svg>", "POST", "class=search-btn"), "<button>Sesha</button>"
    ),
    "an icon and a plain button": f"<form onsubmit='return false'>{BOX}"
    + saving("<svg></svg>", names="type=button class=search-btn")
    + saving("Londoloza", names="type=button")
    + searching("Sesha", "type=button")
    + "</form>",
    "an alert form first": "<form onsubmit='keep(); return false'><input type=search>"
    + f"<button>Subskrybuj</button></form>{form(BOX, '<button>Szukaj</button>')}",
    "an opener": saving("Spara sökning", names="id=search")
    + '<button onclick="box.hidden = false">Sök</button>'
    + LIVE.replace(">", " hidden>"),
    "Enter posts": LIVE.replace(">", " onkeydown=\"event.key == 'Enter' && keep('POST')\">"),
}


@pytest.mark.slow
@pytest.mark.parametrize("markup", PAGES.values(), ids=PAGES)
async def test_it_searches_and_saves_no_search(chromium, markup):
    with site_with(markup) as site:
        explored, _ = await explored_at(site)
    assert explored.found and not site.asked_for("/zapi")


@pytest.mark.slow
@pytest.mark.parametrize(("method", "sent"), [("GET", 1), ("POST", 0)])
async def test_a_guess_that_brings_no_hits_is_not_pressed_again(chromium, method, sent):
    icon = saving("<svg></svg>", method, "class=search-btn")
    with site_with(BOX + icon) as site, pytest.raises(Trouble):
        await explored_at(site)
    assert len(site.asked_for("/zapi")) == sent


@pytest.mark.slow
async def test_filters_and_pagers_that_are_not_known_can_only_search(chromium):
    markup = f"""{LIVE}<select name=njalo onchange=keep()><option>Cha<option>Nsuku</select>
        <label><input type=checkbox checked onchange="keep('POST')">Umlando</label>
        <label><input type=checkbox onchange="fetch('/data/find?q=a&mail=1')">Ngazise</label>"""
    foot = f"<button class=load-more onclick=more()>Okwengeziwe</button>{saving('Next', 'POST')}"
    with site_with(markup, foot) as site:
        _, scope = await explored_at(site)
    assert not site.asked_for("/zapi") and not any("mail" in each.params for each in site.asked)
    assert any(asked.params.get("at", "0") != "0" for asked in site.asked)
    assert set(scope.kept) == {"njalo", "Umlando", "Ngazise"}
    assert [each.effect for each in scope.omissions()] == ["untried"] * 3


@pytest.mark.slow
async def test_a_filter_that_works_only_by_a_stored_preference_is_left_out(chromium):
    options = "<option>This year<option>All years"
    with site_with(f"{LIVE}<select name=y onchange=\"keep('POST')\">{options}</select>") as site:
        _, scope = await explored_at(site)
    assert not (site.asked_for("/zapi") or scope.widened)
    (gap,) = scope.omissions()
    assert gap.is_unbounded and '"This year" was searched' in gap.advice


@pytest.mark.slow
@pytest.mark.parametrize(
    "row",
    [
        '<b>${hit.title}</b> <a href="#" onclick="keep()">Boleka</a>',
        '<button onclick="keep()">Boleka ${hit.title}</button>',
    ],
)
async def test_opening_a_hit_does_not_borrow_it(chromium, row):
    with site_with(LIVE, row=row) as site:
        loaded = load_source(site.url, {"rate": 0.0})
        async with connect(loaded) as web:
            await open_source(loaded.settings, web, None)
    assert not site.asked_for("/zapi")


@pytest.mark.slow
@pytest.mark.parametrize(
    "markup",
    [
        saving("Close my account") + saving("Anfrage ablehnen") + saving("Reject", "POST"),
        "<input id=box placeholder=Umbono onkeydown=\"event.key == 'Enter' && keep('POST')\">",
    ],
    ids=["no banner", "a guest book"],
)
async def test_a_page_with_no_search_is_left_as_it_was(chromium, markup):
    with site_with(markup) as site, pytest.raises(Trouble):
        await explored_at(site)
    assert not site.asked_for("/zapi")


@pytest.mark.parametrize(
    ("is_known", "known", "unknown"),
    [
        (
            only_searches,
            ["Suche starten", "Search ⌘K", "検索"],
            ["Suchauftrag", "検索を保存", "★ Search"],
        ),
        (only_pages, ["Load 20 more", "Next ›"], ["Get more credits", "Weiter zur Kasse"]),
        (only_declines, ["Alle ablehnen", "No, thanks"], ["Close ticket", ""]),
    ],
)
def test_a_caption_is_known_only_if_each_of_its_words_is(is_known, known, unknown):
    assert list(filter(is_known, known + unknown)) == known


@pytest.mark.parametrize(
    ("method", "path", "body", "last"),
    [
        ("DELETE", "/thola", None, None),
        ("POST", "/thola", "_method=delete", None),
        ("POST", "/thola", '{"query": "mutation Keep { keep }"}', Permit.LOAD),
        ("POST", "/search/save", "q=otter", Permit.LOAD),
        ("POST", "/searches", "q=otter", Permit.SEARCH),
        ("POST", "/register", "q=otter", Permit.SEARCH),
        ("GET", "/cart/add?id=1", None, Permit.SEARCH),
        ("GET", "/gcina?q=otter", None, Permit.READ),
        ("POST", "/thola/2", "q=mutation", Permit.REPEAT),
        ("POST", "/graphql", '{"query": "query More { more }"}', Permit.REPEAT),
        ("GET", "/index/a1.json", None, Permit.REPEAT),
    ],
)
def test_the_last_permit_that_lets_a_request_through(method, path, body, last):
    allowing = [None]
    for permit in Permit:
        permits = Permits()
        permits.permit, permits.typed = Permit.SEARCH, "otter"
        permits.check(Request("https://example.org/thola", "POST", "q=otter"), "Fetch")
        permits.permit = permit
        try:
            permits.check(Request(f"https://example.org{path}", method, body), "Fetch")
        except Refused:
            continue
        allowing.append(permit)
    assert allowing == [None, *Permit][: [None, *Permit].index(last) + 1]
