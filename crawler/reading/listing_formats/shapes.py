"""What the links of a search's hits look like, so that a listing's other links are left alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from urllib.parse import urlsplit

FEWEST_ALIKE = 2  # links; a single one may be a stray
LINKS_FOR_EACH_FOLDER = 4  # with fewer, a folder's name is the document's own, as a slug is

_NUMBER, ANY_NAME = "[0-9]+", "[^/?&]+"


def shapes_of(keys: Iterable[str]) -> tuple[str, ...]:
    """Regular expressions. `keys` are URLs less their noise, with their parameters in order."""
    groups: dict[tuple[str, int, tuple[str, ...]], list[list[str]]] = defaultdict(list)
    for url in map(urlsplit, set(keys)):
        segments = url.path.split("/")[1:]
        pairs = [pair.partition("=") for pair in url.query.split("&") if pair]
        names = tuple(name + sign for name, sign, _ in pairs)
        values = segments + [value for _, _, value in pairs]
        groups[f"{url.scheme}://{url.netloc}", len(segments), names].append(values)
    shapes = []
    for (origin, depth, names), links in groups.items():
        if len(links) >= FEWEST_ALIKE:
            parts = [_part(column) for column in zip(*links, strict=True)]
            query = "&".join(re.escape(n) + p for n, p in zip(names, parts[depth:], strict=True))
            path = "/".join([re.escape(origin), *parts[:depth]])
            shapes.append(rf"{path}\?{query}" if query else path)
    return tuple(sorted(shapes))


def _part(values: tuple[str, ...]) -> str:
    uses = Counter(values)
    # One number in all of them names a collection, unless it is the latest year.
    if all(map(str.isdecimal, uses)) and (len(uses) > 1 or re.fullmatch(r"20\d\d", values[0])):
        return _NUMBER
    if len(uses) <= max(1, len(values) / LINKS_FOR_EACH_FOLDER):
        usual = sorted(value for value, times in uses.items() if times >= FEWEST_ALIKE)
        return f"(?:{'|'.join(map(re.escape, usual))})"
    outlines = {_NUMBER.join(map(re.escape, re.split(_NUMBER, value))) for value in uses}
    if len(outlines) == 1:  # as in doc-17.html
        return outlines.pop()
    return ANY_NAME
