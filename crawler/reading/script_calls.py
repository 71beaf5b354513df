"""Finds the addresses that a script gets, without running it."""

import re
from collections.abc import Iterator, Sequence

from crawler.messages import Response

NAME = "{id}"  # stands for a variable in an address, which is taken to be the record's name
OPTIONS = 200  # characters on each side of an address, where its method would stand
NEARBY = 1000  # characters between a call and the element that it fills

_CALL = re.compile(
    r"""(?:\b(?:fetch|axios|get|getJSON|load|ajax)\(|\bopen\(\s*['"](?:GET|get)['"]\s*,|\burl\s*:)"""
    r"""\s*(['"`])([^'"`\s<>]{2,300})\1"""
    r"""(\s*\+\s*[\w.$()'"-]{1,80}(?:\s*\+\s*['"]([^'"\s]{1,80})['"])?)?"""
    r"""(?:\s*,\s*(?:data\s*:\s*)?\{\s*['"]?(\w*[iI][dD])['"]?\s*:[^,{}]{1,80}\})?"""
)
_OTHER_METHOD = re.compile(r"(?i)(?:method|type)\W{1,5}(?:post|put|patch|delete)")
_VARIABLE = re.compile(r"\$\{[^}]*\}")


def calls_in(script: str, beside: Sequence[str] = ("",)) -> Iterator[str]:
    """Yields the addresses of its GET requests that stand near one of the words `beside`."""
    for call in _CALL.finditer(script):
        options, near = (
            script[max(0, call.start() - n) : call.end() + n] for n in (OPTIONS, NEARBY)
        )
        is_get = ("/" in call[2] or "?" in call[2]) and not _OTHER_METHOD.search(options)
        if is_get and any(word in near for word in beside):
            start = _VARIABLE.sub(NAME, call[2].replace("\\/", "/"))
            start += NAME + (call[4] or "") if call[3] else ""
            yield f"{start}{'&' if '?' in start else '?'}{call[5]}={NAME}" if call[5] else start


def calls_that_fill(script: Response, elements: Sequence[str]) -> list[str]:
    """Returns a script file's calls that take a name, and may fill an element with such an id."""
    calls = calls_in(script.body.decode(errors="replace"), elements)
    return list(dict.fromkeys(call for call in calls if NAME in call))
