"""The body of a page that calls itself an article, without the teasers and captions round it.

Its paragraphs stand together in one element, or in several that are marked up alike. Records and
threads have no such single place, so they are not narrowed at all.
"""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawler.phrases.notation import word_set
from crawler.reading.html import Line, Page, ancestors, attribute, markup_names

Path = tuple[int, ...]  # the ids of the elements round a line, from the innermost outwards

# First guesses, which `benchmarks/articles.py` gave no reason to move.
PARAGRAPH, SHORTEST_BODY = 60, 300  # characters
NEARLY_AS_MUCH = 0.15  # of the body's prose, for a place beside it to be a part of it
LINK_LABEL = 30  # characters: a longer line of links is another article's headline

_PUBLISHED = (
    'meta[property="article:published_time"], [itemtype$="Article"], [itemtype$="BlogPosting"], '
    ".hentry"
)
_ARTICLE = 'meta[property="og:type"][content="article" i]'  # as trackers and forums say too
_RECORD_OR_THREAD = (
    'meta[name^="citation_"], [itemtype*="Forum"], [itemtype$="QAPage"], [itemtype$="Answer"]'
)
_PUBLISHED_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(?:\w*News\w*Article|Article|BlogPosting)"')
_RECORD_OR_THREAD_TYPE = re.compile(r'"(?:DiscussionForumPosting|QAPage|ScholarlyArticle)"')
_NAMES = {
    "comments": re.compile(r"\b(?:comments?|disqus)\b"),
    "replies": re.compile(
        r"\b(?:comments?|repl(?:y|ies)|answers?|messages?|posts|postbit|changes?|changelog|notes?"
        r"|journals?|timeline|discussion|thread|responses?|history)\b"
    ),
    "asides": re.compile(
        r"caption|\b(?:credits?|byline|author|bio|related|recommended|promo|newsletter|subscribe"
        r"|signup|gallery|slideshow|tags|ads?|advertisement|rollover|tooltip|meta|timestamp"
        r"|trending|popular|read more)\b"
    ),
}
_ASIDE_TAGS = word_set("figcaption figure aside form h1 header footer time")
_WITHIN_PROSE = word_set(
    "p li ul ol blockquote h2 h3 h4 pre a b strong i em span font u mark sup small code cite"
)


def article_lines(page: Page, lines: list[Line]) -> list[Line]:
    """All of `lines`, unless the page is an article whose body can be told."""
    data = " ".join(node.text() for node in page.tree.css('script[type="application/ld+json"]'))
    if page.tree.css_first(_RECORD_OR_THREAD) or _RECORD_OR_THREAD_TYPE.search(data):
        return lines
    is_published = bool(_PUBLISHED_TYPE.search(data) or page.tree.css_first(_PUBLISHED))
    if not (is_published or page.head.css_first(_ARTICLE)):
        return lines
    places = _Places()
    placed = [(line, places.path(line.start)) for line in lines]
    titled = [pair for pair in placed if places.are("titled", pair[1])]
    if not (body := _body(titled, places) or _body(placed, places)):
        return lines

    def is_kept(line: Line, path: Path) -> bool:
        if places.are("facts", path) or (not is_published and places.are("replies", path)):
            return True
        inner = next((at for at, node in enumerate(path) if node in body), None)
        is_headline = line.is_links and len(line.text) > LINK_LABEL
        return inner is not None and not (is_headline or places.are("asides", path[:inner]))

    return [line for line, path in placed if is_kept(line, path)]


class _Places:
    """The elements round a page's lines, each looked at once."""

    def __init__(self) -> None:
        self.nodes: dict[int, LexborNode] = {}
        self._paths: dict[int, Path] = {}
        self._of_kind: dict[str, set[int]] = defaultdict(set)

    def are(self, kind: str, path: Path) -> bool:
        return not self._of_kind[kind].isdisjoint(path)

    def path(self, text: LexborNode) -> Path:
        unseen, path = [], Path()
        for node in ancestors(text):
            if path := self._paths.get(node.mem_id, ()):
                break
            unseen.append(node)
        for node in reversed(unseen):
            self.nodes[node.mem_id] = node
            self._paths[node.mem_id] = path = (node.mem_id, *path)
            for kind in _kinds_of(node):
                self._of_kind[kind].add(node.mem_id)
        return path


def _kinds_of(node: LexborNode) -> frozenset[str]:
    kinds, tag = _kinds_named(markup_names(node)), node.tag
    if tag in _ASIDE_TAGS and not (tag == "figure" and node.css_first("table, pre, blockquote")):
        return kinds | {"asides"}
    if tag == "dl" or (tag == "tr" and node.css_first("th + td")):
        return kinds | {"facts"}
    if (kinds or tag == "article") and node.css_first("h1"):  # it wraps the whole article
        return frozenset({"titled"} if tag == "article" else ())
    return kinds


@lru_cache(maxsize=4096)  # a site repeats its names on every page
def _kinds_named(names: str) -> frozenset[str]:
    return frozenset(kind for kind, pattern in _NAMES.items() if pattern.search(names))


def _body(placed: list[tuple[Line, Path]], places: _Places) -> set[int]:
    prose: Counter[int] = Counter()
    for line, path in placed:
        outer = (at for at, node in enumerate(path) if places.nodes[node].tag not in _WITHIN_PROSE)
        if (at := next(outer, None)) is None or places.are("comments", path):
            continue
        is_prose = len(line.text) >= PARAGRAPH and not line.is_links
        weight = 0 if places.are("asides", path[:at]) else is_prose * len(line.text)
        prose[path[at]] += weight // 4 if places.are("asides", path[at : at + 3]) else weight
    alike: dict[tuple[str, ...], Counter[int]] = defaultdict(Counter)
    for place, size in prose.items():
        alike[_markup_of(places.nodes[place])][place] = size
    # One long text outweighs as much in many teasers.
    best = max(alike.values(), key=lambda n: n.total() + max(n.values()), default=Counter())
    if best.total() < SHORTEST_BODY:
        return set()
    parents = {node.mem_id for place in best for node in ancestors(places.nodes[place], 1)}
    if len(parents) == 1 < sum(map(bool, best.values())):
        return parents
    return set(best) | {
        place
        for place, size in prose.items()
        if size >= NEARLY_AS_MUCH * best.total()
        if any(node.mem_id in parents for node in ancestors(places.nodes[place], 2))
    }


def _markup_of(node: LexborNode) -> tuple[str, ...]:
    around = (node, *ancestors(node, 2))
    return tuple(f"{n.tag}.{attribute(n, 'class').strip().partition(' ')[0]}" for n in around)
