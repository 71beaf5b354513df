"""First words to search for. The lists are large, so these functions run in the sandbox."""

from collections import Counter
from collections.abc import Iterable, Sequence

from crawler.reading.terms import split_words

FUNCTION_WORDS = 60  # the commonest, which many engines refuse to search for
SEED_WORDS = 400
OTHER_LANGUAGES = ("de", "es", "fr", "ru", "zh", "ja", "pt", "it", "ar", "ko", "nl", "pl", "tr")
_ALIASES = {"no": "nb", "nn": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}


def word_list(language: str | None, most: int) -> tuple[str, ...]:
    """Commonest first. Empty for a language that has no list."""
    import wordfreq

    code = (language or "en").lower().replace("_", "-").partition("-")[0]
    path = wordfreq.available_languages("small").get(_ALIASES.get(code, code))
    words: list[str] = []
    # Read past wordfreq's caches, which would keep every language in the worker for good.
    for band in wordfreq.read_cBpack(path) if path else ():
        words += (word for word in band if split_words(word) == [word] and not word[0].isdigit())
        if len(words) >= most:
            break
    return tuple(words[:most])


def guess_language(words: Sequence[str], expected: str | None) -> str | None:
    """The language whose function words make up most of these, if any plainly does."""
    import wordfreq

    counts = Counter(words)

    def share(language: str) -> float:
        return sum(counts[word] for word in word_list(language, 100)) / max(1, len(words))

    if share(expected or "en") >= 0.15:
        return expected or "en"
    shares = {
        language: share(language) for language in sorted(wordfreq.available_languages("small"))
    }
    best = max(shares, key=shares.__getitem__)
    plain = shares[best] >= max(0.1, 1.5 * shares.get(expected or "en", 0))
    return best if plain else expected


def foreign_words() -> list[str]:
    """A common word of each of the larger languages, for a source that names none."""
    return [searchable(word_list(code, 200)[FUNCTION_WORDS:])[0] for code in OTHER_LANGUAGES]


def searchable(words: Iterable[str]) -> list[str]:
    """Long enough for the engines that have a shortest word; Chinese and Japanese ones are short."""
    return [w for w in words if len(w) >= (2 if w[0] >= "\u2e80" else 4) and not w[0].isdigit()]
