// Runs in every page before the page's own scripts. It knows when the page is at rest, and lets
// tab.py see and use what a person would. What to press is decided in Python.
(() => {
  // With nothing pending, so many turns of 20 ms show that the page has done. They are counted and
  // not timed, since on a busy machine time passes in which the page has had no turn.
  const QUIET_TURNS = 3;
  const LONGEST_TIMER_MS = 1000; // search boxes wait up to this long after the last key
  const CHANGE_MS = 1500; // for an action that ought to change the page, and has not yet
  const RESTLESS_MS = 4000; // for a page that never stops changing
  const NEW_WORKER_MS = 15000; // one that has never answered may be building an index, or be mute
  const WORKER_MS = 45000; // a slow answer must not be taken for that to the next query

  const later = setTimeout.bind(window);
  const now = performance.now.bind(performance);
  const timers = new Map(); // those that the page is waiting for, each with when it is due
  const workers = new Map();
  let requests = 0, quietTurns = 0, changed = true, timerDepth = 0, listed = [], box = null;
  let forEnter = null; // the button that Enter may press, or the form that it may send with none
  const onFrame = requestAnimationFrame.bind(window);
  const nextFrame = () => new Promise((drawn) => (onFrame(drawn), later(drawn, 5000)));
  const active = () => (quietTurns = 0);

  const watcher = new MutationObserver(() => ((changed = true), active()));
  const watch = (root) => watcher.observe(root, { childList: true, characterData: true, subtree: true });
  watch(document);

  function wrap(owner, name, wrapper) {
    const original = owner[name];
    owner[name] = function (...given) {
      return wrapper.call(this, original.bind(this ?? window), ...given);
    };
  }
  const answered = () => (requests--, active());
  wrap(window, "fetch", (fetch, ...given) => (requests++, fetch(...given).finally(answered)));
  for (const body of ["json", "text", "arrayBuffer", "blob"]) {
    wrap(Response.prototype, body, (read) => (requests++, read().finally(answered)));
  }
  // React and others work in slices, with a message between them, and change the page only at the end.
  wrap(MessagePort.prototype, "postMessage", (post, ...given) => (active(), post(...given)));
  wrap(XMLHttpRequest.prototype, "send", function (send, body) {
    send(body);
    if (this.readyState === XMLHttpRequest.DONE) return;
    requests++;
    this.addEventListener("loadend", answered, { once: true });
  });
  for (const [start, cancel, kind] of [
    ["setTimeout", "clearTimeout", "timer"],
    ["setInterval", "clearInterval", "timer"],
    ["requestAnimationFrame", "cancelAnimationFrame", "frame"],
  ]) {
    wrap(window, start, (set, callback, delay, ...rest) => {
      if (typeof callback !== "function") return set(callback, delay, ...rest);
      const depth = timerDepth + 1; // a timer that sets itself again and again is a clock
      const run = (...given) => {
        if (timers.delete(kind + id)) active();
        timerDepth = depth;
        try { callback.apply(window, given); } finally { timerDepth = 0; }
      };
      const id = set(run, delay, ...rest);
      // One that a timer has set may be waiting for the time that is left.
      const runNow = start === "setTimeout" && depth === 1 && (() => timers.has(kind + id) && (clearTimeout(id), active(), run(...rest)));
      if (!(delay > LONGEST_TIMER_MS) && depth <= 3) timers.set(kind + id, { due: now() + (delay || 0), runNow });
      return id;
    });
    wrap(window, cancel, (clear, id) => (timers.delete(kind + id), clear(id)));
  }
  const isWorking = (state) => state.owed > 0 && now() < state.until;
  wrap(Worker.prototype, "postMessage", function (post, ...given) {
    if (!workers.has(this)) {
      const state = { owed: 0, until: now() + NEW_WORKER_MS, speaks: false };
      workers.set(this, state);
      this.addEventListener("message", () => {
        // It need not answer each of several messages.
        Object.assign(state, { owed: Math.max(0, state.owed - 1), until: now() + CHANGE_MS, speaks: true });
        active();
      });
    }
    const state = workers.get(this);
    state.owed = isWorking(state) ? state.owed + 1 : 1;
    if (state.speaks) state.until = now() + WORKER_MS;
    return post(...given);
  });
  wrap(Element.prototype, "attachShadow", (attach, options) => {
    const root = attach({ ...options, mode: "open" });
    watch(root);
    return root;
  });
  delete Navigator.prototype.serviceWorker; // it would fetch the whole site to keep it offline

  // Enter in a box clicks its form's first button, whatever that does. Our own clicks are untrusted.
  const isSubmit = (element) => Boolean(element.form) && /^(submit|image)$/.test(element.type);
  function guardEnter(event) {
    const [button] = event.composedPath();
    if (!isSubmit(button) || button === forEnter) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    const chosen = forEnter;
    if (chosen) queueMicrotask(() => (chosen.localName === "form" ? HTMLFormElement.prototype.requestSubmit.call(chosen) : chosen.click()));
  }
  addEventListener("click", (event) => event.isTrusted && top.deepwebCrawler?.guardEnter(event), true);

  function children(node) {
    if (node.localName === "iframe") return node.contentDocument?.body ? [node.contentDocument.body] : [];
    const assigned = node.localName === "slot" ? node.assignedNodes() : [];
    return assigned.length ? assigned : (node.shadowRoot ?? node).childNodes;
  }
  function elements(node = document.documentElement, found = []) {
    for (const child of children(node)) {
      if (child.nodeType !== Node.ELEMENT_NODE) continue;
      found.push(child);
      elements(child, found);
    }
    return found;
  }
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
  const textOf = (element) => element.textContent.replace(/\s+/g, " ").trim();
  const escaped = (text) => text.replace(/[&<"]/g, (letter) => `&#${letter.charCodeAt()};`);
  const said = (element, ...names) => names.map((name) => element.getAttribute(name) ?? "").join(" ").trim();
  const NAMES = ["id", "class", "name", "rel", "role", "type", "alt", "href", "data-icon", "data-testid"];

  function markup(node, shownOnly) {
    if (node.nodeType === Node.TEXT_NODE) return escaped(node.data);
    const tag = node.localName;
    if (node.nodeType !== Node.ELEMENT_NODE || /^(style|noscript|template|svg)$/.test(tag)) return "";
    if (tag === "script" && node.type !== "application/ld+json") return "";
    if (tag === "meta" && node.matches("[charset], [http-equiv=content-type i]")) return "";
    if (shownOnly && !node.checkVisibility() && getComputedStyle(node).display !== "contents") return "";
    const inner = tag === "script" ? node.text : [...children(node)].map((child) => markup(child, shownOnly)).join("");
    if (/^(slot|iframe)$/.test(tag)) return inner;
    const value = (attribute) => (attribute.name === "href" && node.href) || attribute.value;
    const attributes = [...node.attributes].map((each) => ` ${each.name}="${escaped(value(each))}"`);
    return `<${tag}${attributes.join("")}>${inner}${tag === "br" ? "" : `</${tag}>`}`;
  }

  function describe(found, more) {
    listed = found;
    return found.map((element, number) => ({
      number,
      label: said(element, "aria-label", "title", "placeholder").slice(0, 200),
      names: [element.parentElement, element, ...[...element.querySelectorAll("*")].slice(0, 3)]
        .map((near) => (near ? said(near, ...NAMES) : "")).join(" ").slice(0, 600),
      own_names: [element, ...[...element.querySelectorAll("*")].slice(0, 3)]
        .map((part) => said(part, "id", "class", "name", "for", "alt", "data-icon", "data-testid")).join(" ").slice(0, 600),
      opens: element.matches("summary, [aria-haspopup]:not([aria-haspopup=false]), [aria-expanded=false]"),
      submits: isSubmit(element) && element.form === box?.form,
      in_form: Boolean(box?.form?.contains(element)),
      href: `${element.closest("a")?.href ?? ""}`,
      is_after_box: Boolean(box?.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING),
      ...more(element),
    }));
  }

  // A title that is no link may have one beside it, such as "Details".
  function wayIn(element) {
    if (element.closest("a, button, summary")) return element;
    for (let near = element, up = 0; near && up < 3; near = near.parentElement, up++) {
      const links = [...near.querySelectorAll("a[href]")];
      const leadsOn = (link) => link.href === links[0].href && !link.matches("[href='#'], [href=''], [href^=javascript], [data-method], [rel~=nofollow]");
      if (links.length) return links.every(leadsOn) ? links[0] : element;
    }
    return element;
  }

  async function rest(expectsChange, hurries) {
    for (let idle = 0; idle < RESTLESS_MS; ) {
      await new Promise((resume) => later(resume, 20));
      if (requests || document.readyState !== "complete" || [...workers.values()].some(isWorking)) continue;
      idle += 20;
      const mayChange = expectsChange && !changed && idle < CHANGE_MS;
      if (quietTurns++ >= QUIET_TURNS && !timers.size && !mayChange) break;
      const [next] = hurries && quietTurns > 1 ? [...timers.values()].sort((a, b) => a.due - b.due) : [];
      if (next?.runNow) later(next.runNow);
    }
    return changed;
  }

  const crawler = {
    guardEnter,
    begin() {
      changed = false;
      timers.clear();
      active();
    },
    rest,
    ...pageFilters({ elements, isShown, textOf, said, rest, typed: () => box?.value?.toLowerCase() }),
    html(shownOnly, most) {
      const html = markup(document.documentElement, shownOnly);
      return [location.href, html.length > most ? null : `<!doctype html>${html}`];
    },
    dialogs: () =>
      elements().filter((each) => each.matches("dialog, [role$=dialog], [aria-modal=true]") && isShown(each))
        .slice(0, 5).map((each) => markup(each, true).slice(0, 100000)),
    boxes() {
      const typed = "input:is(:not([type]), [type=text i], [type=search i]), textarea[role], [contenteditable][role$=box]";
      const forOtherUse = (input) => input.form?.querySelector("[type=password], [type=email], textarea:not([role])");
      const found = elements().filter((each) => each.matches(typed) && isShown(each) && !each.disabled && !each.readOnly && !forOtherUse(each));
      return describe(found, (input) => ({
        text: [...(input.labels ?? [])].map(textOf).join(" ").slice(0, 200),
        buttons: [...(input.form?.querySelectorAll("button, [type=submit]") ?? [])].slice(0, 9).map((each) => (textOf(each) || `${each.value}`).slice(0, 200)),
        is_search: input.matches("[type=search i], [role=searchbox], [enterkeyhint=search], :is(search, [role=search]) *"),
      }));
    },
    // Less those within `hits`, where a short one may be a pager that is marked up like a hit.
    controls(hits) {
      const pressed = "a, button, summary, label[for], input:is([type=submit], [type=button], [type=image]), [role=button], [onclick], [class*=search i]:not(:has(input, a, button)):not(input)";
      const off = ":disabled, [aria-disabled=true], .disabled, [class*='--disabled']";
      const isInHit = (each) => hits && each.closest(hits)?.textContent.trim().length > 60;
      const found = elements().filter((each) =>
        each.matches(pressed) && !isInHit(each) && each.textContent.length < 400 && !each.closest(off) && isShown(each));
      return describe(found, (each) => ({ text: textOf(each) || `${each.value ?? ""}` }));
    },
    action: () => (box?.form ? (box.form.getAttribute("action") ?? "") : null),
    // With no button, the form is sent bare or not at all.
    letEnterPress(number, orSendBare) {
      forEnter = listed[number] ?? (orSendBare ? box?.form : null);
    },
    // For each text that is shown, what to press to open the hit that it belongs to.
    showing(texts) {
      const all = elements().filter((each) => each.textContent.length < 2000 && isShown(each)).reverse();
      const holder = (text) =>
        all.find((each) => textOf(each) === text) ?? (text.length > 8 && all.find((each) => textOf(each).includes(text)));
      const found = new Map(texts.map((text) => [holder(text), text]).filter(([each]) => each)
        .map(([each, text]) => [wayIn(each), text]).reverse());
      return describe([...found.keys()].reverse(), (each) => {
        const whole = each.closest("a, button, summary, label, [role=button]") ?? each;
        const toggles = whole.matches("label, [aria-pressed], [aria-checked], [data-method]");
        return { text: found.get(each), label: textOf(whole).slice(0, 2000), opens: !toggles };
      });
    },
    press(number) {
      listed[number].closest("a")?.removeAttribute("target");
      listed[number].dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
    },
    // Selects the text of this box, or of the last one. False if it cannot be typed in.
    focus(number) {
      box = listed[number] ?? box;
      if (!box?.isConnected) return false;
      box.focus();
      box.select ? box.select() : getSelection().selectAllChildren(box);
      return box.getRootNode().activeElement === box;
    },
    // By its name in the form, since a page may hide a select and draw its own.
    select(name, value) {
      const select = elements().find((each) => each.localName === "select" && each.name === name);
      if (!select || select.value === value) return false;
      select.value = value;
      for (const kind of ["input", "change"]) select.dispatchEvent(new Event(kind, { bubbles: true }));
      return true;
    },
    // Up and then down, since a page loads more on coming to the end, not on being there.
    async scroll() {
      const long = [document.scrollingElement, ...elements()].filter((each) => each.scrollHeight > each.clientHeight);
      for (const end of [0, 1]) {
        for (const each of long) each.scrollTo({ top: end * each.scrollHeight, behavior: "instant" });
        await nextFrame();
        await nextFrame();
      }
      active();
    },
  };
  Object.defineProperty(window, "deepwebCrawler", { value: crawler });
})();
