"""Reads every document's fields once, to learn their names, their types and how full they are."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from crawler.columns.spellings import Spellings
from crawler.columns.types import LISTS, TEXTS, TypeEvidence, is_empty
from crawler.errors import CrawlerError
from crawler.reading.data import flattened
from crawler.store.export import fields_of_changes

log = logging.getLogger(__name__)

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


def survey_sources(connection: sa.Connection, source: str | None) -> dict[str, Survey]:
    """Gone documents count for the types, so that `--since` gives the same columns as the whole."""
    try:
        surveys = survey_documents(fields_of_changes(connection, source))
    except sqlite3.Error as error:
        raise CrawlerError(
            f"Cannot compare the fields' values: {error}. Free some space in TMPDIR"
        ) from None
    for name in (name for name, survey in surveys.items() if survey.is_cut):
        most = f"{MOST_FIELDS:,}"
        log.warning("%s has over %s fields. The rest are only in the column `fields`", name, most)
    return surveys


def survey_documents(documents: Iterable[Sequence[Any]]) -> dict[str, Survey]:
    """Returns a survey for each source. A document is its source, its change and its fields."""
    surveys: dict[str, Survey] = defaultdict(Survey)
    with closing(Spellings()) as spellings:
        for name, change, fields in documents:
            _add(surveys[name], fields, change != "gone", spellings)
        for known in (each for survey in surveys.values() for each in survey.fields.values()):
            notation = known.evidence.notation()
            if notation not in (TEXTS, LISTS) and spellings.are_merged_by(id(known), notation):
                known.evidence.rule_out_all()
    return surveys


def _add(
    survey: Survey, fields: Mapping[str, Any] | None, is_current: bool, spellings: Spellings
) -> None:
    survey.documents += is_current
    for path, value in flattened(fields):
        if (known := survey.fields.get(path)) is None:
            if len(survey.fields) == MOST_FIELDS:
                survey.is_cut = True
                continue
            known = survey.fields[path] = SurveyedField()
        if not is_empty(value):
            if known.evidence.notice(value):
                spellings.add(id(known), value)
            known.filled += is_current
            if is_current and known.example is None:
                known.example = value
