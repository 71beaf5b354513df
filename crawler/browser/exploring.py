"""Tries a page's search as a person would, and keeps what the page showed and asked for."""

from collections import Counter
from dataclasses import dataclass, field, replace

from crawler.browser import controls
from crawler.browser.network import Call
from crawler.browser.permits import Permit
from crawler.browser.profile import Submit
from crawler.browser.search_box import SearchBox
from crawler.browser.texts import words_in
from crawler.errors import Blocked, Trouble
from crawler.messages import Response
from crawler.reading.front_page import read_front_page
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.first_words import first_words, front_language
from crawler.search.discovery.layout import NONSENSE
from crawler.search.language import FUNCTION_WORDS, searchable, word_list
from crawler.settings.site import SiteSettings

MOST_WORDS = 12
WORDS_FOR_A_WAY = 3  # that must go unanswered before a less certain way to search is tried
MOST_WITH_HITS = 4  # a small source may have no second page for any word
LEAST_NEW_WORDS = 4  # fewer are a message, or a suggested spelling
MOST_GUESSES = 3  # such as an icon on each side of the form's own button
LEAST_WORDS_OF_HITS = 12  # more than a sentence that says that the search was saved
MANY_NEW_WORDS = 20  # enough to learn a layout from


@dataclass(frozen=True)
class TriedSearch:
    word: str
    page: Response  # as the tab showed it
    calls: list[Call]
    new_words: Counter[str] = field(default_factory=Counter)  # that a page with no hits lacks
    more_calls: list[Call] | None = None  # None where asking for more showed nothing new


@dataclass(frozen=True)
class Exploration:
    blank: TriedSearch  # for a nonsense word
    found: list[TriedSearch]  # the best comes last
    usual_words: frozenset[str]  # those of the page with no hits
    standing: tuple[str, ...]  # the controls of that page
    files: list[Response]  # loaded by then, and so for no hit in particular


async def explore(box: SearchBox, settings: SiteSettings) -> Exploration:
    front = await sandboxed(read_front_page, await box.open(), None, None)
    language = await front_language(settings, front)
    words = await first_words(settings, front, language)
    skipped = set(await sandboxed(word_list, language, FUNCTION_WORDS))
    if box.submit != "address" and box.guess is None:
        await _learn_to_submit(box, words)
    explored = await _with_no_hits(box)
    tried: list[str] = []
    while len(tried) < MOST_WORDS and not _is_enough(explored.found):
        shown = sum((search.new_words for search in explored.found), Counter[str]())
        better = [word for word, _ in shown.most_common() if word not in skipped]
        if not (word := next((w for w in (*searchable(better), *words) if w not in tried), None)):
            break
        tried.append(word)
        await box.search(word)
        if box.submit in ("key", "enter") and await _has_opened_a_hit(box, word, explored.blank):
            box.submit = "typing"
            await box.open()
            explored = await _with_no_hits(box)
            await box.search(word)
        if search := await _with_hits(box, word, explored):
            explored.found.append(search)
    if not explored.found:
        raise _no_hits(box, explored.blank, tried)
    explored.found.sort(key=lambda each: (each.more_calls is not None, len(each.new_words)))
    return explored


async def _learn_to_submit(box: SearchBox, words: list[str]) -> None:
    """Sets `box.submit`. A guess is pressed only if the page does not search without it."""
    # A word with no hits, since where there are some, Enter may open the first.
    word = NONSENSE[::-1]  # a page that remembers its answers calls for each word only once
    box.submit = "typing"
    is_answered = await _is_answered(box, word)
    box.calls, refusals = [], box.refusals
    # Where typing searches, Enter may be for something else.
    with box.allowing(Permit.READ if is_answered else Permit.SEARCH):
        is_sent = await box.press_enter() or bool(box.calls)
    if is_answered and box.refusals > refusals:
        await box.open()
    elif is_sent:
        box.submit = "key"
    elif not is_answered:
        is_sent = await box.press_button() or bool(box.calls)
        box.submit = "button" if is_sent else await _way_that_answers(box, words)


