"""A form as a plain value, and the request that submitting it makes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import starmap
from urllib.parse import urlencode

from crawler.messages import Request
from crawler.reading.forms.boxes import Box

Pairs = list[tuple[str, str]]

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART, PLAIN_TEXT = "multipart/form-data", "text/plain"

_NEWLINE = re.compile(r"\r\n?|\n")
_NAME_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})


@dataclass(frozen=True)
class Field:
    """A name and value that the form sends when left as it is."""

    name: str
    value: str
    kind: str = "hidden"  # an input's type, "select", "textarea" or "dirname"


@dataclass(frozen=True)
class Option:
    value: str
    label: str


@dataclass(frozen=True)
class Filter:
    """A control beside the search box, or a group with one name, that may narrow the search."""

    name: str
    kind: str  # an input's type, or "select"
    chosen: tuple[str, ...]  # what it sends when left as it is
    options: tuple[Option, ...] = ()
    multiple: bool = False
    hidden: tuple[str, ...] = ()  # sent under its name either way: frameworks say "unticked" so

    @property
    def is_typed(self) -> bool:
        return not self.options


@dataclass(frozen=True)
class Button:
    name: str
    value: str
    label: str = ""
    position: int = 0  # how many fields come before it
    image: bool = False
    action: str | None = None  # its own `formaction`
    method: str | None = None
    enctype: str | None = None
    direction: tuple[str, str] | None = None  # its `dirname`, and the value for that

    @property
    def pairs(self) -> Pairs:
        if self.image:
            prefix = f"{self.name}." if self.name else ""
            # Not 0: some servers take a click at the very corner for no click.
            return [(f"{prefix}x", "1"), (f"{prefix}y", "1")]
        return [(self.name, self.value), *filter(None, [self.direction])] if self.name else []


@dataclass(frozen=True)
class Form:
    action: str
    method: str = "GET"
    charset: str = "utf-8"
    enctype: str = URLENCODED
    fields: tuple[Field, ...] = ()
    buttons: tuple[Button, ...] = ()
    button: Button | None = None  # the one that `submit` presses unless given another
    query_field: str | None = None  # empty in a search form that has no box for text
    options: Mapping[str, tuple[Option, ...]] = field(default_factory=dict)  # of each select
    filters: tuple[Filter, ...] = ()
    boxes: tuple[Box, ...] = ()

    def submit(self, values: Mapping[str, str | None], button: Button | None = None) -> Request:
        """The request for these values. None leaves a field out; an unknown name is added."""
        button = button or self.button
        action = ((button and button.action) or self.action).partition("#")[0]
        method = (button and button.method) or self.method
        pairs = [
            (_NEWLINE.sub("\r\n", name), _NEWLINE.sub("\r\n", value))
            for name, value in self._pairs(values, button)
        ]
        encoded = urlencode(pairs, safe="*", encoding=self.charset, errors="xmlcharrefreplace")
        if method == "GET":
            return Request(action.partition("?")[0] + (f"?{encoded}" if encoded else ""))
        # A request's body is sent as UTF-8, so only percent signs can carry another charset.
        is_sendable = self.charset == "utf-8" or all((n + v).isascii() for n, v in pairs)
        enctype = (button and button.enctype) or self.enctype
        if enctype == MULTIPART and is_sendable:
            return _multipart_request(action, pairs)
        if enctype == PLAIN_TEXT and is_sendable:
            lines = "".join(f"{name}={value}\r\n" for name, value in pairs)
            return Request(action, "POST", lines, {"Content-Type": PLAIN_TEXT})
        return Request(action, "POST", encoded, {"Content-Type": URLENCODED})

    def posting_back(self, target: str, argument: str) -> "Form":
        """This form as a Web Forms link submits it: with an event in place of a button."""
        event = {"__EVENTTARGET": target, "__EVENTARGUMENT": argument}
        fields = [Field(f.name, event.pop(f.name)) if f.name in event else f for f in self.fields]
        return replace(self, fields=(*fields, *starmap(Field, event.items())), button=None)

    def _pairs(self, values: Mapping[str, str | None], button: Button | None) -> Pairs:
        pairs: list[tuple[str, str | None]] = [(f.name, f.value) for f in self.fields]
        for name, value in values.items():
            places = [i for i, f in enumerate(self.fields) if f.name == name]
            boxes = [i for i in places if self.fields[i].kind in ("text", "search", "textarea")]
            # Rows of boxes that share a name line up with rows of selects, so the others stay.
            for i in boxes[:1] if boxes and value is not None else places:
                pairs[i] = (name, None)
            if places:
                pairs[(boxes or places)[0]] = (name, value)
            else:
                pairs.append((name, value))
        if button and button.name not in values:
            pairs[button.position : button.position] = button.pairs
        return [(name, value) for name, value in pairs if value is not None]


def _multipart_request(action: str, pairs: Pairs) -> Request:
    # No value can hold a digest of all the values, and the same form gives the same request.
    boundary = sha256(ascii(pairs).encode()).hexdigest()[:32]
    parts = "".join(
        f"--{boundary}\r\nContent-Disposition: form-data; "
        f'name="{name.translate(_NAME_ESCAPES)}"\r\n\r\n{value}\r\n'
        for name, value in pairs
    )
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    return Request(action, "POST", f"{parts}--{boundary}--\r\n", headers)
