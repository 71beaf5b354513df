"""Whether an API's answer is an error, whatever its HTTP status, and what it says."""

import re
from functools import reduce
from operator import getitem
from typing import Any

from crawler.reading.data import leaves, squeezed, strings

_ERROR = re.compile(r"errors?|error(message|msg|code)|exception|diagnostics?|fault")


def error_in(data: Any, status: int, levels: int = 2) -> str:
    """Returns the site's words for what went wrong, or "" where nothing did.

    An error may stand within `levels` of the top. Saved layouts hold these words, as part of the
    answer that means "nothing found", so they must stay the same for the same data.
    """
    if not isinstance(data, dict):
        return ""
    for keys, value in leaves(data):
        for depth, key in enumerate(keys[:levels], 1):
            if value and names_an_error(key):
                return _words(data if value is True else reduce(getitem, keys[:depth], data))
    failed = data.get("ok") is False or data.get("success") is False or status >= 400
    if failed or data.get("status") in ("error", "fail", "failed") or data.get("timed_out") is True:
        return _words(data)
    return ""


def names_an_error(key: str) -> bool:
    return bool(_ERROR.fullmatch(squeezed(key)))


def _words(data: Any) -> str:
    return " ".join(strings(data))[:2000] or "an error"
