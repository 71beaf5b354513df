"""Reads RTF, and Word's and PowerPoint's files from before 2007."""

import re
import struct
from collections.abc import Iterable, Iterator
from io import BytesIO

# Only these, which work on this machine. Its other functions can send a file to a service.
from anydoc import Block, Inline, format_from_bytes, to_document
from olefile import OleFileIO

from crawler.reading.documents.values import FileText
from crawler.reading.file_types import RTF

# The library keeps the deleted words of tracked changes, but says which words are struck out. So
# the deleted ones, and no others, are struck out first. It also reads a text box's second copy,
# and of a text in two forms (\upr) the one without Unicode (\ud). A paragraph's number it reads
# as it is shown only in a group that it does not know.
_RTF_WORD = re.compile(
    rb"\\\\|\\(deleted|striked?|shprslt|listtext|pntext|upr|\*\s*\\ud)(?![a-zA-Z])((?<=upr)\s*\{)?"
)
_REPLACED = {b"deleted": rb"\strike", b"shprslt": rb"\*\skipped"}
_BULLET = re.compile(r"^[·\uf000-\uf0ff]\s")  # a letter of a font of symbols

# From [MS-DOC], the specification of Word's format.
_FLAGS_AT, _HAS_TABLE_1, _FORMATS_AT, _PAGE_BYTES = 0x0A, 0x200, 0xFA, 512
_IS_DELETED, _SET = 0x0800, (b"\x01", b"\x81")
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)  # by a property's top bits; None: it says so itself


def read_rtf(data: bytes) -> FileText:
    def replaced(word: re.Match[bytes]) -> bytes:
        if word[2]:
            return rb"{\*\skipped "
        return _REPLACED.get(word[1], rb"\skipped") if word[1] else word[0]

    return _read(_RTF_WORD.sub(replaced, data), RTF, keeps_struck=False)


def read_word_or_slides(data: bytes) -> FileText | None:
    """Returns None for any other file in their kind of container."""
    kind = format_from_bytes(data)
    if kind == "doc":
        return _read(_less_deleted_words(data), "application/msword", keeps_struck=True)
    return _read(data, "application/vnd.ms-powerpoint", True) if kind == "ppt" else None


def _read(data: bytes, media_type: str, keeps_struck: bool) -> FileText:
    document = to_document(data, "rtf" if media_type == RTF else None)
    blocks = [*document.blocks, *(block for note in document.notes for block in note.blocks)]
    lines = (_BULLET.sub("", x.replace("\0", "")).strip() for x in _lines(blocks, keeps_struck))
    text = "\n".join(filter(None, lines))
    return FileText(media_type, parts=[text], is_scan=not text)


def _lines(blocks: Iterable[Block], keeps_struck: bool) -> Iterator[str]:
    for block in blocks:
        yield block.text or "".join(_pieces(block.content or (), keeps_struck))
        yield from _lines(block.blocks or (), keeps_struck)
        for item in block.list.items if block.list else ():
            yield from _lines(item.blocks, keeps_struck)
        for row in block.table.grid if block.table else ():
            cells = (_lines(slot.cell.blocks, keeps_struck) for slot in row if slot.cell)
            yield "\t".join(" ".join(filter(None, cell)) for cell in cells)


def _pieces(inlines: Iterable[Inline], keeps_struck: bool) -> Iterator[str]:
    for inline in inlines:
        if keeps_struck or not (inline.style and inline.style.strike):
            yield "\n" if inline.kind == "line_break" else inline.text or ""
            yield from _pieces(inline.content or (), keeps_struck)


def _less_deleted_words(data: bytes) -> bytes:
    """Returns the Word file with NULs in place of the deleted words of its tracked changes."""
    with OleFileIO(file := BytesIO(data), write_mode=True) as container:
        main = bytearray(container.openstream("WordDocument").read())
        flags = struct.unpack_from("<H", main, _FLAGS_AT)[0]
        if not container.exists(table := "1Table" if flags & _HAS_TABLE_1 else "0Table"):
            return data  # it is older than Word 97
        if not (deleted := list(_deleted_spans(main, container.openstream(table).read()))):
            return data
        for start, end in deleted:
            main[start:end] = bytes(len(main[start:end]))
        container.write_stream("WordDocument", bytes(main))
        return file.getvalue()


def _deleted_spans(main: bytearray, table: bytes) -> Iterator[tuple[int, int]]:
    start, size = struct.unpack_from("<II", main, _FORMATS_AT)
    pages = max(0, size - 4) // 8
    for number in struct.unpack_from(f"<{pages}I", table, start + 4 * (pages + 1)) if pages else ():
        page = bytes(main[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES])
        runs = page[-1] if len(page) == _PAGE_BYTES else 0
        for run in range(runs):
            at = 2 * page[4 * (runs + 1) + run]
            if at and _says_deleted(page[at + 1 : at + 1 + page[at]]):
                yield struct.unpack_from("<II", page, 4 * run)


def _says_deleted(properties: bytes) -> bool:
    while len(properties) > 2:
        name, rest = int.from_bytes(properties[:2], "little"), properties[2:]
        if name == _IS_DELETED:
            return rest[:1] in _SET
        properties = rest[_OPERAND_BYTES[name >> 13] or 1 + rest[0] :]
    return False
