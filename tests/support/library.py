"""A search site over generated books, as HTML at / and as JSON at /api."""

import json
import random
import re
import zlib
from collections import defaultdict
from functools import lru_cache
from html import escape
from itertools import accumulate, product
from urllib.parse import urlencode

from tests.support.server import Reply, Server

COMMON = "time other people some water only music river garden history light paper stone".split()  # noqa: SIM905
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@lru_cache
def coined_words(count):
    return random.Random(0).sample(list(map("".join, product(SYLLABLES, repeat=3))), count)


def generate_books(count, seed=0, words=30, first=1):
    """Titles and texts by id, with word frequencies as uneven as a language's."""
    vocabulary = COMMON + coined_words(max(2000, min(300_000, count)))
    weights = list(accumulate(1 / rank for rank in range(3, len(vocabulary) + 3)))
    chance = random.Random(seed)

    def phrase(length):
        return " ".join(chance.choices(vocabulary, cum_weights=weights, k=length))

    return {
        number: (phrase(3).title(), phrase(chance.randint(words // 2, 2 * words)))
        for number in range(first, first + count)
    }


class Library(Server):
    """`intercept` may answer any request in the site's place; it returns None to let it through."""

    def __init__(self, books=120, cap=50, page=10, seed=0):
        super().__init__()
        self.cap, self.page, self.menu = cap, page, ""
        self.intercept = lambda asked: None
        self.url, self.api = f"{self.origin}/", f"{self.origin}/api?q={{query}}"
        self.stock(generate_books(books, seed) if isinstance(books, int) else books)

    def stock(self, books):
        index = defaultdict(set)
        for number, (title, text) in books.items():
            for word in words_of(f"{title} {text}"):
                index[word].add(number)
        self.books, self._index = books, index
        self.matches = lru_cache(8)(self._matches)

    def _matches(self, query):
        holders = [self._index.get(word, set()) for word in words_of(query)]
        return sorted(set.intersection(*holders)) if holders else []

    @property
    def searches(self):
        return [asked for asked in self.asked if asked.path in ("/find", "/api")]

    def answer(self, asked):
        if reply := self.intercept(asked):
            return reply
        if asked.path == "/":
            return self.framed("Welcome", "<p>Books on history, music and the garden.</p>")
        if asked.path in ("/find", "/api"):
            return self.results(asked)
        book = re.fullmatch(r"/book/(\d+)", asked.path)
        return self.book(int(book[1]), asked) if book and int(book[1]) in self.books else None

    def results(self, asked):
        query, page = asked.params.get("q", ""), int(asked.params.get("p", 1))
        matches = self.matches(query)
        shown = matches[: self.cap][(page - 1) * self.page : page * self.page]
        more = page * self.page < min(len(matches), self.cap)
        following = f"{asked.path}?{urlencode({'q': query, 'p': page + 1})}" if more else None
        if asked.path == "/api":
            items = [{"id": n, "title": self.books[n][0], "text": self.books[n][1]} for n in shown]
            body = {"count": len(matches), "items": items, "next": following}
            return Reply(json.dumps(body), kind="application/json")
        if not shown:
            return self.framed("Search", "<p>Nothing found.</p>", query)
        pager = f'<a rel="next" href="{escape(following)}">More</a>' if following else ""
        hits = "".join(map(self.hit, shown))
        return self.framed("Search", f"<p>{len(matches)} results</p><ul>{hits}</ul>{pager}", query)

    def hit(self, number):
        title, text = map(escape, self.books[number])
        return f'<li><a href="/book/{number}">{title}</a> <span>{text[:40]} …</span></li>'

    def book(self, number, asked):
        title, text = self.books[number]
        tag = f'"{zlib.crc32(f"{title}{text}".encode())}"'
        if asked.headers.get("if-none-match") == tag:
            return Reply(status=304)
        page = self.framed(title, f"<h1>{escape(title)}</h1><p>{escape(text)}</p>")
        return Reply(page.body, headers={"ETag": tag})

    def framed(self, title, main, query="", head=""):
        return Reply(
            f'<!doctype html><html lang="en"><title>{escape(title)}</title>{head}<nav>'
            f'<a href="/">Library</a><form action="/find"><input name="q" value="{escape(query)}">'
            f"<button>Search</button></form>{self.menu}</nav><main>{main}</main></html>"
        )


def words_of(text):
    return set(re.findall(r"[^\W_]+", text.lower()))
