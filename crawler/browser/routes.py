"""Takes the query out of a route such as #/notes/7?highlight=oak, so that it can be an id."""

from collections.abc import Iterable
from urllib.parse import parse_qsl, urlencode


class Routes:
    def __init__(self) -> None:
        self._identifying: set[str] = set()  # parameters that stay, even if equal to the query

    def compare(self, links: Iterable[str]) -> None:
        """A parameter that differs between the hits of one search does not repeat the query."""
        first: dict[str, str] = {}
        for link in links:
            for name, value in _split(link)[1]:
                if first.setdefault(name, value) != value:
                    self._identifying.add(name)

    def without_query(self, link: str, query: str) -> str:
        path, pairs = _split(link)
        kept = [pair for pair in pairs if pair[1] != query or pair[0] in self._identifying]
        return f"{path}?{urlencode(kept)}" if kept else path


def _split(link: str) -> tuple[str, list[tuple[str, str]]]:
    path, _, pairs = link.rpartition("?") if "?" in link.partition("#")[2] else (link, "", "")
    return path, parse_qsl(pairs)
