"""Which parts of a link name its document, and which only track the visitor or the query."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import combinations, takewhile
from urllib.parse import parse_qsl, unquote_plus

from w3lib.url import canonicalize_url

from crawler.reading.listing import Entry

_SESSION_IN_PATH = re.compile(r";\w*(sess(ion)?_?id|sid)=[^/;]*|/\((?:[A-Z]\(\w+\))+\)", re.I)
_ALWAYS_NOISE = re.compile(
    r"utm_\w+|(g|fb|ms|y|d)clid|mc_[ce]id|_ga|_gl|(php|j|asp)sess(ion)?id\w*|cfid|cftoken"
    r"|oscsid|zenid|highlight|hilite|searchterms?",
    re.IGNORECASE,
)
_OFTEN_NOISE = re.compile(r"from|ref|referr?er|src|via|origin|pos|position|rank|sid|session\w*")
_OPAQUE = re.compile(r"(?=.*\d)[\w.~=-]{12,}")
_RANK = re.compile(r"^\d+[.)] ")
_PLAIN = re.compile(r"https?://[a-z0-9.:-]+/[\w/.~-]*", re.ASCII)

Parts = dict[str | int, str]  # a parameter's value by its name, a path segment's by its position


@dataclass(frozen=True)
class UrlKeyRules:
    ignored: tuple[str, ...] = ()  # parameters
    kept: tuple[str, ...] = ()  # parameters that are known to tell documents apart
    segments: tuple[int, ...] = ()  # ignored parts of the path, in links that start with `prefix`
    prefix: str = ""  # what the links to documents have in common
    guessed: tuple[str, ...] = ()  # ignored, but never seen to be needless, so links keep them

    def key(self, url: str) -> str:
        path, query = _split(self._without(url, self._is_noise))
        if self.segments and path.startswith(self.prefix):
            path = "/".join(s for n, s in enumerate(path.split("/")) if n not in self.segments)
        url = f"{path}?{query}" if query else path
        if _PLAIN.fullmatch(url):
            return url
        try:
            return canonicalize_url(url)
        except ValueError:
            return url

    def cleaned(self, url: str) -> str:
        """A link that still works, less its noise."""
        return self._without(url, lambda name: self._is_noise(name) and name not in self.guessed)

    @staticmethod
    def _without(url: str, is_dropped: Callable[[str], bool]) -> str:
        path, query = _split(url)
        pairs = [pair for pair in query.split("&") if pair and not is_dropped(_name(pair))]
        return f"{path}?{'&'.join(pairs)}" if pairs else path

    def could_be_document(self, url: str) -> bool:
        """Whether it looks like the links that hits have."""
        path, query = _split(url)
        if not set(self.kept) <= parameters_of(url).keys() and path == self.prefix:
            return False
        beyond = path.removeprefix(self.prefix).strip("/") or query
        return bool(self.prefix and path.startswith(self.prefix) and beyond)

    def _is_noise(self, name: str) -> bool:
        return name not in self.kept and bool(name in self.ignored or _ALWAYS_NOISE.fullmatch(name))


@dataclass(frozen=True)
class _Link:
    page: int
    rank: int
    query: str
    title: str
    parts: Parts


def parameters_of(url: str) -> dict[str, str]:
    return dict(parse_qsl(_split(url)[1], keep_blank_values=True))


def learn_key_rules(
    pages: Sequence[tuple[str, Sequence[Entry]]], given: UrlKeyRules, cookies: Set[str]
) -> UrlKeyRules:
    """Compares the links that several queries brought. `given` is what the user said."""
    links = [
        _Link(
            page,
            rank,
            query.casefold(),
            _RANK.sub("", entry.title),
            parts_of(given.cleaned(entry.url)),
        )
        for page, (query, entries) in enumerate(pages)
        for rank, entry in enumerate(entries[:200])
        if entry.url and (entry.title or entry.text or entry.fields)  # and not a mere redirect
    ]
    names = [
        n for n in dict.fromkeys(n for link in links for n in link.parts) if n not in given.kept
    ]
    noise: set[str | int] = set()
    for name in [
        *(n for n in names if _looks_like_noise(n, links, cookies)),
        *_vary_under_one_title(links),
    ]:
        if name not in given.kept and _can_do_without(noise | {name}, links):
            noise.add(name)
    needed = [n for n in names if n not in noise and not _can_do_without(noise | {n}, links)]
    urls = (entry.url for _, entries in pages for entry in entries[:200] if entry.url)
    segments = tuple(sorted(n for n in noise if isinstance(n, int)))
    return replace(
        given,
        ignored=(*given.ignored, *sorted(n for n in noise if isinstance(n, str))),
        kept=(*given.kept, *(n for n in needed if isinstance(n, str))),
        segments=segments,
        guessed=tuple(
            sorted(
                n for n in noise if isinstance(n, str) and _may_name_a_collection(n, links, cookies)
            )
        ),
        prefix=shared_prefix(urls, min([4, *segments])),
    )


def _split(url: str) -> tuple[str, str]:
    path, _, query = url.partition("#")[0].partition("?")
    return (_SESSION_IN_PATH.sub("", path) if ";" in path or "(" in path else path), query


def _name(pair: str) -> str:
    return unquote_plus(pair.partition("=")[0])


def parts_of(url: str) -> Parts:
    parts: Parts = dict(enumerate(_split(url)[0].split("/")))
    return parts | dict(parameters_of(url).items())


def shared_prefix(urls: Iterable[str], most_segments: int = 4) -> str:
    links = [_split(url) for url in urls]
    paths = [path for path, _ in links]
    if len(set(paths)) == 1 and most_segments > 3 and all(query for _, query in links):
        return paths[0]
    columns = zip(*(path.split("/")[:-1] for path in paths), strict=False)
    shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    # Deeper folders may be shared only by chance, as a year or a first letter is.
    return "/".join([*shared[:most_segments], ""]) if len(shared) >= 3 else ""


def _looks_like_noise(name: str | int, links: list[_Link], cookies: Set[str]) -> bool:
    having = [(link, link.parts[name]) for link in links if name in link.parts]
    by_page: dict[int, set[str]] = defaultdict(set)
    for link, value in having:
        by_page[link.page].add(value)
    values = {value for _, value in having}
    if values <= cookies:
        return True
    if isinstance(name, int):
        echoes = all(unquote_plus(value).casefold() == link.query for link, value in having)
        return name > 2 and len(values) > 1 and echoes
    if all(link.query in value.casefold() for link, value in having) or _counts_up(having):
        return True
    if any(len(seen) > 1 for seen in by_page.values()):
        return False
    # The same in all the links of a page: it names the visitor or the search, or else a collection.
    opaque = all(_OPAQUE.fullmatch(value) for value in values)
    per_search = len(values) == len(by_page) > 1 and len(having) >= 5 * len(by_page)
    return opaque or per_search or bool(_OFTEN_NOISE.fullmatch(name.lower()))


def _may_name_a_collection(name: str, links: list[_Link], cookies: Set[str]) -> bool:
    values = {(link.page, link.parts[name]) for link in links if name in link.parts}
    is_same_on_a_page = len(values) == len({page for page, _ in values})
    echoes = all(link.query in link.parts.get(name, link.query).casefold() for link in links)
    is_session = re.search(r"(?i)sess|^sid$", name) or any(value in cookies for _, value in values)
    return is_same_on_a_page and not (echoes or is_session)


def _counts_up(having: list[tuple[_Link, str]]) -> bool:
    if len(having) < 4 or not all(re.fullmatch(r"[0-9]{1,9}", value) for _, value in having):
        return False
    starts = {(link.page, int(value) - link.rank) for link, value in having}
    return len(starts) == len({page for page, _ in starts})


def _vary_under_one_title(links: list[_Link]) -> Iterator[str | int]:
    """What differs between links with one title on two pages, where each has the title once."""
    by_title: dict[str, list[_Link]] = defaultdict(list)
    for link in links:
        by_title[link.title].append(link)
    votes: dict[str | int, set[str]] = defaultdict(set)
    for title, same_title in by_title.items():
        if title and len({link.page for link in same_title}) == len(same_title):
            for one, other in combinations(same_title[:4], 2):
                same_depth = _depth(one.parts) == _depth(other.parts)
                for name in one.parts.keys() | other.parts.keys() if same_depth else ():
                    if one.parts.get(name) != other.parts.get(name):
                        votes[name].add(title)
    for name in sorted(votes, key=str):
        # One pair may be two documents that share a title.
        if len(votes[name]) >= 2 and not (isinstance(name, int) and name <= 2):
            yield name


def _depth(parts: Parts) -> int:
    return sum(isinstance(name, int) for name in parts)


def _can_do_without(names: set[str | int], links: list[_Link]) -> bool:
    """Whether documents can still be told apart: those with other titles, and those on one page."""
    seen: dict[frozenset[tuple[str | int, str]], list[_Link]] = defaultdict(list)
    doubled = 0
    for link in links:
        rest = frozenset(item for item in link.parts.items() if item[0] not in names)
        others = [other for other in seen[rest] if other.parts != link.parts]
        if any(other.title != link.title for other in others):
            return False
        doubled += any(other.page == link.page for other in others)
        seen[rest].append(link)
    # A page with two lists may show a few documents twice.
    return doubled <= 0.2 * len(links)
