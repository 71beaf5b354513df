"""A form's boxes by what their labels say: which two are the ends of a range, and of what."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from crawler.phrases.forms import DATE, HIGH_END, LOW_END, YEAR
from crawler.reading.html import ancestors, attribute, name_words, squeeze

# Such as dd/mm/yyyy, tt.mm.jjjj, jj/mm/aaaa and дд.мм.гггг.
_DATE_HINT = re.compile(r"(?<![^\W\d])([^\W\d])\1{1,3}([-./])([^\W\d])\3{1,2}\2([^\W\d])\4{1,3}")
_LONGEST_LABEL = 60


@dataclass(frozen=True)
class Box:
    """A control to type in."""

    name: str
    kind: str  # the input's type
    words: str  # of its name, label and placeholder, in lower case
    least: str = ""  # its `min` and `max`
    most: str = ""

    @property
    def date_format(self) -> str | None:
        """For `strftime`, where the type or a hint gives it."""
        if self.kind == "date":
            return "%Y-%m-%d"
        if not (hint := _DATE_HINT.search(self.words)):
            return None
        codes = {2: "%d", 3: "%b", 4: "%Y"}
        parts = ["%m" if p in ("mm", "мм") else codes[len(p)] for p in hint[0].split(hint[2])]
        return hint[2].join(parts) if "%Y" in parts and len(set(parts)) == 3 else None

    @property
    def says_date(self) -> bool:
        return bool(self.date_format or DATE.search(self.words))

    @property
    def says_year(self) -> bool:
        return not self.date_format and bool(YEAR.search(self.words))


def read_box(node: LexborNode, kind: str, form: LexborNode) -> Box:
    name = attribute(node, "name")
    shown = [attribute(node, each) for each in ("placeholder", "aria-label", "title")]
    words = " ".join([_label(node, form), *shown, name_words(name.rpartition("$")[2])]).lower()
    return Box(name, kind, words, attribute(node, "min"), attribute(node, "max"))


def range_ends(boxes: Sequence[Box]) -> Iterator[tuple[Box, Box]]:
    """Neighbours that seem to take a low and a high end. Only a trial can make sure."""
    place = 0
    while place + 1 < len(boxes):
        low, high = boxes[place : place + 2]
        says_so = HIGH_END.search(high.words) and (LOW_END.search(low.words) or low.says_date)
        are_dates = low.date_format and high.date_format and not LOW_END.search(high.words)
        is_dashed = high.words.startswith(("-", "–", "—", "~", "〜"))
        if is_pair := bool(says_so or are_dates or is_dashed) and low.name != high.name:
            yield low, high
        place += 1 + is_pair


def _label(node: LexborNode, form: LexborNode) -> str:
    """Its own label, or else the words that stand before it."""
    labels = form.css("label[for]") if node.id else []
    own = next((label for label in labels if attribute(label, "for") == node.id), None)
    for place in () if own else (node, *ancestors(node, 2)):
        own = place.prev
        while own is not None and not squeeze(own.text()) and own.tag != "input":
            own = own.prev
        if own is not None:
            break
    return squeeze(own.text())[-_LONGEST_LABEL:] if own is not None else ""
