"""Which stored source continues under the given settings. One URL may serve several."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from crawler.secrets import MARKER

FILE = "source_file"  # kept among a source's stored settings: the path that they came from
SITE = ("request", "sign_in", "ranges", "results", "paging", "document")
# Without a filter a source sees other documents. Without any other key, only less well.
FILTERS = ("request.parameters.", "request.body", "request.headers.")
# The keys that say which documents are asked for, and as whom.
SCOPE = ("request.", "sign_in.", "ranges", "results.hits")


@dataclass(frozen=True)
class GivenSource:
    """A source as the user gives it."""

    name: str | None
    suggested_name: str
    url: str
    settings: Mapping[str, Any]
    file: str | None = None
    has_typed_secrets: bool = False


@dataclass(frozen=True)
class StoredSource:
    id: int
    name: str
    url: str
    settings: Mapping[str, Any]
    documents: int
    is_blocked: bool

    @property
    def file(self) -> str | None:
        return self.settings.get(FILE)


def continued_by(given: GivenSource, with_its_url: Sequence[StoredSource]) -> StoredSource | None:
    """For a source with no name. The surest sign comes first."""
    signs = _is_its_file, _is_same_scope, _may_be_its_file, _adds_only_hints, _never_started
    found = (
        stored
        for sign in signs
        for stored in with_its_url
        if not belongs_to_another_file(given, stored) and sign(given, stored)
    )
    return next(found, None)


def belongs_to_another_file(given: GivenSource, stored: StoredSource) -> bool:
    """Two files are two sources, unless they speak to the site in just the same way."""
    if given.file in (None, stored.file) or not _exists(stored.file):
        return False
    # Secrets that were written out are not stored, so they cannot be compared.
    return given.has_typed_secrets or _site(given.settings) != _site(stored.settings)


def settings_to_store(given: GivenSource, before: Mapping[str, Any]) -> dict[str, Any]:
    """A source stays with its file for as long as that exists."""
    file = before.get(FILE)
    if given.file and not _exists(file):
        file = given.file
    return {**given.settings, FILE: file} if file else dict(given.settings)


def without_file(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key != FILE}


def _is_its_file(given: GivenSource, stored: StoredSource) -> bool:
    return given.file is not None and given.file == stored.file


def _is_same_scope(given: GivenSource, stored: StoredSource) -> bool:
    return _scope(given.settings) == _scope(stored.settings)


def _may_be_its_file(given: GivenSource, stored: StoredSource) -> bool:
    """Older databases hold no paths, but a source is named after its file."""
    return bool(given.file) and not stored.file and stored.name == given.suggested_name


def _adds_only_hints(given: GivenSource, stored: StoredSource) -> bool:
    """As when a harvest that began from a URL goes on from a file, with a sign-in or a range."""
    mine, theirs = _scope(given.settings), _scope(stored.settings)
    added = mine.keys() - theirs.keys()
    return all(mine.get(key) == value for key, value in theirs.items()) and not any(
        key.startswith(FILTERS) and not _is_credential(key, mine[key]) for key in added
    )


def _never_started(given: GivenSource, stored: StoredSource) -> bool:
    return stored.is_blocked and not stored.documents and not stored.file


def _is_credential(key: str, value: object) -> bool:
    return key.startswith("request.headers.") and bool(MARKER.search(str(value)))


def _exists(file: str | None) -> bool:
    return file is not None and os.access(file, os.F_OK)


def _scope(settings: Mapping[str, Any]) -> dict[str, object]:
    return {key: value for key, value in _site(settings).items() if key.startswith(SCOPE)}


def _site(settings: Mapping[str, Any]) -> dict[str, object]:
    return dict(leaf for table in SITE for leaf in _leaves(table, settings.get(table)))


def _leaves(key: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _leaves(f"{key}.{name}", item)
    elif value not in (None, []):
        yield key, value
