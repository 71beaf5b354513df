"""Tells the links to a site's documents from its other links, by the addresses of a few."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from selectolax.lexbor import LexborNode

from crawler.reading.file_types import file_name
from crawler.reading.html import Page, attribute

Target = tuple[str, ...]  # the parts of an address that vary with the document

NUMBERED = r"([^/?]*\d[^/?]*)"
_WITHIN_A_PAGE = re.compile(r"#(?![/!])")


def shapes_of(addresses: Iterable[str]) -> list[str]:
    """Returns a regular expression for each group of addresses that are built alike."""
    groups = defaultdict(list)
    for address in set(addresses):
        path, _, query = address.partition("://")[2].removeprefix("www.").partition("?")
        host, *folders = path.rstrip("/").split("/")
        given = dict(sorted(pair.partition("=")[::2] for pair in query.split("&") if pair))
        groups[host, len(folders), tuple(given)].append([*folders, *given.values()])
    shapes = []
    for (host, depth, names), members in groups.items():
        parts = [_part(set(values)) for values in zip(*members, strict=True)]
        path = "/".join([re.escape(host), *parts[:depth]])
        query = "".join(
            rf"(?=.*[?&]{re.escape(name)}={part.replace('/?', '&')}(?:&|$))"
            for name, part in zip(names, parts[depth:], strict=True)
        )
        shapes += [rf"https?://(?:www\.)?{path}/?(?=\?|$){query}"] * (len(members) > 1)
    return sorted(shapes)


def _part(values: set[str]) -> str:
    """A number that a few addresses share, such as a year, varies too."""
    if len(values) == 1 and not min(values).isdigit():
        return re.escape(min(values))
    return NUMBERED if all(re.search(r"\d", value) for value in values) else "([^/?]+)"


class DocumentLinks:
    """The links on one page that have the shape of a document's address."""

    def __init__(self, page: Page, shapes: Sequence[str]) -> None:
        self._page, self._shapes = page, shapes
        self._targets: dict[str, Target | None] = {}
        self.own = self._target_of(page.url)

    def target(self, anchor: LexborNode) -> Target | None:
        """Returns None for any other link, such as one to a single reply."""
        href = attribute(anchor, "href")
        if href not in self._targets:
            url = href and not _WITHIN_A_PAGE.search(href) and self._page.absolute(href)
            # Beside /issues/7, /issues/7.pdf and /issues/7-annex.pdf have the same shape.
            is_file = url and file_name(url)
            self._targets[href] = self._target_of(url) if url and not is_file else None
        return self._targets[href]

    def _target_of(self, url: str) -> Target | None:
        found = next(filter(None, (re.match(shape, url) for shape in self._shapes)), None)
        return found.groups() if found else None
