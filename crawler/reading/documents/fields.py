"""The facts that a page states about its document: in tags, as data, or as labels and values."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from html import unescape
from itertools import chain, groupby, pairwise
from typing import Any

import regex
from selectolax.lexbor import LexborNode

from crawler.reading.ages import machine_date
from crawler.reading.data import exact_number
from crawler.reading.documents.record_tables import RecordTable, record_table
from crawler.reading.file_links import is_about_others
from crawler.reading.html import Page, ancestors, attribute, squeeze, visible_text
from crawler.reading.stable_text import stable_text
from crawler.reading.translations import translations

Fields = dict[str, Any]  # each a text, a list of texts, or the rows of a table
# A label, a value, and the list that it stands in, if any. Only within one list does a value that
# comes twice count twice: elsewhere it is the same fact again.
Pairs = Iterator[tuple[str, str, object]]

MOST_FIELDS, MOST_VALUES, LONGEST_VALUE = 200, 1000, 10_000
LABEL_WORDS, LABEL_CHARACTERS, BOX_CHARACTERS = 5, 40, 200

_TAG_NAME = re.compile(
    r"(?:(?:bepress_)?citation_|(?:dc|dcterms|prism|eprints)[.:]|og:|article:|book:)(.+)"
    r"|(author|keywords)",
    re.IGNORECASE,
)
# Of the site or of the page's looks, the text once more, or a count that every visit moves.
_NO_FACT = re.compile(
    r"(?:image|logo|thumbnail|video|interaction|potential_action|breadcrumb|main_entity_of)\w*"
    r"|site_name|locale\w*|url|article_body|text|comment|review|item_list_element"
)
_NOT_THE_DOCUMENT = re.compile(
    r"WebSite|Organization|BreadcrumbList|ItemList|ListItem|SiteNavigation|WP[A-Z]|ImageObject"
    r"|SearchAction|Comment"
)
# Tags and microdata have no lists, and repeat one fact freely. But two people may share a name.
_PERSON = re.compile(r"author|creator|contributor|editor|inventor", re.IGNORECASE)
# Where the HTML standard puts the value of an `itemprop`.
_VALUE_ATTRIBUTES = (
    dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src")
    | dict.fromkeys(("a", "area", "link"), "href")
    | {"object": "data", "data": "value", "meter": "value", "time": "datetime"}
)
# Sites put these on links, against the standard, and mean the link's words.
_IS_WORDS = re.compile(
    rf"name|headline|title|publisher|keywords|genre|category|articleSection|{_PERSON.pattern}"
)
_LABELS = "h4, h5, h6, b, strong, label, em, i, [class*=label i], [class*=key i], span:first-child"
_NAMED_LABEL = re.compile(r"label|\bkey\b", re.IGNORECASE)
_LABELLED_LINE = re.compile(r"([^:：]{2,40})(?:: |：)(.{1,200})")
_SMALL_HEADINGS = ("h4", "h5", "h6")
_COLONS = (":", "：")


def fields_of(page: Page, text: str) -> Fields:
    """Returns the fields by name. One that the page gives several values has a list."""
    tables: list[RecordTable] = []
    labelled = chain(_labelled(page), _bold_lines(page), _lines(text))
    shown = chain(_definitions(page), _table_cells(page, tables), labelled)
    lists = _by_name(chain(_tags(page), _json_ld(page), _microdata(page), shown))
    fields: Fields = {name: each[0] if len(each) == 1 else each for name, each in lists.items()}
    for heading, rows in tables:
        name = field_name(heading)
        name += "_table" * (name in lists)
        if name in fields or len(fields) < MOST_FIELDS:
            fields[name] = [*fields.get(name, ()), *filter(None, map(_named_cells, rows))]
    return fields


def _by_name(pairs: Pairs) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    listed, kept = Counter[tuple[str, str, object]](), Counter[tuple[str, str]]()
    for label, value, within in pairs:
        name, value = field_name(label), squeeze(value)
        if not (name and 0 < len(value) <= LONGEST_VALUE) or _NO_FACT.fullmatch(name):
            continue
        times = listed[name, value, within] = (
            1 if within is None else listed[name, value, within] + 1
        )
        is_new = times > kept[name, value] and not _is_count(label, value)
        if is_new and (name in found or len(found) < MOST_FIELDS):
            kept[name, value] = times
            found.setdefault(name, []).append(value)
    return {name: values[:MOST_VALUES] for name, values in found.items()}


def _named_cells(row: dict[str, str]) -> dict[str, str]:
    cells: dict[str, str] = {}
    for number, (heading, value) in enumerate(row.items(), 1):
        name = field_name(heading) or heading  # such as # or %
        if not _is_count(heading, value):
            cells[f"{name}_{number}" if name in cells else name] = value
    return cells


def _is_count(label: str, value: str) -> bool:
    """Whether it is one that every visit moves."""
    return (
        value[:1].isdigit() and len(value) < 30 and not stable_text(f"{label.strip(': ')} {value}")
    )


@lru_cache(maxsize=4096)  # a site repeats its labels on every page
def field_name(label: str) -> str:
    """`Shelf mark:` is `shelf_mark`, and `datePublished` is `date_published`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", label.replace("(s)", ""))
    return "_".join(regex.findall(r"[\p{L}\p{M}\p{N}]+", spaced.lower()))


