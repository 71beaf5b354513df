"""The words that discovery searches for, and the language of the documents that they bring."""

from collections import Counter
from itertools import chain, zip_longest

from crawler.messages import Response
from crawler.reading.front_page import FrontPage, read_front_page
from crawler.reading.listing import Entry
from crawler.reading.terms import split_words
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.layout import NONSENSE
from crawler.search.discovery.trials import TrialSearches
from crawler.search.language import (
    ENGLISH_NOUNS,
    FOREIGN_WORDS,
    FUNCTION_WORDS,
    SEED_WORDS,
    SHORT_FOREIGN_WORDS,
    WORDS_OF_MANY_LANGUAGES,
    guess_language,
    searchable,
    word_list,
)
from crawler.settings.site import SiteSettings

FIRST_WORDS = 11  # three or four from each of the three kinds; the first with hits ends the trying
WORDS_OF_LONE_HITS = 20  # at a time: the further pages that those lead to show better ones
SITE_WORDS = 100  # only a start: the documents then supply better words


async def front_language(settings: SiteSettings, front: FrontPage) -> str | None:
    declared = settings.language or front.language
    return declared or await sandboxed(guess_language, front.words, None)


async def first_words(settings: SiteSettings, front: FrontPage, language: str | None) -> list[str]:
    common = await sandboxed(word_list, language, SEED_WORDS)
    own = [w for w, _ in Counter(searchable(front.words)).most_common() if w not in common[:200]]
    # A spread of ranks, since the commonest may all be stop words, and are rare in titles.
    spread = searchable(common[FUNCTION_WORDS:])[::25]
    nouns = ENGLISH_NOUNS if (language or "en").lower().startswith("en") else ()
    mixed = chain.from_iterable(zip_longest(nouns, spread, own))
    words = [word for word in mixed if word][:FIRST_WORDS]
    english = () if nouns else ENGLISH_NOUNS[:2]
    foreign = () if settings.language else (*english, *FOREIGN_WORDS)
    listed = [value for box in settings.boxes for value in box.values[:3]]
    return [
        *settings.seed_words[:FIRST_WORDS],
        *listed,
        *words[:5],
        *common[:2],
        *foreign,
        *words[5:],
    ]


async def last_resort_words(trials: TrialSearches) -> list[str]:
    """Returns the words to try where a search that works has shown no list of hits.

    Those are the words of the pages to which it sent lone hits on, and then function words: titles
    in another language than their site's may well lack the one noun that was tried for it.
    """
    answers = {each.query.text: each.response for each in trials.sent}
    nothing, uses = answers.pop(NONSENSE), Counter[str]()
    for response in answers.values():
        if response.redirected and response.status == 200 and not nothing.redirected:
            uses.update(searchable(dict.fromkeys(await _words_on(response))))
    skipped = {*answers, *(await _words_on(nothing) if uses else ())}
    own = [word for word, _ in uses.most_common() if word not in skipped][:WORDS_OF_LONE_HITS]
    foreign = () if trials.settings.language else (*WORDS_OF_MANY_LANGUAGES, *SHORT_FOREIGN_WORDS)
    return [*own, *foreign]


async def _words_on(response: Response) -> list[str]:
    return (await sandboxed(read_front_page, response, None, None)).words


async def learn_words(trials: TrialSearches, front: FrontPage, language: str | None) -> None:
    """The documents' language need not be that of the pages round them."""
    profile = trials.profile
    text = " ".join(f"{entry.title} {entry.text[:500]}" for entry in _entries(trials)[:60])
    words = split_words(text)
    if trials.settings.language is None:
        language = await sandboxed(guess_language, words, language)
    profile.language, profile.language_words = (
        language,
        await sandboxed(word_list, language, SEED_WORDS),
    )
    stop_words = set(profile.language_words[:FUNCTION_WORDS])
    own = dict.fromkeys([*_shared_words(trials), *searchable(front.words)])
    profile.site_words = tuple(word for word in own if word not in stop_words)[:SITE_WORDS]


def better_word(trials: TrialSearches) -> str | None:
    """The unsent word that is likeliest to have many matches."""
    common = trials.profile.language_words
    skipped = {*common[:FUNCTION_WORDS], *((e.query.text or "").lower() for e in trials.sent)}
    words = (*_shared_words(trials), *searchable(common))
    return next((word for word in words if word not in skipped), None)


def rare_words(trials: TrialSearches) -> list[str]:
    """Returns the hits' unsent words, first those likeliest to have just a few matches."""
    texts = (f"{entry.title} {entry.text[:2000]}" for entry in _entries(trials)[:200])
    uses = Counter(word for text in texts for word in set(searchable(split_words(text))))
    unsent = uses.keys() - {(each.query.text or "").lower() for each in trials.sent}
    return sorted(unsent, key=lambda word: (abs(uses[word] - 2), -len(word), word))


def _entries(trials: TrialSearches) -> list[Entry]:
    entries = (entry for exchange in trials.with_hits() for entry in exchange.listing.entries)
    return list({(entry.id, entry.title, entry.text): entry for entry in entries}.values())


def _shared_words(trials: TrialSearches) -> list[str]:
    """The hits' words, most widely used first."""
    entries = _entries(trials)[:200]
    uses = Counter(
        word
        for entry in entries
        for word in dict.fromkeys(searchable(split_words(f"{entry.title} {entry.text[:2000]}")))
    )
    # A word in most hits of a web page is as likely a label ("Size", "Modified") as a document's.
    most = max(1, 0.6 * len(entries)) if trials.profile.list_layout else len(entries)
    return [word for word, count in uses.most_common() if count <= most]