async def _way_that_answers(box: SearchBox, words: list[str]) -> Submit:
    """Returns the most certain one. A page may show nothing at all for a word with no hits."""
    ways: tuple[Submit, ...] = ("key", "enter")
    for way in ways:
        box.submit = way
        for word in words[:WORDS_FOR_A_WAY]:
            if await _is_answered(box, word):
                await box.open()
                return way
    box.submit = "typing"
    return "button" if words and await _finds_a_button(box, words) else "key"


async def _finds_a_button(box: SearchBox, words: list[str]) -> bool:
    """Sets `box.guess`, unless a known button answers. A guess with no hits is pressed once."""
    for word in words[:WORDS_FOR_A_WAY]:
        await box.search(word)
        if await box.press_button():
            await box.open()
            return True
    for guess in list(await box.guesses())[:MOST_GUESSES]:
        await box.search(words[0])
        before = set(await sandboxed(words_in, await box.tab.page()))
        if press := (await box.guesses()).get(guess):
            await box.press(press)
        shown = set(await sandboxed(words_in, await box.tab.page()))
        await box.open()
        if len(shown - before) >= LEAST_WORDS_OF_HITS:
            box.guess = guess
            return True
    return False


async def _is_answered(box: SearchBox, word: str) -> bool:
    before = await sandboxed(words_in, await box.tab.page())
    await box.search(word)
    # Typing may have brought no more than a button that clears the box.
    after = await sandboxed(words_in, await box.tab.page())
    return before != after or any(call.carries(word) for call in box.calls)


async def _with_no_hits(box: SearchBox) -> Exploration:
    await box.search(NONSENSE)
    blank = TriedSearch(NONSENSE, await box.tab.page(), box.calls)
    await box.check(blank.page)
    standing = filter(None, map(controls.signature, await box.tab.controls()))
    words = frozenset(await sandboxed(words_in, blank.page))
    return Exploration(blank, [], words, tuple(dict.fromkeys(standing)), box.files)


async def _has_opened_a_hit(box: SearchBox, word: str, blank: TriedSearch) -> bool:
    url = (await box.tab.page()).url
    is_elsewhere = url.partition("?")[0] != blank.page.url.partition("?")[0]
    return is_elsewhere and not (NONSENSE in blank.page.url and word in url)


async def _with_hits(box: SearchBox, word: str, explored: Exploration) -> TriedSearch | None:
    page = await box.tab.page()
    shown = await sandboxed(words_in, page)
    new = Counter(w for w in shown if w not in explored.usual_words and w != word)
    if len(new) < LEAST_NEW_WORDS:
        return None
    search = TriedSearch(word, page, box.calls, new)
    if await box.more(1, explored.standing):
        later = set(await sandboxed(words_in, await box.tab.page()))
        if len(later - set(shown)) >= LEAST_NEW_WORDS:
            return replace(search, more_calls=box.calls)
    return search


def _is_enough(found: list[TriedSearch]) -> bool:
    is_long = any(s.more_calls is not None and len(s.new_words) >= MANY_NEW_WORDS for s in found)
    return len(found) >= (2 if is_long else MOST_WITH_HITS)


def _no_hits(box: SearchBox, blank: TriedSearch, words: list[str]) -> Trouble:
    for call in reversed([*blank.calls, *box.calls]):
        if not (call.carries(NONSENSE) or call.carries(words[-1])):
            continue
        if isinstance(call.outcome, Trouble):
            return call.outcome
        if (status := call.outcome.status) >= 400:
            kind = Blocked if status in (401, 403) else Trouble
            return kind(
                f"The page's own search, at {call.request.url.partition('?')[0][:200]}, answers "
                f"with status {status}. If it needs an account, give one under [sign_in]",
                call.outcome,
            )
    return Trouble(
        f"No hits were found at {blank.page.url.partition('?')[0][:200]}, even in a browser, for: "
        f"{', '.join(words)}. Give a word that has some with --seed-word"
    )
