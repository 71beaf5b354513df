"""Reads an e-mail, or a web page that is saved as MHT, which has the same form."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import Message

from w3lib.encoding import html_to_unicode

from crawler.reading.documents.values import FileText
from crawler.reading.file_types import MAIL, WEB_PAGES
from crawler.reading.inline_markup import text_of_html

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def read_mail(data: bytes) -> FileText:
    message = message_from_bytes(data, policy=policy.default)
    is_page = message.get_content_subtype() == "related" and "To" not in message
    lines = [f"{name}: {message[name]}" for name in _HEADERS if name in message and not is_page]
    for part, content in filter(lambda each: _is_shown(each[0]), _parts(message)):
        declared = str(part.get("content-type", ""))
        if part.get_content_type() in WEB_PAGES:
            lines.append(text_of_html(content, declared))
        else:
            lines.append(html_to_unicode(declared, content)[1].replace("\r\n", "\n").strip())
    return FileText(MAIL, parts=["\n".join(filter(None, lines))])


def attached_files(data: bytes) -> Iterator[tuple[str, bytes]]:
    for part, content in _parts(message_from_bytes(data, policy=policy.default)):
        if not _is_shown(part):
            yield part.get_filename() or f"attachment.{part.get_content_subtype()}", content


def _is_shown(part: Message) -> bool:
    return part.get_content_type() in ("text/plain", *WEB_PAGES) and not part.get_filename()


def _parts(message: Message) -> Iterator[tuple[Message, bytes]]:
    if isinstance(content := message.get_payload(decode=True), bytes):
        yield message, content
        return
    parts = [part for part in message.get_payload() or () if isinstance(part, Message)]
    # Of several forms of one text, the last is the fullest.
    for part in parts[-1:] if message.get_content_subtype() == "alternative" else parts:
        yield from _parts(part)
