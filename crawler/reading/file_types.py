"""Tells a file's type: before a request by its name, and afterwards by its first bytes."""

import re
from collections.abc import Callable, Mapping
from email.message import Message
from mimetypes import MimeTypes
from urllib.parse import unquote

from w3lib.encoding import html_to_unicode

from crawler.messages import FILE_BYTES, PAGE_BYTES, PART_BYTES
from crawler.phrases.notation import word_set

PDF, RTF, ZIP, OLE = (f"application/{name}" for name in ("pdf", "rtf", "zip", "x-ole-storage"))
FILES = (PDF, RTF, ZIP, OLE)  # the containers that are read
MAIL = "message/rfc822"
UNKNOWN = "application/octet-stream"
WEB_PAGES = ("text/html", "application/xhtml+xml")

# Some of these cannot be read. They are asked for all the same, since a .doc is often RTF.
TEXTS = word_set(
    "pdf doc docx docm odt epub rtf txt text md tex xls xlsx xlsm xlsb ods ppt pptx odp ps djvu "
    "mobi azw azw3 fb2"
)
DATA = word_set(
    "zip tar gz tgz bz2 xz zst 7z rar iso exe dmg csv tsv parquet sav dta rds rdata mat nc h5 hdf5 "
    "npy npz fits shp sqlite dat bin mp4 m4v mov avi mkv webm mpg mpeg wmv mp3 m4a wav flac ogg "
    "ogv jpg jpeg png gif tif tiff"
)
# A file of these types never starts as plain text does.
BINARY_TEXTS = word_set("pdf docx docm odt epub xlsx xlsm xlsb ods pptx odp")
ARCHIVE_BYTES = 64 << 20  # of a ZIP that begins with a document
MESSAGE_BYTES = 2000  # more than an error message takes; a longer text may be a misnamed document

# Documents that no link is followed for, but that an archive may hold. Some cannot be read.
_PACKED_TEXTS = word_set(
    "html htm xhtml zip eml mht mhtml rst adoc markdown msg mbox wpd wps wri sxw pages xps oxps chm"
)
_MEDIA = ("image/", "audio/", "video/", "font/")
_OTHER_DATA = word_set("ai eps db jar kmz whl apk msi dll")  # that start as a document does

_NAME = re.compile(r"[^/=&?;]+\.(\w{2,7})(?=$|[&?;]|/(?:download|content)\b)")
_MEDIA_TYPE = re.compile(r"\s*([\w.+-]+/[\w.+-]+)", re.ASCII)
_UNTOLD = re.compile(r"octet-stream|download|binary|unknown")
_OFFICE_TYPE = re.compile(r"officedocument|opendocument|epub|msword|vnd\.ms-")
_OFFICE_PART = re.compile(
    rb"mimetypeapplication/|\[Content_Types\]|_rels/|(?:word|xl|ppt)/[\w/]+\.xml"
)
_ZIP_ENTRY = re.compile(rb"PK\x03\x04.{22}(..)..", re.DOTALL)  # with the length of its name
# What comes with data or with a program, and what a desktop leaves in a folder.
_ASIDE = re.compile(r"(?:^|/)(?:read_?me|licen[cs]e|copying|\.|__MACOSX/)|/$", re.IGNORECASE)
_LITTER = re.compile(r"(?:^|/)(?:\._|~\$)[^/]*$|/$")
_EXTENSION = re.compile(r"\.[a-z]\w{0,9}$", re.IGNORECASE)  # "Smith v. Jones" has none
_UNREAD_START = re.compile(rb"%!PS|\xffWPC|AT&TFORM")  # PostScript, WordPerfect and DjVu
_MAIL_START = re.compile(
    rb"(?=[\w-]+:)(?:[^\r\n]+\r?\n){0,200}?(?:mime-version|message-id):", re.IGNORECASE
)
# A paragraph, or more words in a row than a name has, also in the scripts that have no spaces.
_PROSE = re.compile(r"</p>|\b(?:[^\W\d_]++[,;]?\s){7}|[\u0e00-\u0eff\u3040-\u9fff]{15}")
_SIGNATURES = {b"{\\rtf": RTF, b"PK\3\4": ZIP, b"\xd0\xcf\x11\xe0": OLE}
_PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)", re.IGNORECASE)
_BY_NAME = MimeTypes()  # Python's own table, which is the same on every machine


def file_name(address: str) -> str:
    """The name of a file of a known type, at the end of a path or in a parameter, or nothing."""
    path = address.partition("#")[0].split("/", 3)[-1] if "://" in address[:9] else address
    names = (
        m[0] for m in _NAME.finditer(unquote(path)) if (e := m[1].lower()) in TEXTS or e in DATA
    )
    return next(names, "").strip()


