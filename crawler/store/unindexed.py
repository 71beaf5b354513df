"""The documents whose words PostgreSQL's index may not hold, and a search that reads them."""

from functools import cache

import regex
import sqlalchemy as sa

from crawler.store.search_words import Word

# The index takes 1,000 characters of a title and 100,000 of a text. A length in bytes is known
# without reading the text. This is the expression of crawler_documents_by_length.
IS_LONG = "greatest(100 * CAST(octet_length(title) AS bigint), octet_length(text)) > 100000"
IS_NOT_ASCII = r"title ~ '[^\x01-\x7f]' OR text ~ '[^\x01-\x7f]'"
KNOWS_UNICODE = "SELECT to_tsvector('simple', '«Ж»') = to_tsvector('simple', 'ж')"
LAST_CASED = 0x1E943


def may_be_missed(connection: sa.Connection) -> sa.TextClause:
    """In the C locale, the index knows the case and the punctuation of ASCII only."""
    knows_unicode = connection.scalar(sa.text(KNOWS_UNICODE))
    return sa.text(IS_LONG if knows_unicode else f"({IS_LONG} OR {IS_NOT_ASCII})")


def file_may_be_missed(connection: sa.Connection) -> sa.TextClause:
    is_long, knows_unicode = (
        "octet_length(text) > 100000",
        connection.scalar(sa.text(KNOWS_UNICODE)),
    )
    return sa.text(is_long if knows_unicode else rf"({is_long} OR text ~ '[^\x01-\x7f]')")


def pattern_for(word: Word, most_letters: int) -> str:
    """Matches wherever the word stands, and the same in every locale and encoding."""
    either = "|".join("".join(map(_any_case, each[:most_letters])) for each in word.spellings)
    is_cut = any(len(spelling) > most_letters for spelling in word.spellings)
    return f"(?:^|[^A-Za-z0-9])(?:{either}){'' if is_cut else '(?:[^A-Za-z0-9]|$)'}"


@cache
def _any_case(letter: str) -> str:
    # Not a [class]: in SQL_ASCII that would be a class of bytes.
    return f"(?:{'|'.join({letter, *regex.findall(f'(?V1i-f){letter}', _cased_letters())})})"


@cache
def _cased_letters() -> str:
    return "".join(c for c in map(chr, range(LAST_CASED + 1)) if c.lower() != c or c.upper() != c)
