"""An export in which each field also has a column of its own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain, count
from typing import Any

from crawler.columns.survey import Survey
from crawler.columns.types import NO_VALUE, TEXTS, FieldType, Notation, is_empty
from crawler.reading.data import flattened


class TypedTable:
    """`columns` are those of the export's rows, and the fields' follow them."""

    def __init__(self, columns: Sequence[str], surveys: Mapping[str, Survey]) -> None:
        self._source_at, self._fields_at = columns.index("source"), columns.index("fields")
        # By field and source: that one source writes the day first says nothing of another.
        self._notations: dict[str, dict[str, Notation]] = defaultdict(dict)
        for source, survey in surveys.items():
            for path, field in survey.fields.items():
                by_source = self._notations[path]
                if field.evidence.has_value:
                    by_source[source] = field.evidence.notation()
        self.field_types: dict[str, FieldType] = {}  # by the column's name
        taken = set(map(str.casefold, columns))  # DuckDB and most databases ignore case
        for path, by_source in self._notations.items():
            numbered = (f"fields.{path}_{number}" for number in count(2))
            names = chain(filter(None, (path, f"fields.{path}")), numbered)
            name = next(each for each in names if each.casefold() not in taken)
            taken.add(name.casefold())
            self.field_types[name] = _shared_type(by_source)
        self.columns = (*columns, *self.field_types)

    def rows(self, export: Iterable[Sequence[Any]]) -> Iterator[list[Any]]:
        places = {path: at for at, path in enumerate(self._notations)}
        for row in export:
            source, cells = row[self._source_at], [None] * len(places)
            for path, value in flattened(row[self._fields_at]):
                if path in places and (notation := self._notations[path].get(source)):
                    cells[places[path]] = _cell(notation, value)
            yield [*row, *cells]

    def text_rows(self, export: Iterable[Sequence[Any]]) -> Iterator[list[Any]]:
        """For CSV and JSON, which would give a local time the Z of UTC, and drop its fractions."""
        first = len(self.columns) - len(self.field_types)
        for row in self.rows(export):
            yield row[:first] + [c.isoformat() if isinstance(c, date) else c for c in row[first:]]


def _shared_type(by_source: dict[str, Notation]) -> FieldType:
    """Where the sources disagree, it makes them all text."""
    types = {notation.type for notation in by_source.values()}
    would_be_rounded = any(notation.exceeds_floats for notation in by_source.values())
    if types == {FieldType.INTEGER, FieldType.NUMBER} and not would_be_rounded:
        return FieldType.NUMBER
    if len(types) == 1:
        return types.pop()
    by_source.update(dict.fromkeys(by_source, TEXTS))
    return FieldType.TEXT


def _cell(notation: Notation, value: object) -> Any:
    is_text = notation.type in (FieldType.TEXT, FieldType.LIST)
    if is_empty(value) or (not is_text and isinstance(value, str) and value.strip() in NO_VALUE):
        return None
    return notation.read(value)
