"""A language's words. Its list is large, so the functions that read one run in the sandbox."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from crawler.reading.terms import split_words

FUNCTION_WORDS = 60  # the commonest, which many engines refuse to search for
SEED_WORDS = 400  # only a start: the documents then supply better words
ENGLISH_NOUNS = ("time", "water", "history", "data", "world")  # common in collections of any kind
# A common word of each of the larger languages, for documents in another than their site's.
FOREIGN_WORDS = (
    "zeit",
    "tiempo",
    "temps",
    "время",
    "中国",
    "日本",
    "tempo",
    "nieuwe",
    "جديد",
    "한국",
)
# A function word is in most documents of its language, but may be a stop word where a noun is not.
WORDS_OF_MANY_LANGUAGES = (
    *("with", "time", "nicht", "pour", "para", "della", "для", "voor", "jest", "على", "och"),
    *("ikke", "της", "yang", "için", "में", *FOREIGN_WORDS),
)
# Shorter and commoner still, so that a few dozen titles have one. Many sites refuse them.
SHORT_FOREIGN_WORDS = ("die", "und", "les", "que", "del", "het", "nie", "что")
_FEWEST_WORDS = 20  # from which to guess a language
_ALIASES = {"no": "nb", "nn": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}


@lru_cache(maxsize=64)
def word_list(language: str | None, most: int) -> tuple[str, ...]:
    """Commonest first. Empty for a language that has no list."""
    import wordfreq

    code = (language or "en").lower().replace("_", "-").partition("-")[0]
    path = wordfreq.available_languages("small").get(_ALIASES.get(code, code))
    words: list[str] = []
    # Read past wordfreq's caches, which would keep every language in the process for good.
    for band in wordfreq.read_cBpack(path) if path else ():
        words += (word for word in band if split_words(word) == [word] and not word[0].isdigit())
        if len(words) >= most:
            break
    return tuple(words[:most])


def guess_language(words: Sequence[str], expected: str | None) -> str | None:
    """The language whose function words make up most of a text, if any plainly does."""
    import wordfreq

    counts = Counter(words)

    def share(language: str) -> float:
        return sum(counts[word] for word in word_list(language, 100)) / len(words)

    if len(words) < _FEWEST_WORDS and all(map(str.isascii, words)):
        return expected
    if (usual := share(expected or "en")) >= 0.2:
        return expected or "en"
    best = max(sorted(wordfreq.available_languages("small")), key=share)
    return best if share(best) >= max(0.1, 1.5 * usual) else expected


def searchable(words: Iterable[str]) -> list[str]:
    """Those that are long enough for engines with a shortest word, in their own script."""
    return [w for w in words if len(w) >= (2 if w[0] >= "\u2e80" else 4) and not w[0].isdigit()]
