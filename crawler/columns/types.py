"""The type of a field: one that all of its values fit, in only one way. Otherwise it is text."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any


class FieldType(StrEnum):
    TEXT = "text"
    INTEGER = "integer"
    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"
    TIME = "time"  # in UTC
    LOCAL_TIME = "local time"  # the site names no zone
    LIST = "list"  # of texts


@dataclass(frozen=True)
class Notation:
    """One way to write values of a type. `read` raises ValueError at any other."""

    type: FieldType
    read: Callable[[Any], Any]
    exceeds_floats: bool = False  # of integers


NO_VALUE = frozenset({"-", "--", "–", "—", "n/a", "N/A"})  # in a field that is otherwise typed
EXACT_DIGITS = 15  # that a float and a spreadsheet hold; longer runs of digits are codes
# As in 552 100 554. Amounts so large differ in length, and registration and phone numbers do not.
GROUPED_CODE = re.compile(r"\d{3}(?:[ .\xa0\u202f]\d{3}){2,}")
IP_ADDRESS = re.compile(r"\d{1,3}(?:\.(?:[01]\d\d|2[0-4]\d|25[0-5])){3}")  # that looks grouped
MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {
    name: number for number, month in enumerate(MONTHS.split(), 1) for name in (month, month[:3])
}
ISO_DATE = re.compile(r"(?P<y>\d{4})-(?P<m>\d\d)-(?P<d>\d\d)", re.ASCII)
# A time holds microseconds. "2020-01-31 10:00-11:00" is an appointment, and names no zone.
ISO_TIME = re.compile(
    r"\d{4}-\d\d-\d\d(?! \d\d:\d\d ?-)[T ]\d\d:\d\d(?::\d\d(?:[.,]\d{1,6}0*)?)?"
    r"(?: ?(?:Z|[+-]\d\d(?::?[0-5]\d)?))?"
)
PRICE_PLACES = 2  # a final zero further out is part of a code, as in 823.910 or 2101.00010
# Outside ISO 8601, other years are those of another calendar (1402, 2566), or parts of a code.
YEAR = r"(?P<y>(?:1[5-9]|2[01])\d\d)"


def is_empty(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _parts(pattern: re.Pattern[str], value: object) -> re.Match[str]:
    if not (isinstance(value, str) and (match := pattern.fullmatch(value.strip()))):
        raise ValueError
    return match


def _numbers(point: str, between_thousands: str) -> Notation:
    """A leading zero or a plus sign marks a code or a telephone number, and fits neither."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{between_thousands} \xa0\u202f'’]\d{{3}})+"
    pattern = re.compile(rf"([-−]?)(0|[1-9]\d*|{grouped})(?:[{point}](\d+))?", re.ASCII)

    def read(value: Any) -> int | float:
        if type(value) is float or (type(value) is int and abs(value) < 2**63):
            return value
        sign, whole, fraction = _parts(pattern, value).groups()
        digits = whole if whole.isdecimal() else re.sub(r"\D", "", whole)
        if len(digits) > EXACT_DIGITS or IP_ADDRESS.fullmatch(whole):
            raise ValueError
        size = float(f"{digits}.{fraction}") if fraction else int(digits)
        if fraction and Decimal(repr(size)) != Decimal(f"{digits}.{fraction}"):
            raise ValueError
        return -size if sign else size

    return Notation(FieldType.NUMBER, read)


def _dates(*spellings: str) -> Notation:
    parts = {"Y": YEAR, "M": r"(?P<m>\d\d?)", "D": r"(?P<d>\d\d?)"}
    parts["N"] = r"(?P<m>[A-Za-z]{3,9})\.?"
    patterns = [re.compile(each.translate(str.maketrans(parts)), re.ASCII) for each in spellings]
    patterns.insert(0, ISO_DATE)

    def read(value: Any) -> date:
        for pattern in patterns:
            if isinstance(value, str) and (match := pattern.fullmatch(value.strip())):
                month = MONTH_NUMBERS.get(match["m"].lower()) or int(match["m"])
                return date(int(match["y"]), month, int(match["d"]))
        raise ValueError

    return Notation(FieldType.DATE, read)


def _times(has_zone: bool) -> Notation:
    def read(value: Any) -> datetime:
        moment = datetime.fromisoformat(_parts(ISO_TIME, value)[0])
        if bool(moment.tzinfo) != has_zone:
            raise ValueError
        return moment.astimezone(UTC) if has_zone else moment

    return Notation(FieldType.TIME if has_zone else FieldType.LOCAL_TIME, read)


