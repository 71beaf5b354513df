"""Reads every document's fields once, to learn their names, their types and how full they are."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from crawler.columns.types import TypeEvidence, is_empty
from crawler.reading.data import leaves
from crawler.store.export import fields_of_changes

MOST_FIELDS = 1000  # of a source. An object whose keys are ids would give columns without end


@dataclass
class SurveyedField:
    evidence: TypeEvidence = field(default_factory=TypeEvidence)
    filled: int = 0
    example: object = None


@dataclass
class Survey:
    documents: int = 0
    fields: dict[str, SurveyedField] = field(default_factory=dict)
    is_cut: bool = False  # at MOST_FIELDS


def flattened(fields: Mapping[str, Any] | None) -> Iterator[tuple[str, Any]]:
    """Each value under its path, such as `address.city`."""
    return iter({".".join(keys): value for keys, value in leaves(fields or {})}.items())


def survey_sources(connection: sa.Connection, source: str | None) -> dict[str, Survey]:
    """Gone documents count for the types, so that `--since` gives the same columns as the whole."""
    surveys: dict[str, Survey] = defaultdict(Survey)
    for name, change, fields in fields_of_changes(connection, source):
        survey, is_current = surveys[name], change != "gone"
        survey.documents += is_current
        for path, value in flattened(fields):
            if (known := survey.fields.get(path)) is None:
                if len(survey.fields) == MOST_FIELDS:
                    survey.is_cut = True
                    continue
                known = survey.fields[path] = SurveyedField()
            if not is_empty(value):
                known.evidence.notice(value)
                known.filled += is_current
                if is_current and known.example is None:
                    known.example = value
    return surveys
