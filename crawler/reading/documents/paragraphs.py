"""Gives the text that a reader sees in the XML of a DOCX, PPTX, ODT or ODP file."""

import re
from collections.abc import Iterable, Iterator

from lxml import etree

from crawler.phrases.notation import word_set
from crawler.reading.html import squeeze

_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "s": " ", "line-break": "\n", "noBreakHyphen": "-"}
# These mark where raised or lowered text, or a symbol, starts and ends. XML cannot hold them.
_RAISED, _LOWERED, _LEVEL = "\1", "\2", "\3"
_SPACES |= {"ptab": "\t"} | dict.fromkeys(("sym", "footnoteReference", "endnoteReference"), _LEVEL)
_SHIFTS = {"superscript": _RAISED, "subscript": _LOWERED}
_SHIFT_IN_NUMBER = re.compile(r"(?<=\d)[\x01-\x03]+(?=\d)")
_SHIFTED_RUNS = re.compile(r"([\x01\x02])(?:[^\x01-\x03]*+\x03\1)+")  # next to each other
_SIGNS = {_RAISED: "^", _LOWERED: "_", _LEVEL: " "}
_OPERATORS = {"num": "", "den": "/", "sup": "^", "sub": "_"}  # what precedes a part of a formula
# Deleted and moved words, field codes, a footnote's number, a drawing's measures and bytes, and a
# second copy for older programs.
_UNSEEN = word_set(
    "del moveFrom tracked-changes instrText fld note-citation posOffset align pPr binary-data "
    "Fallback"
)


def paragraphs_of(roots: Iterable[etree._Element]) -> str:
    text = _with_numbers_apart("".join(piece for root in roots for piece in _pieces(root, False)))
    return re.sub(r"\s*\n\s*", "\n", text).strip()


def _pieces(element: etree._Element, in_paragraph: bool) -> Iterator[str]:
    """Both families of formats call a paragraph `p`, and keep all that a reader sees in those."""
    name = str(element.tag).rpartition("}")[2]
    if name in _UNSEEN or not isinstance(element.tag, str):
        return
    if name == "oMath":
        yield _LEVEL + squeeze(_formula(element)) + _LEVEL
        return
    is_paragraph, shift = name in ("p", "h"), _shift(element) if name == "r" else ""
    # Word has its words in `t` alone, and any space between other tags is only layout.
    has_words = name == "t" or ((in_paragraph or is_paragraph) and "opendocument" in element.tag)
    yield "\n" if is_paragraph else _SPACES.get(name, shift)
    yield (element.text or "") if has_words else ""
    for child in element:
        yield from _pieces(child, in_paragraph or is_paragraph)
        yield (child.tail or "") if has_words else ""
    yield "\n" if is_paragraph else shift and _LEVEL


def _shift(run: etree._Element) -> str:
    """Returns the mark for a run of Word's or PowerPoint's that is above or below its line."""
    for style in run.iterchildren("{*}rPr"):
        for place in style.iterchildren("{*}vertAlign"):
            return _SHIFTS.get("".join(place.values()), "")
        if (height := style.get("baseline", "0")).strip("0%"):
            return _LOWERED if height.startswith("-") else _RAISED
    return ""


def _with_numbers_apart(text: str) -> str:
    """Returns the text without its marks, but so that 10 with a raised 2 does not become 102."""
    text = _SHIFTED_RUNS.sub(lambda runs: runs[0].replace(_LEVEL + runs[1], ""), text)
    return re.sub(
        r"[\x01-\x03]", "", _SHIFT_IN_NUMBER.sub(lambda marks: _SIGNS[marks[0][-1]], text)
    )


def _formula(element: etree._Element) -> str:
    """Returns a part of one of Office's formulas as it would be typed on a line."""
    name = etree.QName(element).localname
    if name in _UNSEEN or name == "t":
        return (element.text or "") if name == "t" else ""
    parts = [
        _formula(child) for child in element.iterchildren("{*}*") if str(child.tag)[-2:] != "Pr"
    ]
    signs = {etree.QName(s).localname: "".join(s.values()) for s in element.iterfind("{*}*/{*}*")}
    text = "".join(parts).strip() if name in _OPERATORS else "".join(parts)
    if name in _OPERATORS:
        return text and _OPERATORS[name] + (text if text.isalnum() else f"({text})")
    if name == "d":
        return (
            signs.get("begChr", "(")
            + signs.get("sepChr", "|").join(parts)
            + signs.get("endChr", ")")
        )
    if name == "rad":
        return f" {''.join(parts[:-1])}√({''.join(parts[-1:])})"
    if name == "nary":
        return f"{signs.get('chr', '∫')}{''.join(parts[:-1])} {''.join(parts[-1:])}"
    if name in ("f", "sSup", "sSub", "sSubSup"):
        return f" {text} "
    is_row = name in ("oMath", "e", "r", "ins", "deg", "lim", "fName")
    return text if is_row else f" {' '.join(parts)} "