def extension(name: str) -> str:
    return name.rpartition(".")[2].lower()


def is_data_name(name: str) -> bool:
    """Returns whether a link's name shows that it is not worth a request. A ZIP may be."""
    return extension(name) in DATA and extension(name) != "zip"


def is_document_name(name: str) -> bool:
    """Returns whether a file of this name is read, where a ZIP or a PDF holds it."""
    return extension(name) in TEXTS | _PACKED_TEXTS and not _LITTER.search(name)


def may_be_a_document(name: str, start: Callable[[], bytes]) -> bool:
    """Returns whether to read a file within a file. `start` gives its first bytes, if needed."""
    if is_document_name(name):
        return True
    is_data = extension(name) in (DATA | _OTHER_DATA) - {"dat", "bin"}  # those two say nothing
    if is_data or _LITTER.search(name) or (type_by_name(name) or "").startswith(_MEDIA):
        return False
    media_type = media_type_of(first := start(), "")
    if media_type == ZIP:
        return bool(_OFFICE_PART.search(first)) or begins_with_a_document(first)
    if media_type in (*FILES, *WEB_PAGES) or _UNREAD_START.match(first) or is_mail(first):
        return True
    is_untyped = extension(name) == "xml" or not _EXTENSION.search(name)
    is_plain = is_untyped and is_text(media_type) and not _ASIDE.search(name)
    return is_plain and bool(_PROSE.search(html_to_unicode(None, first)[1]))


def is_mail(start: bytes) -> bool:
    """Returns whether it starts as an e-mail does, or a web page that is saved as MHT."""
    return bool(_MAIL_START.match(start))


def begins_with_a_document(start: bytes) -> bool:
    """Returns whether a ZIP's first bytes show a document. Plain text may as well be data."""
    entries = _ZIP_ENTRY.finditer(start)
    names = (start[m.end() :][: int.from_bytes(m[1], "little")].decode("latin-1") for m in entries)
    first = next((name for name in names if not _ASIDE.search(name)), "")
    return is_document_name(first) and extension(first) not in ("txt", "text", "zip")


def type_by_name(name: str) -> str | None:
    return _BY_NAME.types_map[True].get(f".{extension(name)}")


def name_in(headers: Mapping[str, str]) -> str:
    if "content-disposition" not in headers:
        return ""
    message = Message()
    message["content-disposition"] = " ".join(headers["content-disposition"].split())
    return message.get_filename() or ""


def media_type_of(start: bytes, content_type: str) -> str:
    """The bytes outrank the header, since download scripts often leave their server's default."""
    if _PDF_START.match(start):
        return PDF
    if known := next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), None):
        return known
    declared = _MEDIA_TYPE.match(content_type.lower())
    said = declared[1] if declared and not _UNTOLD.search(declared[1]) else None
    if not (said and is_text(said)) and _HTML_START.match(start):
        return WEB_PAGES[0]
    if said:
        return said
    is_binary = re.search(rb"[\0-\x08\x0e-\x1a]", start[:1024]) and start[:2] != b"\xff\xfe"
    return UNKNOWN if is_binary else "text/plain"


def is_only_a_message(body: bytes) -> bool:
    """Whether it is nothing, or a few words such as "Too many downloads"."""
    return len(body) < MESSAGE_BYTES and media_type_of(body, "") == "text/plain"


def is_text(media_type: str) -> bool:
    is_data = media_type.endswith(("/xml", "+xml", "/json", "+json"))
    return media_type.startswith("text/") or (is_data and not media_type.startswith("image/"))


def size_limit(url: str, headers: Mapping[str, str], start: bytes) -> int:
    """How many bytes of a response are worth having: none, of a type that is not read."""
    declared = headers.get("content-type", "")
    media_type = media_type_of(start, declared)
    stated = headers.get("content-length", "")
    size = int(stated) if stated.isdecimal() and len(stated) < 16 else None
    if media_type == ZIP:
        is_named = extension(name_in(headers) or file_name(url)) in TEXTS
        is_office = is_named or _OFFICE_TYPE.search(declared) or _OFFICE_PART.search(start)
        if is_office:
            return FILE_BYTES
        if begins_with_a_document(start):
            return ARCHIVE_BYTES if (size or 0) <= ARCHIVE_BYTES else 0
        return ARCHIVE_BYTES if size is not None and size <= PART_BYTES else 0
    if media_type in FILES:
        return FILE_BYTES
    is_data = "csv" in media_type or extension(name_in(headers)) in DATA
    is_large_data = is_data and (size or 0) > PART_BYTES
    return PAGE_BYTES if is_text(media_type) and not is_large_data else 0