def _tags(page: Page) -> Pairs:
    titles = 0  # two plug-ins may each write all the tags
    for node in page.head.css("meta[content]"):
        given = attribute(node, "name") or attribute(node, "property")
        if (name := _TAG_NAME.fullmatch(given)) and given != "og:type":
            titles += name[1] == "title"
            within = (given, titles) if name[1] and _PERSON.search(given) else None
            yield name[1] or name[2], attribute(node, "content"), within


def _json_ld(page: Page) -> Pairs:
    things: list[Any] = []
    for script in page.tree.css('script[type="application/ld+json" i]'):
        with suppress(ValueError):
            for thing in _listed(json.loads(script.text(), strict=False, parse_float=exact_number)):
                things += _listed(thing.get("@graph", thing)) if isinstance(thing, dict) else ()
    things = [thing for thing in things if isinstance(thing, dict)]
    by_id = {str(thing["@id"]): thing for thing in things if "@id" in thing}
    things += [each for thing in things if isinstance(each := thing.get("mainEntity"), dict)]
    own = [thing for thing in things if not _NOT_THE_DOCUMENT.search(str(thing.get("@type")))]
    if own:  # the fullest, and a page's or its author's only where there is nothing else
        main = max(own, key=lambda it: (it.get("@type") not in ("WebPage", "Person"), len(it)))
        yield from _properties(main, by_id, "")


def _properties(thing: dict[str, Any], by_id: dict[str, Any], owner: str) -> Pairs:
    for key, values in thing.items():
        name = f"{owner} {key}".strip()
        within = None if owner else key
        for value in () if key.startswith("@") else _in_each_language(values):
            if isinstance(value, dict):
                value = by_id.get(str(value.get("@id")), {}) | value
                if "value" in value and isinstance(label := value.get("name"), str):
                    yield label, str(value["value"]), None
                elif said := value.get("name") or value.get("@value") or value.get("value"):
                    texts = _in_each_language(said)
                    yield from ((name, unescape(str(each)), within) for each in texts)
                elif not owner:
                    yield from _properties(value, by_id, key)
            elif value is not None:
                yield name, unescape(value) if isinstance(value, str) else json.dumps(value), within


