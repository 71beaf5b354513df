// Lists a page's filters and sets them: native controls, and those that the page draws itself.
// Each has a name that the next load has too. page.js calls this with its helpers.
function pageFilters({ elements, isShown, textOf, said, rest, typed }) {
  const LONGEST_LABEL = 40;
  const MOST_MENUS = 6; // each is opened to see its options
  const STATES = "[aria-pressed], [aria-checked], [aria-selected]";
  const PRESSED = "button, a, [role=button], [onclick]";
  const ON_CLASS = /(^|[\s_-])(active|selected|current|checked|pressed|on)(\s|$)/i;
  const menus = new Map(); // by name: the labels that it had when open, and the one that was chosen

  const isOn = (each) => each.matches(STATES)
    ? each.matches("[aria-pressed=true], [aria-checked=true], [aria-selected=true]")
    : each.matches("[aria-current]:not([aria-current=false])") || ON_CLASS.test(said(each, "class"));
  const isPressable = (each) => each.matches(`${PRESSED}, ${STATES}`) || each.querySelector(PRESSED) || getComputedStyle(each).cursor === "pointer";
  const isUsable = (each) => isShown(each) && !each.matches(":disabled, [aria-disabled=true]")
    && !each.closest("[class*=cookie i], [id*=cookie i], [class*=consent i], [id*=consent i]")?.closest("body *")
    && !each.form?.querySelector("[type=password], [type=email]");
  const linkOf = (each) => (each.closest("a") ?? each.querySelector("a"))?.closest("[href]:not([href='#'], [href=''], [href^=javascript])")?.href;
  const leadsAway = (each) => (linkOf(each) ?? location.href).split("?")[0] !== location.href.split("?")[0];
  // A count beside a label changes with the query.
  const withoutCount = (words) => words.replace(/\s*\([\d,. ]+\)$|\s+\d{1,3}([,.]\d{3})*$/, "").slice(0, 100);
  function wordsOf(nodes) {
    const texts = nodes.filter((node) => node.nodeType !== Node.COMMENT_NODE).map(textOf).filter(Boolean);
    return withoutCount(texts.filter((text, place) => !place || !/^\(?\d{1,3}([,. ]\d{3})*\)?$/.test(text)).join(" "));
  }
  function captionOf(each) {
    let inner = each;
    while (inner.childNodes.length === 1 && inner.firstElementChild) inner = inner.firstElementChild;
    const named = each.getRootNode().getElementById(said(each, "aria-labelledby"));
    return wordsOf([...inner.childNodes]) || said(each, "aria-label", "title") || textOf(named ?? each.labels?.[0] ?? each);
  }
  function click(element) {
    const target = element.querySelector(PRESSED) ?? element;
    target.closest("a")?.removeAttribute("target");
    for (const kind of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
      target.dispatchEvent(new PointerEvent(kind, { bubbles: true, cancelable: true, composed: true, pointerType: "mouse" }));
    }
  }
  function announce(input) {
    for (const kind of ["input", "change"]) input.dispatchEvent(new Event(kind, { bubbles: true, composed: true }));
  }
  const option = (label, isChosen, press, value = label) => ({ value, label, isChosen, press });
  const tick = (name, isChosen, press, multiple) => ({ name, kind: "checkbox", multiple, options: [option(name, isChosen, press, "ticked")] });

  // A box that stands for a value among others, of which some are ticked. One alone is a switch.
  function isOneOfSeveral(input) {
    const group = (each) => each.closest("fieldset, [role=group], ul");
    const hasValue = (each) => !/^(on|1|true|yes|)$/i.test(each.value ?? "");
    const isAlike = (other) => (input.name && other.name === input.name)
      || (group(input) ? group(other) === group(input) : hasValue(input) && hasValue(other));
    return [...input.getRootNode().querySelectorAll("[type=checkbox]:checked, [role=checkbox][aria-checked=true]")].some(isAlike);
  }

  function* nativeFilters(all) {
    const labelOf = (input) => wordsOf([...input.labels].flatMap((label) => [...label.childNodes]).filter((node) => !node.contains(input)))
      || said(input, "aria-label", "title").slice(0, 100);
    // A hidden one outside its label only folds a menu.
    const inputs = all.filter((each) => each.matches("select, input:is([type=radio], [type=checkbox], [type=date], [type=month])")
      && !each.disabled && isUsable(each.closest("label") ?? each) && !each.form?.querySelector("[type=password], [type=email]"));
    for (const input of inputs) {
      const name = (input.type === "radio" ? input.name : labelOf(input) || input.name || input.id) || input.type.split("-")[0];
      if (input.type === "checkbox") {
        yield tick(name, input.checked, () => input.click(), isOneOfSeveral(input));
      } else if (input.type === "radio") {
        const group = inputs.filter((each) => each.type === "radio" && each.name === input.name);
        const asOption = (each) => option(labelOf(each), each.checked, () => each.click(), each.value === "on" ? labelOf(each) : each.value);
        if (input === group[0]) yield { name, kind: "radio", options: group.map(asOption) };
      } else if (input.localName === "select") {
        const asOption = (each) => option(textOf(each), each.selected, () => ((each.selected = !each.selected), announce(input)), each.value);
        yield { name, kind: "select", multiple: input.multiple, options: [...input.options].filter((each) => !each.disabled).map(asOption) };
      } else {
        // By the prototype's setter, since a framework takes a plain assignment for its own.
        const type = (text) => (Reflect.set(HTMLInputElement.prototype, "value", text, input), announce(input));
        yield { name, kind: input.type, options: [], text: input.value, type };
      }
    }
  }

  // The element with its like in the same row, each of which may stand in a wrapper of its own.
  function rowOf(element) {
    let unit = element;
    while (unit.parentElement?.children.length === 1 && unit.parentElement.localName !== "body") unit = unit.parentElement;
    const like = (each) => (unit === element ? each : each.querySelector(element.localName));
    const row = [...(unit.parentElement?.children ?? [unit])].filter((each) => each.localName === unit.localName).map(like);
    return [unit.parentElement, row.filter((each) => each && isShown(each) && each.matches(STATES) === element.matches(STATES))];
  }

  // Switches, and rows of tabs, chips or buttons of which one is marked as on.
  function* drawnFilters(all) {
    const done = new Set();
    for (const element of all.filter((each) => each.matches(STATES) || isOn(each))) {
      if (done.has(element) || element.textContent.length > 200 || !isUsable(element) || !isPressable(element)) continue;
      if (element.matches("input, label, tr, td, th, :has(input, select), [role^=grid], [role=row], [role=listbox] *, [role=option]")) continue;
      if (element.closest("th, [role=columnheader]")) continue; // it marks the order of a table
      const [holder, row] = rowOf(element);
      const labels = row.map(captionOf);
      if (element.matches("[role=switch], [role=checkbox]") || row.length < 2) {
        if (element.matches(STATES)) yield tick(captionOf(element), isOn(element), () => click(element), element.role === "checkbox" && isOneOfSeveral(element));
        continue;
      }
      row.forEach((each) => done.add(each));
      const links = row.map(linkOf).filter(Boolean);
      const isPager = labels.filter((label) => /^\d{0,3}$|^\P{L}$/u.test(label)).length * 2 >= row.length;
      const suggests = typed() && labels.every((label) => label.toLowerCase().includes(typed()));
      if (row.some(leadsAway) || isPager || suggests || labels.some((label) => label.length > LONGEST_LABEL)) continue;
      yield {
        name: said(holder, "aria-label") || labels.slice(0, 2).join(" / "),
        kind: links.length ? "links" : "buttons",
        multiple: !links.length && !element.matches("[role=tab], [role$=radio]"),
        options: row.map((each, place) => option(labels[place], isOn(each), () => click(each))),
      };
    }
  }

  // A chip such as "Open ×", which stands for a filter until it is removed.
  function* chips(all) {
    for (const chip of all.filter((each) => each.matches("[class*=chip i], [class*=filter i], [class*=facet i], [class*=pill i]"))) {
      const [, label] = (chip.textContent.length < 200 && textOf(chip).match(/^([^×✕✖]{2,40}?)\s*[×✕✖]$/)) || [];
      if (!label || !isUsable(chip) || (typed() && label.toLowerCase().includes(typed()))) continue;
      yield tick(label, true, () => click([chip, ...chip.querySelectorAll("*")].findLast((each) => /[×✕✖]/.test(each.textContent))), true);
    }
  }

  function openers(all) {
    const opens = "[role=combobox]:not(input, :has(input:not([aria-hidden=true]))), [aria-haspopup]:not(input, [aria-haspopup=false], [aria-haspopup=dialog]), [data-toggle=dropdown], [data-bs-toggle=dropdown]";
    const found = all.filter((each) => each.matches(opens) && isUsable(each) && !linkOf(each) && textOf(each) && textOf(each).length <= 2 * LONGEST_LABEL);
    const nameOf = (each) => said(each, "aria-label") || said(each, "name") || said(each, "data-testid") || each.classList[0] || "menu";
    const numbered = (each, place) => `${nameOf(each)} ${found.slice(0, place).filter((other) => nameOf(other) === nameOf(each)).length || ""}`.trim();
    return new Map(found.map((each, place) => [numbered(each, place), each]));
  }

  // Opens the menu, notes its options, presses the one that is wanted, and leaves it closed.
  async function visit(name, opener, wanted) {
    const before = new Set(elements().filter(isShown));
    click(opener);
    await rest(false);
    const shown = elements().filter((each) => !before.has(each) && isShown(each) && textOf(each));
    const items = ["[role=option], [role^=menuitem]", PRESSED, "li"].map((css) => shown.filter((each) => each.matches(css))).find((found) => found.length) ?? [];
    const labels = items.map(captionOf);
    menus.set(name, { labels, isOfPages: items.some(leadsAway), marked: wanted ?? labels[items.findIndex(isOn)] });
    if (labels.includes(wanted)) click(items[labels.indexOf(wanted)]), await rest(false);
    const escape = () => items[0].dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true, composed: true }));
    for (const close of [() => click(opener), escape]) if (items.some(isShown)) close(), await rest(false);
  }

  // It is a filter only if its caption or a mark shows which option is chosen.
  async function menu(name, opener, mayOpen) {
    if (mayOpen && !menus.has(name)) await visit(name, opener);
    const { labels = [], marked, isOfPages } = menus.get(name) ?? {};
    if (isOfPages) return null;
    const chosen = labels.filter((label) => label && textOf(opener).includes(label)).sort((a, b) => b.length - a.length)[0] ?? marked;
    if (chosen === undefined) return { name, kind: "closed menu", options: [option(captionOf(opener), true)] };
    return { name, kind: "menu", options: labels.map((label) => option(label, label === chosen, () => visit(name, opener, label))) };
  }

  function inSight(all) {
    const drawn = [...drawnFilters(all), ...chips(all)].map((each) => ({ ...each, is_drawn: true }));
    const found = [...nativeFilters(all), ...drawn];
    return found.filter((each, place) => found.findIndex((other) => other.name === each.name) === place);
  }
  async function named(name) {
    const all = elements(), opener = openers(all).get(name);
    return inSight(all).find((each) => [name, withoutCount(name)].includes(each.name)) ?? (opener && menu(name, opener, true));
  }
  // What is to be on comes first, since that turns the others off where only one can be on.
  function toPress(filter, values) {
    if (filter.type) return filter.text === values ? [] : [option(values, false, () => filter.type(values))];
    const isWanted = (each) => values.split("\n").includes(each.value);
    const lacking = filter.options.filter((each) => isWanted(each) && !each.isChosen);
    const extra = filter.options.filter((each) => !isWanted(each) && each.isChosen);
    return filter.multiple || filter.kind === "checkbox" ? [...lacking, ...extra] : lacking;
  }

  return {
    // Less those within `hits`.
    async filters(hits) {
      const all = elements(), isInHit = (each) => hits && each.closest(hits)?.textContent.trim().length > 60;
      const found = inSight(all.filter((each) => !isInHit(each)));
      let opened = 0;
      for (const [name, opener] of openers(all)) {
        const filter = !isInHit(opener) && (await menu(name, opener, opened++ < MOST_MENUS));
        if (filter) found.push({ ...filter, is_drawn: true });
      }
      return found.map(({ name, kind, multiple = false, is_drawn = false, options, text }) => ({
        name, kind, multiple, is_drawn,
        chosen: text ? [text] : options.filter((each) => each.isChosen).map((each) => each.value),
        options: options.map(({ value, label }) => ({ value, label })),
      }));
    },
    // The options to press so that it has these values, one a line. Null if it is not shown.
    async lacking(name, values) {
      const filter = await named(name);
      return filter ? toPress(filter, values).map((each) => each.value) : null;
    },
    async choose(name, values, value) {
      const filter = await named(name);
      await (filter && toPress(filter, values).find((each) => each.value === value))?.press?.();
    },
  };
}
