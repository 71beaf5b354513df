"""Lengths of time in words, such as "6m0s", "2 Minuten und 5 Sekunden" or "30秒"."""

import re
import unicodedata
from functools import cache

from crawler.phrases import waiting

_UNITS = (
    (waiting.MILLISECONDS, 0.001),
    (waiting.SECONDS, 1.0),
    (waiting.MINUTES, 60.0),
    (waiting.HOURS, 3600.0),
)
_NUMBER = r"(?<![0-9.,])[0-9]{1,12}(?:\.[0-9]{1,9}|,[0-9]{1,2})?"
_ANY_UNIT = "|".join(words.between("", r"(?![^\W\d])") for words, _ in _UNITS)
_PART = rf"(?:({_NUMBER})|{waiting.ONE.anywhere}) ?({_ANY_UNIT})"
_DURATION = rf"(?:{_PART}(?:,? {waiting.AND.anywhere} |,? )?){{1,3}}"
_WAITS = (
    rf"{waiting.BEFORE_A_WAIT.anywhere} ?(?:{waiting.ROUGHLY.anywhere} )?({_DURATION})",
    rf"({_DURATION}){waiting.AFTER_A_WAIT.anywhere}",
)
_compiled = cache(re.compile)  # on first use, since most harvests never meet a wait


def seconds_in(duration: str) -> float | None:
    """Returns the length of a text that is a duration and nothing else."""
    text = duration.lower()
    if not _compiled(_DURATION).fullmatch(text):
        return None
    parts = _compiled(_PART).findall(text)
    return sum(float(number.replace(",", ".") or 1) * _length(unit) for number, unit in parts)


def stated_waits(notice: str) -> list[str]:
    """Returns the durations that a text tells its reader to wait, and no others that it names."""
    text = unicodedata.normalize("NFKC", notice).lower()
    return [found[1] for wording in _WAITS for found in _compiled(wording).finditer(text)]


def _length(unit: str) -> float:
    return next(seconds for words, seconds in _UNITS if _compiled(words.anywhere).fullmatch(unit))