def _in_each_language(value: Any) -> list[Any]:
    """Returns the texts of a value that is given by language, each once, or else its members."""
    return list(dict.fromkeys(texts)) if (texts := translations(value)) else _listed(value)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _microdata(page: Page) -> Pairs:
    for node in page.tree.css("[itemprop]:not([itemscope])")[:MOST_VALUES]:
        scopes = [around for around in ancestors(node) if "itemscope" in around.attrs]
        owner = attribute(scopes[0], "itemprop").partition(" ")[0] if len(scopes) > 1 else ""
        scopes = scopes[bool(owner) :]
        if scopes and _NOT_THE_DOCUMENT.search(attribute(scopes[0], "itemtype")):
            continue
        for own in attribute(node, "itemprop").split():
            name = owner if owner and own == "name" else f"{owner} {own}".strip()
            if not (_NO_FACT.fullmatch(field_name(name)) or is_about_others(node)):
                yield name, _item_value(page, node, own), _list_of_people(node, name, bool(owner))


def _item_value(page: Page, node: LexborNode, name: str) -> str:
    place = _VALUE_ATTRIBUTES.get(node.tag or "", "datetime")
    given = attribute(node, "content")
    if given:
        return given
    if not (node.tag == "a" and _IS_WORDS.fullmatch(name)):
        given = attribute(node, place).strip()
    if given and place in ("src", "href", "data"):
        return page.absolute(given) or given.removeprefix("mailto:").removeprefix("tel:")
    return given or (visible_text(node) if len(node.text(strip=True)) <= LONGEST_VALUE else "")


def _list_of_people(node: LexborNode, name: str, has_own_scope: bool) -> object:
    """Returns what stands for the element that holds a person and those named with them."""
    if not _PERSON.fullmatch(name):
        return None
    around = iter(ancestors(node))
    if has_own_scope:
        next(each for each in around if "itemscope" in each.attrs)
    holder = next((each for each in around if each.tag not in ("li", "a", "span")), None)
    return holder and (holder.mem_id, node.tag)  # a `meta` may repeat what is shown


def _definitions(page: Page) -> Pairs:
    for definitions in page.tree.tags("dl"):
        label = ""
        for node in () if is_about_others(definitions) else definitions.css("dt, dd"):
            if node.tag == "dt":
                label = _as_label(node)
            elif label:
                yield from ((label, value, definitions.mem_id) for value in _values(node))


def _table_cells(page: Page, tables: list[RecordTable]) -> Pairs:
    """Yields the labelled values in tables, and adds to `tables` those that are lists."""
    for table in page.tree.tags("table"):
        if table.css_first("table table") not in (None, table) or is_about_others(table):
            continue  # it lays out the page
        rows = [[c for c in row.iter() if c.tag in ("th", "td")] for row in table.css("tr")]
        are_pairs = len(rows) > 1 and _are_pairs(rows)
        if found := record_table(page, table, rows):
            tables.append(found)
            # One page cannot tell "Role | Name" from labels with values, so that is read both ways.
            labels = [next(iter(row.values())) for row in found.rows]
            are_pairs = are_pairs and all(map(_could_name, labels))
        heads = [[cell.tag == "th" for cell in row] for row in rows]
        if len(rows) == 2 and all(heads[0]) and heads[1] == [False] * len(heads[0]):
            rows = [list(pair) for pair in zip(*rows, strict=True)]  # labels above their values
        for cells in rows[:MOST_FIELDS]:
            for cell, following in pairwise(cells):
                is_label = cell.tag == "th" or cell.text().strip().endswith(_COLONS)
                is_pair = are_pairs and len(cells) <= 3 and cell == cells[0]
                if following.tag == "td" and (is_label or is_pair) and (label := _as_label(cell)):
                    yield from ((label, value, table.mem_id) for value in _values(following))


def _are_pairs(rows: list[list[LexborNode]]) -> bool:
    """A third column, as in DSpace's full records, holds only a language."""
    return all(len(row) < 3 or len(row[2].text().strip()) < 9 for row in rows[:10]) and not any(
        len(row) == 3 and row[2].text().strip().isdigit() for row in rows[:10]
    )


