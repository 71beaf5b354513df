"""What a link's address shows about whether it leads to more of the same list."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote

from crawler.phrases.forms import QUERY, SEARCH
from crawler.phrases.parameters import CURSOR_IN_LINK, POSITION_IN_LINK
from crawler.reading.html import host_of, name_words
from crawler.reading.pagers.patterns import PAGE_IN_PATH

_NOT_LETTERS = re.compile(r"[\W\d_]+")


@dataclass(frozen=True)
class Address:
    host: str
    path: str
    parameters: dict[str, str]

    @classmethod
    def of(cls, url: str) -> "Address":
        location, _, query = url.partition("#")[0].partition("?")
        path = location.partition("//")[2].partition("/")[2].partition(";")[0]
        return cls(host_of(url), unquote(path), dict(parse_qsl(query)))

    @property
    def is_search(self) -> bool:
        words = name_words(self.path, *self.parameters)
        return "s" in self.parameters or bool(SEARCH.search(words) or QUERY.search(words))

    def turns_page_of(self, here: "Address") -> bool:
        """Whether it names another page, offset or cursor than `here` does."""
        for name, value in self.parameters.items():
            if value != here.parameters.get(name):
                is_count = value.isdecimal() and POSITION_IN_LINK.fullmatch(name.lower())
                if is_count or CURSOR_IN_LINK.search(name.lower()):
                    return True
        return self.path != here.path and bool(PAGE_IN_PATH.search(self.path))

    def counts_on_from(self, here: "Address") -> bool:
        """Whether any parameter holds a new number, whatever it is called."""
        return any(v.isdecimal() for _, v in self.parameters.items() - here.parameters.items())

    def is_beside(self, here: "Address") -> bool:
        """Whether its path is that of `here`, but for a page number."""
        return _stem(self.path) == _stem(here.path)


def _stem(path: str) -> str:
    return _NOT_LETTERS.sub("", PAGE_IN_PATH.sub("", path))
