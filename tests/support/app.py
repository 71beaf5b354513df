"""The library's books behind a page that a script builds, with a few habits to choose from."""

import json
from html import escape

from tests.support.library import Library
from tests.support.server import Reply

SCRIPT = """
const root = habits.icon ? app.attachShadow({mode: "closed"}) : app;
root.innerHTML = `<header>Books on history, music and the garden
  <button aria-label="Search" hidden>?</button><input placeholder="A word">
  ${habits.control ?? ""}</header><main></main>`;
const [icon, box, main] = root.querySelectorAll("button, input[placeholder], main");
const control = root.querySelector("select, [type=checkbox]");
if (control) control.onchange = () => search(0);
const year = () => (control?.options ? control.value : control?.checked ? "2025" : "all");
if (habits.icon) {
  icon.hidden = false, box.hidden = true;
  icon.onclick = () => box.hidden = !box.hidden;
}
let token, pause, shown = [];
async function api(path, sent, method = "GET") {
  token ??= habits.token && (await (await fetch("/token", {method: "POST"})).json()).token;
  const letters = [...`${sent.q ?? sent.id}`];
  if (habits.signed) sent.sig = letters.reduce((a, c) => a * 7 % 9973 + c.charCodeAt(), 1);
  const headers = token ? {Authorization: `Bearer ${token}`} : {};
  const response = method === "GET"
    ? await fetch(`${habits.api}${path}?${new URLSearchParams(sent)}`, {headers})
    : await fetch(path, {method, body: JSON.stringify(sent), headers});
  return response.json();
}
async function search(at) {
  const filter = control ? {year: year()} : habits.filter;
  const found = await api("/data/find", {q: box.value, at, ...filter});
  shown = [...shown.slice(0, at), ...found.items];
  const hits = shown.map((hit) =>
    `<li><a href="#/book/${hit.id}">${hit.title}</a><p>${hit.snippet}</p></li>`);
  const count = found.total || (shown.length ? "Some" : "No");
  main.innerHTML = `<p>${count} results</p><ol>${hits.join("")}</ol>`;
  if (found.more ?? shown.length < found.total) {
    main.insertAdjacentHTML("beforeend", "<button>Load more</button>");
    main.lastChild.onclick = () => search(shown.length);
  }
}
if (habits.icon) box.onkeydown = (event) => event.key === "Enter" && search(0);
else box.oninput = () => (clearTimeout(pause), pause = setTimeout(search, 100, 0));
(onhashchange = async () => {
  if (!location.hash) return;
  const id = +location.hash.split("/")[2];
  const book = await api("/data/book", {id}, habits.post ? "POST" : "GET");
  main.innerHTML = `<article><h1>${book.title}</h1><p>${book.text}</p></article>`;
})();
"""


def as_json(data, status=200):
    return Reply(json.dumps(data), status, {"Access-Control-Allow-Origin": "*"}, "application/json")


def shell(script, body=""):
    return Reply(
        f'<!doctype html><html lang="en"><div id="app"></div>{body}<script>{script}</script>'
    )


def signature(text):
    value = 1
    for letter in text:
        value = value * 7 % 9973 + ord(letter)
    return str(value)


class App(Library):
    """Habits: `icon` (the box is behind one, in a shadow root), `token` (the uses that one has),
    `signed`, `post` (for a document), `filter` (sent unasked), `control` (the markup of one that
    sets the year), `years` (the values that the API takes), `uncounted` (no totals) and `api`
    (another origin)."""

    def __init__(self, books=40, cap=1000, **habits):
        super().__init__(books, cap)
        self.habits, self.uses_left = {"api": ""} | habits, {}

    def answer(self, asked):
        if reply := self.intercept(asked):
            return reply
        if asked.path == "/":
            return shell(
                f"const habits = {json.dumps(self.habits)}", '<script defer src="/app.js"></script>'
            )
        if asked.path == "/app.js":
            return Reply(SCRIPT, kind="text/javascript")
        if asked.path == "/token":
            token = f"tk{len(self.uses_left)}a9b8c7d6e5f4a3b2"
            self.uses_left[f"Bearer {token}"] = self.habits["token"]
            return as_json({"token": token})
        return self.data(asked) if asked.path.startswith("/data/") else None

    def data(self, asked):
        sent = json.loads(asked.body) if asked.body else asked.params
        if self.habits.get("token"):
            if self.uses_left.get(token := asked.headers.get("authorization"), 0) <= 0:
                return as_json({"error": "Who are you?"}, 401)
            self.uses_left[token] -= 1
        subject = str(sent.get("q", sent.get("id", "")))
        if self.habits.get("signed") and str(sent.get("sig")) != signature(subject):
            return as_json({"error": "Bad signature"}, 403)
        if asked.path == "/data/book":
            title, text = self.books[int(subject)]
            return as_json({"title": title, "text": text})
        matches = [n for n in self.matches(subject) if n % 2 or "shelf" not in sent]
        if years := self.habits.get("years"):
            if (year := sent.get("year")) not in years:
                return as_json({"error": "Which year?"}, 400)
            wide = ("all", None, "up", "down")
            matches = [n for n in matches if year in (*wide, "2025" if n < 26 else "2024")]
            matches = matches[::-1] if year == "down" else matches
        start = int(sent.get("at", 0))
        items = [
            {"id": n, "title": self.books[n][0], "snippet": f"{self.books[n][1][:40]} …"}
            for n in matches[: self.cap][start : start + self.page]
        ]
        if self.habits.get("uncounted"):
            return as_json({"more": start + self.page < len(matches), "items": items})
        return as_json({"total": len(matches), "items": items})


class ScriptedBooks(Library):
    """A plain form and plain results, but a script writes each book."""

    def book(self, number, asked):
        title, text = map(escape, self.books[number])
        return shell(f"app.innerHTML = '<main><h1>{title}</h1><p>{text}<' + '/p></main>'")
