// Lets the user point at a part of a copy, and turns it into a line of a source file.
// All that came from the site is written with `append` or `textContent`, and so stays text.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const chooser = document.getElementById("chooser");
const introduction = [...chooser.childNodes];
const tabs = [...document.querySelectorAll("[role=tab]")];
let shown = null; // the part that the chooser is about
let isKept = false; // by a click or a key, so that pointing elsewhere leaves it

// For each thing that a selector is applied to: its table, its samples, and its keys.
const USES = {
  document: {
    table: "document",
    samples: "pages",
    keys: [
      ["title", "Take as the title"],
      ["text", "Take as the text"],
      ["fields", "Take as the field"],
      ["follow", "Follow (in place of the learned links)", { isForLinks: true, joins: true, needsFetch: true }],
      ["attachments", "Download (in place of the files found)", { isForLinks: true, joins: true }],
      ["drop", "Drop", { joins: true }],
    ],
  },
  hit: {
    table: "results",
    samples: "hits",
    keys: [
      ["title", "Take as the title"],
      ["text", "Take as the text"],
      ["fields", "Take as the field"],
      ["link", "Follow to the document", { isForLinks: true, needsFetch: true }],
    ],
  },
  results: { table: "results", keys: [["hits", "Take these as the hits", { needsFetch: true }]] },
};

function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

function button(label, action) {
  return Object.assign(make("button", label), { onclick: action });
}

// The source file

function toml(value) {
  if (Array.isArray(value)) return `[${value.map(toml).join(", ")}]`;
  if (typeof value === "object") return `{ ${Object.entries(value).map(line).join(", ")} }`;
  return JSON.stringify(value).replace(/-secret-(\w+)-/g, "$${$1}");
}

function line([key, value]) {
  return `${/^[\w-]+$/.test(key) ? key : toml(key)} = ${toml(value)}`;
}

function sourceFile() {
  const tables = Object.entries(data.tables).map(([name, table]) => {
    const lines = Object.entries(table).filter(([, value]) => value !== null).map(line);
    return lines.length ? `\n[${name}]\n${lines.join("\n")}\n` : "";
  });
  return `${data.start}\n${tables.join("")}`;
}

function showSourceFile() {
  document.getElementById("file").textContent = sourceFile().trimEnd();
}

// Returns the key's new value, which keeps the fields or selectors that it already has.
function valueFor(table, key, selector, name, joins) {
  const before = data.tables[table][key];
  if (key === "fields") return { ...before, [name]: selector };
  if (!joins || typeof before !== "string") return selector;
  return before.split(", ").includes(selector) ? before : `${before}, ${selector}`;
}

// Returns a name for a field that no other selector has, or adding it would replace that one.
function freeName(table, selector, name) {
  const fields = new Map(Object.entries(data.tables[table].fields ?? {}));
  let free = name;
  for (let n = 2; (fields.get(free) ?? selector) !== selector; n++) free = `${name}_${n}`;
  return free;
}

document.getElementById("copy").onclick = () => {
  getSelection().selectAllChildren(document.getElementById("file"));
  navigator.clipboard?.writeText(sourceFile());
};
document.getElementById("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([sourceFile()], { type: "application/toml" }));
  Object.assign(make("a"), { href, download: data.fileName }).click();
};

// The chooser

function partOf(element) {
  const part = data.parts[element.closest(".copy").dataset.view][element.dataset.part];
  const checks = data.checks[part.within];
  return { ...part, selectors: part.selectors.filter((each) => Object.hasOwn(checks, each)) };
}

function evidence(part, selector) {
  const { matches, of, gives } = data.checks[part.within][selector];
  const samples = USES[part.within].samples;
  const verdict = samples ? `Matches on ${matches} of ${of} ${samples}` : `Selects ${of} hits`;
  const values = gives.map(([count, text]) =>
    make("li", count > 1 && make("b", `${count} × `), count ? make("bdi", text) : make("i", "nothing")),
  );
  const colour = matches === of ? "good" : "warning";
  const place = /:nth-(last-)?of/.test(selector) && "It goes by place, so check what it gives.";
  const list = make("ol.gives", ...values);
  return make("div", make(`span.verdict.${colour}`, verdict), place && make("div.note", place), list);
}

