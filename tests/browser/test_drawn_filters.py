"""Filters that a page draws itself, and date boxes."""

import json

import pytest

from tests.browser.exploring import explored_and_widened
from tests.support.app import App, as_json, shell

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("chromium")]

SCRIPT = """
let year = "2025";
async function ask() {
  const found = await (await fetch(`/data/find?q=${box.value}&year=${year}`)).json();
  const hits = found.items.map((hit) =>
    `<li><a href="#/book/${hit.id}">${hit.title}</a><p>${hit.snippet}</p></li>`);
  out.innerHTML = `<p>${found.total} results</p><ol>${hits.join("")}</ol>`;
}
const set = (value) => (year = value, ask());
function mark(chosen, name, on, off) {
  for (const each of chosen.parentNode.children) each.setAttribute(name, each == chosen ? on : off);
}
function toggle(chip) {
  chip.ariaPressed = chip.ariaPressed != "true";
  const on = [...chip.parentNode.querySelectorAll("[aria-pressed=true]")];
  set(on.length == 1 ? on[0].value : "all");
}
function unfold(opener) {
  if (window.list) return list.remove();
  const item = ([value, label]) => `<div role=option data-value=${value}>${label}</div>`;
  app.innerHTML = `<div id=list role=listbox>${Object.entries(LABELS).map(item).join("")}</div>`;
  list.onclick = ({target}) => {
    opener.textContent = target.textContent, list.remove(), set(target.dataset.value);
  };
}
"""
LABELS = {"2025": "Í ár", "2024": "Í fyrra", "all": "Öll ár"}


def row(attribute, on, off, values=LABELS, names="", action="set(value)"):
    return "<div>{}</div>".format(
        "".join(
            f"""<button {names} value={value} {attribute}="{on if value == "2025" else off}"
            onclick="mark(this, '{attribute}', '{on}', '{off}'); {action}">{LABELS[value]}
            <small>{len(value)}</small></button>"""
            for value in values
        )
    )


async def widened(markup):
    """Returns the scope, and the year that a new page then searches for."""
    body = f"<p>History, music and the garden</p><input id=box type=search oninput=ask()>{markup}"
    page = shell(f"const LABELS = {json.dumps(LABELS)}; {SCRIPT}", f"{body}<main id=out></main>")
    with App(40, years=list(LABELS)) as site:
        site.intercept = lambda asked: {"/": page, "/zapi": as_json({})}.get(asked.path)
        async with explored_and_widened(site) as (box, _, scope):
            await box.open()
            await box.search("stone")
    assert not site.asked_for("/zapi")
    return scope, site.asked[-1].params["year"]


@pytest.fixture(autouse=True)
def few_words(monkeypatch):
    monkeypatch.setattr("crawler.browser.exploring.MOST_WITH_HITS", 2)


WIDENED = {
    "tabs": row("aria-selected", "true", "false", names="role=tab"),
    "a class alone": row("class", "pill active", "pill"),
    "chips": """<div><button aria-pressed=true value=2025 onclick=toggle(this)>Í ár</button>
        <button aria-pressed=false value=2024 onclick=toggle(this)>Í fyrra</button></div>""",
    "a menu": "<div role=combobox onmousedown=unfold(this)>Í ár</div>",
    "a chip to remove": """<span class=chip>Í ár
        <button onclick="parentNode.remove(); set('all')">×</button></span>""",
    "a switch": """<button role=switch aria-checked=true
        onclick="ariaChecked = year == 'all'; set(year == 'all' ? '2025' : 'all')">New only""",
    "a date": """<input type=date value=2025-01-01
        onchange="set(value.startsWith('2025') ? '2025' : 'all')">""",
}


@pytest.mark.parametrize("markup", WIDENED.values(), ids=WIDENED)
async def test_it_is_widened(markup):
    scope, year = await widened(f"<div>{markup}</button></div>")
    assert year == "all"
    assert len(scope.widened) == 1 and not scope.omissions()


WITHHELD = {
    "no tab for all": row("aria-selected", "true", "false", ["2025", "2024"], "role=tab"),
    "a menu that stays shut": "<button aria-haspopup=true>Past 30 days</button>",
    "a stored preference": row(
        "class", "on", "", action="fetch('/zapi', {method: 'POST'})"
    ).replace("Öll ár", "All years"),
}


@pytest.mark.parametrize("markup", WITHHELD.values(), ids=WITHHELD)
async def test_one_that_cannot_be_widened_withholds_the_claim(markup):
    scope, _ = await widened(markup)
    assert [each.is_unbounded for each in scope.omissions()] == [True]


async def test_switches_and_menus_for_other_things_are_left_alone_and_are_no_gap():
    scope, year = await widened(
        """<p><button aria-pressed=true onclick="fetch('/data/find?q=a&pressed')">Fylgja</button>
        <table><tr><th><button class=active>Nafn</button><th><button onclick=set(2024)>Ár</table>
        <p><button class=active>1</button><button onclick="fetch('/zapi')">2</button>
        <p><button aria-haspopup=true onclick="app.innerHTML = app.innerHTML ? '' :
            '<a role=menuitem onclick=set(2024)>Útskrá</a>'">Ada</button>"""
    )
    assert year == "2025" and scope.kept == {"Fylgja": "ticked"}
    assert [each.effect for each in scope.omissions()] == ["untried"]
