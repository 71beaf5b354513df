"""Finds out whether the data that a page has loaded holds the documents that it searches."""

from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from posixpath import splitext

from crawler.browser.loaded_data import (
    LEAST_SHARED,
    LoadedDocuments,
    lists_in,
    name_of,
    path_of,
    without_fragment,
    words_of,
)
from crawler.browser.profile import DataLayout
from crawler.errors import Trouble
from crawler.messages import Response
from crawler.reading.data import format_of, leaves
from crawler.reading.listing import Entry
from crawler.reading.listing_formats.indexes import index_layout
from crawler.reading.records import RecordLayout, read_records
from crawler.reading.selectors import path_to
from crawler.reading.terms import split_words
from crawler.sandbox.pool import sandboxed

MOST_FILES = 3  # of JSON that are tried, the largest first
FEWEST_DOCUMENTS = 10  # fewer are more likely a menu
LEAST_HITS_HELD = 0.9  # a row that is not recognised is stored a second time
SAMPLED = 6  # documents that are searched for
_TEXT_FILES = (".md", ".markdown", ".txt")


async def find_documents(
    loaded: Sequence[Response], hits: Sequence[Entry], are_whole: bool
) -> LoadedDocuments | None:
    """Returns the documents of the data that holds these hits of the tab, if any does."""
    async with aclosing(_layouts(loaded, hits, are_whole)) as layouts:
        async for layout in layouts:
            await (documents := LoadedDocuments(layout)).take(loaded)
            held = sum(documents.shown_by(hit) is not None for hit in hits)
            if len(documents.entries) >= FEWEST_DOCUMENTS and held >= LEAST_HITS_HELD * len(hits):
                return documents
    return None


def words_to_find(entries: Sequence[Entry]) -> list[tuple[str, Entry]]:
    """Returns some documents from all over the data, each with the rarest word of its title."""
    titles = [set(split_words(entry.title or entry.text[:200])) for entry in entries]
    counts = Counter(word for title in titles for word in title)
    found = [
        (min(words, key=lambda word: (counts[word], -len(word), word)), entry)
        for title, entry in zip(titles, entries, strict=True)
        if (words := [word for word in title if word.isalpha()])
    ]
    size = -(-len(found) // SAMPLED) or 1
    return [
        min(found[at : at + size], key=lambda pair: (counts[pair[0]], -len(pair[0])))
        for at in range(0, len(found), size)
    ]


async def _layouts(
    loaded: Sequence[Response], hits: Sequence[Entry], are_whole: bool
) -> AsyncGenerator[DataLayout, None]:
    linked = [hit for hit in hits if hit.url]
    if linked and (layout := _of_text_files(loaded, linked)):
        yield layout
    files = sorted((r for r in loaded if format_of(r) == "json"), key=lambda r: -len(r.body))
    for file in files[:MOST_FILES]:
        layout = None
        with suppress(Trouble):
            if records := await sandboxed(index_layout, file, {}):
                layout = DataLayout(records, inline=True)
                if linked:
                    layout = await sandboxed(_with_links, file, records, linked, are_whole)
        if layout:
            yield layout
    links = {without_fragment(hit.url or "").partition("?")[0] for hit in linked}
    for file in loaded if links and not are_whole else ():
        layout = None
        with suppress(Trouble):
            layout = await sandboxed(_of_names, file, links)
        if layout:
            yield layout


def _of_text_files(loaded: Sequence[Response], hits: Sequence[Entry]) -> DataLayout | None:
    """Returns where the files are, if one is named as a hit's link is, and has the hit's words."""
    for hit in hits:
        name, shown = name_of(f"/{path_of(hit.url or '')}"), words_of(hit)
        for file in loaded if name else ():
            url = file.url.partition("?")[0]
            if (extension := splitext(url)[1]) in _TEXT_FILES and name_of(url).endswith(name):
                own = set(split_words(file.body.decode(errors="replace")))
                if len(own & shown) >= LEAST_SHARED * len(shown):
                    depth = name.count("/") + (name_of(url).count("/") < url.count("/"))
                    return DataLayout(base=f"{url.rsplit('/', depth)[0]}/", extension=extension)
    return None


def _of_names(index: Response, links: set[str]) -> DataLayout | None:
    """Returns the list of which most links are made, by putting the same before and after."""
    ways = Counter[DataLayout]()
    for key, names in lists_in(index).items():
        for name in set(names) if len(names) >= FEWEST_DOCUMENTS else ():
            for link in (link for link in links if name and name in link):
                base, _, extension = link.rpartition(name)
                ways[DataLayout(base=base, extension=extension, names=key)] += 1
    best = max(ways, key=ways.__getitem__, default=None)
    return best if best and ways[best] >= LEAST_HITS_HELD * len(links) else None


def _with_links(
    file: Response, records: RecordLayout, hits: Sequence[Entry], are_whole: bool
) -> DataLayout | None:
    """Returns the layout under which a value of each record is the end of its hit's link."""
    by_title = {" ".join(split_words(hit.title)): hit.url or "" for hit in hits}
    ways = Counter[tuple[str, str]]()
    for entry in read_records(file, records, None).entries:
        link = without_fragment(by_title.get(" ".join(split_words(entry.title)), ""))
        for keys, value in leaves(dict(entry.fields)) if link else ():
            end = str(value).partition("#")[0] or str(value)
            for whole in dict.fromkeys((link, link.rsplit("?", 1)[0])):
                if end and whole.endswith(end):
                    ways[path_to(*keys), whole.removesuffix(end)] += 1
    if not ways:
        return None
    path, base = max(ways, key=lambda way: (ways[way], -len(way[1])))
    return DataLayout(records, path, base, inline=are_whole)