function choice(part, selector, [key, label, { joins, needsFetch } = {}]) {
  const table = USES[part.within].table;
  const offered = freeName(table, selector, part.name || "value");
  const name = Object.assign(make("input"), { value: offered, spellcheck: false });
  name.setAttribute("aria-label", "The field's name");
  const code = make("code");
  const value = () => valueFor(table, key, selector, name.value.trim() || offered, joins);
  const add = button("Add", () => {
    const { [key]: before, ...others } = data.tables[table];
    data.tables[table] = { ...others, [key]: value() };
    showSourceFile();
    add.textContent = "Added";
  });
  add.setAttribute("aria-label", `Add to the source file: ${label}`);
  name.oninput = () => {
    code.textContent = line([key, value()]);
    add.textContent = "Add";
  };
  name.oninput();
  const late = needsFetch && data.isStored && make("small", " (reparse cannot; try it with --fetch)");
  const row = make("div.choice", make("div", label, key === "fields" && name, late), add, code);
  row.dataset.key = key;
  return row;
}

function showPart(element, which = 0) {
  shown?.classList.remove("is-chosen");
  shown = element;
  chooser.classList.toggle("is-open", Boolean(element) && isKept);
  if (!element) return chooser.replaceChildren(...introduction);
  element.classList.add("is-chosen");
  const part = partOf(element);
  const selector = part.selectors[which];
  const uses = USES[part.within];
  const wider = element.parentElement.closest("[data-part]");
  const other = () => {
    showPart(element, 1 - which);
    chooser.querySelector("button").focus();
  };
  const controls = make(
    "div.controls",
    part.selectors.length > 1 && button(which ? "Only this" : "All like it", other),
    wider && button("Wider", () => keep(wider, true)),
    isKept && button("Close", release),
  );
  const keys = uses.keys.filter(([, , { isForLinks } = {}]) => part.is_link || !isForLinks);
  chooser.replaceChildren(
    make("div.heading", make("h3", `Under [${uses.table}]`), controls),
    evidence(part, selector),
    ...keys.map((each) => choice(part, selector, each)),
  );
}

function keep(element, staysInChooser) {
  isKept = true;
  showPart(element);
  if (staysInChooser) chooser.querySelector("button").focus();
}

function release() {
  const copy = shown?.closest(".copy");
  isKept = false;
  showPart(null);
  copy?.focus();
}

// The copies

function nextPart(copy, key) {
  const parts = [...copy.querySelectorAll("[data-part]")];
  const at = parts.indexOf(shown);
  if (at < 0) return parts.find((each) => each.matches(".is-title")) ?? parts[0];
  return {
    ArrowDown: parts[at + 1],
    ArrowUp: parts[at - 1],
    ArrowLeft: shown.parentElement.closest("[data-part]"),
    ArrowRight: parts.slice(at + 1).find((each) => !shown.contains(each)),
  }[key];
}

for (const copy of document.querySelectorAll(".copy[data-view]")) {
  for (const element of copy.querySelectorAll("[data-part]")) {
    if (!partOf(element).selectors.length) delete element.dataset.part;
  }
  if (!copy.querySelector("[data-part]")) {
    copy.parentElement.querySelector(".hint").remove();
    copy.before(make("p.note", "No line of a source file can name a part of this."));
  }
  copy.onmouseover = ({ target }) => {
    const element = target.closest("[data-part]");
    if (element && !isKept) showPart(element);
  };
  copy.onclick = ({ target }) => {
    const element = target.closest("[data-part]");
    if (element && !(isKept && element === shown)) keep(element);
    else release();
  };
  copy.onkeydown = (event) => {
    if (event.key === "Enter" && shown) {
      keep(shown);
      chooser.querySelector(".choice button").focus();
    } else if (event.key.startsWith("Arrow") && !event.altKey && copy.querySelector("[data-part]")) {
      keep(nextPart(copy, event.key) ?? shown);
      shown.scrollIntoView({ block: "nearest" });
    } else return;
    event.preventDefault();
  };
}
document.addEventListener("keydown", ({ key }) => key === "Escape" && release());

// The tabs

function showView(chosen) {
  tabs.forEach((tab, at) => {
    tab.setAttribute("aria-selected", at === chosen);
    tab.tabIndex = at === chosen ? 0 : -1;
    document.getElementById(`view-${at}`).hidden = at !== chosen;
  });
  isKept = false;
  showPart(null);
}

tabs.forEach((tab, at) => {
  tab.onclick = () => showView(at);
  tab.onkeydown = (event) => {
    const next = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    showView((next + tabs.length) % tabs.length);
    tabs.at(next % tabs.length).focus();
    event.preventDefault();
  };
});

document.body.classList.add("has-script");
showView(data.first);
showSourceFile();
