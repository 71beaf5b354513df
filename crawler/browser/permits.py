"""Which requests of a page may be sent, by how well the action that caused them is known."""

import logging
import re
from enum import Enum, auto
from urllib.parse import unquote, unquote_plus, urlsplit

from crawler.errors import Refused
from crawler.messages import Request
from crawler.reading.captions import only_names_reading
from crawler.reading.forms.purposes import means_change
from crawler.reading.html import name_words

log = logging.getLogger(__name__)

MOST_REMEMBERED = 2000  # a tab may stay open for a whole harvest
MOST_WARNINGS = 5
_OTHER_METHOD = re.compile(r"(?i)(?:\b_method|method-override)\W{1,4}(?:put|patch|delete)")
_GRAPHQL = r"""(?:"query"\s*:\s*"|\bquery=|^)(?:\s|\\[nrt])*"""
_MUTATION = re.compile(rf"(?:{_GRAPHQL}|\}}(?:\s|\\[nrt])*)mutation\b\s*\w*\s*[({{@]")
_QUERY = re.compile(rf"{_GRAPHQL}query\b\s*\w*\s*[({{@]")
_FILE = re.compile(r"\.(?!(?:php|aspx?|ashx|jsp|cgi|pl|cfm|do|action)$)\w+$")


class Permit(Enum):
    """What an action may send. Each allows less than the one before."""

    LOAD = auto()  # whatever the page gets or posts for every visitor
    SEARCH = auto()  # known to search or to page: anything that does not say that it changes
    READ = auto()  # the same for GET, but POST only where a search goes
    REPEAT = auto()  # not known at all: only files, and requests to where a search goes


class Permits:
    """Learns where the page's searches go, and refuses what the present action may not send."""

    def __init__(self) -> None:
        self.permit = Permit.LOAD
        self.typed = ""  # the latest query
        self.refusals = 0
        self._searches: set[tuple[str, ...]] = set()
        self._sent: set[int] = set()
        self._warned: set[tuple[str, ...]] = set()

    def check(self, request: Request, kind: str) -> None:
        """Raises if the request may change something. `kind` is DevTools' name for its use."""
        place, key = self._place(request), hash((request.method, request.url, request.body))
        if not self._allows(request, kind, place, key in self._sent):
            self.refusals += 1
            said = f"{request.method} {request.url.partition('?')[0][:200]}"
            if place not in self._warned and len(self._warned) < MOST_WARNINGS:
                self._warned.add(place)
                log.warning("the page's %s is not sent, since it may change something", said)
            raise Refused(
                f"The page's {said} was not sent, since it may change something. If it is the "
                "search, copy it as cURL into a source file"
            )
        if len(self._sent) < MOST_REMEMBERED and self.permit in (Permit.LOAD, Permit.SEARCH):
            self._sent.add(key)
        carries_query = self.typed and self.typed in unquote_plus(f"{request.url} {request.body}")
        is_search = self.permit is Permit.SEARCH or (self.permit is Permit.LOAD and carries_query)
        if is_search:
            self.note_search(request)
        if kind == "Document" and self.permit is Permit.READ:
            self.permit = Permit.SEARCH  # the page that a link leads to has calls of its own

    def note_search(self, request: Request) -> None:
        if len(self._searches) < MOST_REMEMBERED:
            self._searches.add(self._place(request))

    def _allows(self, request: Request, kind: str, place: tuple[str, ...], was_sent: bool) -> bool:
        content = f"{urlsplit(request.url).query}\n{request.body or ''}"
        if request.method not in ("GET", "HEAD", "OPTIONS", "POST"):
            return False
        if _OTHER_METHOD.search(f"{content} {request.headers}"):
            return False
        if self.permit is Permit.LOAD or was_sent or kind in ("Script", "Stylesheet", "Preflight"):
            return True
        if _MUTATION.search(request.body or "") or _MUTATION.search(unquote_plus(content)):
            return False
        if request.method == "OPTIONS" or place in self._searches or _QUERY.search(content):
            return True
        posts, path = request.method == "POST", place[2:] or ("",)
        if self.permit is Permit.SEARCH:  # beside "search", a register or a post is only a noun
            return not (posts and means_change(f"{name_words(path[-1])} search"))
        if only_names_reading(path[-1]):
            return not means_change(f"{name_words(*path)} search")
        if posts or means_change(f"{name_words(path[-1])} search"):
            return False
        return self.permit is Permit.READ or bool(_FILE.search(urlsplit(request.url).path))

    def _place(self, request: Request) -> tuple[str, ...]:
        """Returns its method, its host, and the parts of its path that are no number or query."""
        url = urlsplit(request.url)
        parts = (p for p in map(unquote, url.path.split("/")) if p and not p.isdecimal())
        own = (p for p in parts if p.lower().replace("+", " ") != self.typed.lower())
        return request.method, url.netloc, *own