def _boolean(value: Any) -> bool:
    if (word := str(value).strip().lower()) not in ("true", "false"):
        raise ValueError
    return word == "true"


def _list(value: Any) -> list[str]:
    """XML gives a list only where an element is repeated, so one value is a list too."""
    return list(map(as_text, value if isinstance(value, list) else [value]))


TEXTS, LISTS = Notation(FieldType.TEXT, as_text), Notation(FieldType.LIST, _list)
# With points, only as 2024.01.05: 2024.1.5 is as often a version.
UNMISTAKABLE_DATES = ("Y-M-D", "Y/M/D", r"Y\.(?=..\...$)M\.D", "D[ -]N,?[ -]Y", "N D,? Y")
NOTATIONS = (
    _numbers(".", ","),
    _numbers(",", "."),
    _dates(*UNMISTAKABLE_DATES, r"D([-/.]) ?M\2 ?Y"),
    _dates(*UNMISTAKABLE_DATES, r"M([-/.]) ?D\2 ?Y"),
    _times(has_zone=True),
    _times(has_zone=False),
    Notation(FieldType.BOOLEAN, _boolean),
)


class _Fractions:
    """How a field writes the digits after the point."""

    def __init__(self) -> None:
        self._places: set[int] = set()
        self._has_final_zero = False

    def notice(self, number: str) -> None:
        fraction = re.split("[.,]", number.strip())[-1]
        self._places.add(len(fraction))
        self._has_final_zero |= len(fraction) > 1 and fraction.endswith("0")

    @property
    def has_zero_that_counts(self) -> bool:
        """Whether a final zero is more than a price's padding, as in 1.10 beside 1.9."""
        return self._has_final_zero and self._places != {PRICE_PLACES}


class TypeEvidence:
    """Each value rules out the notations that it does not fit."""

    def __init__(self) -> None:
        self._fitting = dict.fromkeys(NOTATIONS, False)  # each with whether it read a fraction
        self._has_value = self._has_list = self._is_ambiguous = False
        self._has_hundreds = self._has_final_zero = self._has_long_integer = False
        self._fractions: dict[Notation, _Fractions] = defaultdict(_Fractions)
        self._code_lengths: set[int] = set()  # 0 for a value that is no grouped code

    @property
    def has_value(self) -> bool:
        return self._has_value

    def rule_out_all(self) -> None:
        self._fitting.clear()

    def notice(self, value: object) -> bool:
        """Returns whether some notation still fits, and has read this value."""
        self._has_list |= isinstance(value, list)
        if not self._fitting or (isinstance(value, str) and value.strip() in NO_VALUE):
            return False
        self._has_value, meanings = True, set()
        is_code = isinstance(value, str) and GROUPED_CODE.fullmatch(value.strip())
        self._code_lengths.add(len(is_code[0]) if is_code else 0)
        self._has_long_integer |= type(value) is int and abs(value) > 2**53
        for notation in list(self._fitting):
            try:
                meanings.add(meaning := notation.read(value))
            except (ValueError, OverflowError):
                del self._fitting[notation]
                continue
            if type(meaning) is float:
                self._fitting[notation] = True
                if isinstance(value, str):
                    self._fractions[notation].notice(value)
        if len(meanings) > 1:
            self._is_ambiguous = True
            self._has_final_zero |= "," in str(value) and str(value).endswith("0")
        elif isinstance(value, str):
            self._has_hundreds |= value.isdecimal() and len(value) == 3
        return bool(meanings)

    def notation(self) -> Notation:
        fitting = self._fitting
        if len(fitting) > 1 and self._is_ambiguous:
            # 1,200 beside 950 is whole: a site that pads 1.2 with zeros would pad 950 too. Beside
            # only 0 or 2, it is more likely a fraction. With a point it may be a code: 823.910.
            is_grouped = self._has_hundreds and self._has_final_zero
            fitting = {each: False for each in fitting if is_grouped and not fitting[each]}
        are_codes = len(self._code_lengths) == 1 and 0 not in self._code_lengths
        would_be_rounded = self._has_long_integer and any(fitting.values())
        if are_codes or would_be_rounded or not (fitting and self._has_value):
            return LISTS if self._has_list else TEXTS
        notation, has_fraction = next(iter(fitting.items()))
        if self._fractions[notation].has_zero_that_counts:
            return TEXTS
        is_whole = notation.type is FieldType.NUMBER and not has_fraction
        integers = Notation(FieldType.INTEGER, notation.read, self._has_long_integer)
        return integers if is_whole else notation
