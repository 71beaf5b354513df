"""Says what is wrong with settings, in the user's words and without repeating any value."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

UNION_MEMBER = re.compile(r"str|int|float|bool|constrained-.*|.*\[.*")
EXPECTED = {
    "int_type": "must be a whole number, without quotes",
    "float_type": "must be a number, without quotes",
    "bool_type": "must be true or false, without quotes",
    "string_type": "must be text in quotes",
    "list_type": "must be a list in [brackets]",
    "dict_type": "must be a table",
    "model_type": "must be a table",
    "missing": "is missing. Add it above the first [table]",
}


def explain(error: ValidationError, model: type[BaseModel], origin: str, flags: set[str]) -> str:
    # A misspelt key is the cause of a missing one, so it is named first.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    known = set(_keys(model))
    parts = [part for part in problem["loc"] if isinstance(part, str)]
    if problem["type"] == "extra_forbidden":
        return f"{origin}: {_unknown('.'.join(parts), known)}"
    while len(parts) > 1 and UNION_MEMBER.fullmatch(parts[-1]):
        parts.pop()
    key = ".".join(parts)
    if (flag := key.removeprefix("refresh.")) in flags:
        return f"--{flag.replace('_', '-')} {_complaint(problem)}"
    if key == "browser":  # the first of a union's errors names only one of its types
        return f"{origin}: browser must be true, false, or the path of the program in quotes"
    if problem["type"] == "missing" and len(parts) > 1:
        return f"{origin}: {key} is missing. Add it"
    return f"{origin}: {key} {_complaint(problem)}".replace(":  ", ": ")


def _complaint(problem: ErrorDetails) -> str:
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return EXPECTED.get(problem["type"], message)


def _unknown(key: str, known: set[str]) -> str:
    table, _, name = key.rpartition(".")
    name = name.lower().replace("-", "_")
    misplaced = sorted(other for other in known if other.rpartition(".")[2] == name)
    siblings = {other.rpartition(".")[2] for other in known if other.rpartition(".")[0] == table}
    if misplaced and name not in siblings:
        home = misplaced[0].rpartition(".")[0]
        return f"{key} is misplaced. Move it " + (
            f"under [{home}]" if home else "above the first [table]"
        )
    if close := get_close_matches(name, siblings, 1):
        return f"{key} is not a known key. Did you mean {close[0]}?"
    return f"{key} is not a known key. Those known there are: {', '.join(sorted(siblings))}"


def _keys(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        yield key
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from _keys(kind, f"{key}.")