def _labelled(page: Page) -> Pairs:
    """A label in its own element, whose value runs on to the next label or the line's end."""
    for node in page.body.css(f":is({_LABELS})"):  # without :is, one for each selector it matches
        if node.next is None or not _is_label(node) or is_about_others(node):
            continue
        label = _as_label(node)
        parts: list[str] = []
        after: LexborNode | None = node.next
        while after is not None and not (after.is_element_node and _is_label(after)):
            if after.tag in ("div", "p", "ul", "ol", "br") and "".join(parts).strip(": \n"):
                if node.tag not in _SMALL_HEADINGS:
                    break
                parts.append("\n")
            if after.is_element_node:
                parts.append("\n".join(_values(after)))
            elif after.tag == "-text":
                parts.append(re.sub(r"\s+", " ", after.text_content or ""))
            after = after.next
        for value in "".join(parts).lstrip(":： ").split("\n"):
            yield label, value.strip(" ,;|·"), node.mem_id


def _is_label(node: LexborNode) -> bool:
    if (
        node.tag in ("td", "th", "dt", "script")
        or len(text := node.text().strip()) > LABEL_CHARACTERS
    ):
        return False
    after = (node.next.text_content or "") if node.next is not None else ""
    is_marked = text.endswith(_COLONS) or after.startswith(_COLONS)
    is_named = _NAMED_LABEL.search(attribute(node, "class")) or _heads_a_value(node)
    return bool(is_marked or is_named) and "for" not in node.attrs and bool(_as_label(node))


def _heads_a_value(node: LexborNode) -> bool:
    """A small heading that opens a box with little else in it."""
    box = node.parent
    if node.tag not in _SMALL_HEADINGS or box is None or node.css_first("a"):
        return False
    return next(box.iter()) == node and len(squeeze(box.text())) < BOX_CHARACTERS


def _bold_lines(page: Page) -> Pairs:
    """Yields the lines of each box in which every line is a bold label, with no colon, and a value.

    One such line is as likely a sentence, and labels that repeat are the speakers of a dialogue.
    """
    later = page.body.css("br + :is(b, strong)")
    for box in {node.parent.mem_id: node.parent for node in later if node.parent}.values():
        bold = [node for node in box.iter() if node.tag in ("b", "strong")]
        labels, lines = list(map(_as_label, bold)), visible_text(box).split("\n")
        if not len(set(labels)) == len(labels) == len(lines) > 1 or is_about_others(box):
            continue
        values = [line.removeprefix(f"{n} ") for n, line in zip(labels, lines, strict=True)]
        if not any(map(_is_label, bold)) and all(
            value != line and len(value) < BOX_CHARACTERS and not value.endswith((".", "!", "?"))
            for value, line in zip(values, lines, strict=True)
        ):
            yield from ((n, value, None) for n, value in zip(labels, values, strict=True))


def _lines(text: str) -> Pairs:
    """One line with a colon is as likely a title or a sentence, so it takes two in a row."""
    found = (_LABELLED_LINE.fullmatch(line) for line in text.split("\n", MOST_VALUES))
    for is_pair, run in groupby(found, key=lambda line: bool(line and _could_name(line[1]))):
        if is_pair and len(lines := list(filter(None, run))) > 1:
            yield from ((line[1], line[2], None) for line in lines if ": " not in line[2])


def _as_label(node: LexborNode) -> str:
    label = squeeze(node.text()).rstrip(":： ")
    return re.sub(r"^dc(terms)?\.", "", label) if _could_name(label) else ""


def _could_name(label: str) -> bool:
    is_short = len(label) <= LABEL_CHARACTERS and label.count(" ") < LABEL_WORDS
    return is_short and label[:1].isalpha()


def _values(node: LexborNode) -> list[str]:
    if node.tag in ("script", "style", "select", "button", "textarea"):
        return []
    text = visible_text(node)
    inner = node.css("a, [datetime]")
    for date in filter(None, map(machine_date, inner[:2])):
        if date[:4] not in text and text == squeeze(inner[0].text()):  # such as "5 March"
            return [date]
    links = [squeeze(link.text()) for link in inner if link.tag == "a"]
    if len(links) > 1 and len(text) <= len(" ; ".join(links)):  # nothing else but commas
        return links
    lines = text.split("\n")
    return [text] if max(map(len, lines)) > 200 else lines  # paragraphs are one value
