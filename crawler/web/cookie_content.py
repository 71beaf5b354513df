"""Finds the cookies that look like credentials, but hold an id that belongs to the documents."""

import re
from dataclasses import dataclass, field
from http.cookiejar import Cookie

from crawler.messages import Response
from crawler.secrets import cookie_label, cookie_values, is_secret
from crawler.web.cookies import is_http_only
from crawler.web.notices import visible_text

SESSION_NAME = re.compile(
    r"(?i)(?<!as)(?<!pos)sess|(?-i:SID|Sid|(?<![a-z])sid)$|auth(?!or)|jwt"
    r"|(?<![a-z])log(ged)?.?in(?![a-z])|(^|(access|id|refresh|remember).?)token$"
)
_ONLY_A_SESSION = re.compile(r"(?i)(sess(ion)?.?(id|key)?|sid|token|jwt|auth)$")
_PARAMETER_STARTS = (b"=", b"%3D", b"%3d", b'value="', b"value='")


@dataclass
class _Suspect:
    name: str
    is_http_only: bool = False
    follows_documents: bool = True  # nothing else has set it
    is_of_account: bool = False  # the user gave it, or an account got it with no document
    values: dict[str, str] = field(default_factory=dict)  # the latest, by label

    @property
    def signs(self) -> int:
        """How much says that it is the session."""
        return self.is_http_only + 2 * bool(SESSION_NAME.search(self.name))


class CookieContent:
    """A value is content once a page shows it as text, unless it may be what lets us in."""

    def __init__(self) -> None:
        self.labels: set[str] = set()
        self._suspects: dict[str, _Suspect] = {}

    def suspect(self, name: str, cookie: Cookie, with_document: bool, has_account: bool) -> None:
        suspect = self._suspects.setdefault(name, _Suspect(name))
        suspect.is_http_only |= is_http_only(cookie)
        suspect.follows_documents &= with_document
        suspect.is_of_account |= has_account and not with_document
        suspect.values = cookie_values(name, cookie.value or "")

    def notice(self, page: Response) -> bool:
        """Says whether it showed any more values to be content."""
        before = len(self.labels)
        for suspect in self._suspects.values():
            for label, value in suspect.values.items():
                if label in self.labels or not self._may_be_content(suspect, label):
                    continue
                if _shows(page, value, suspect):
                    self.labels.add(label)
        return len(self.labels) > before

    def _may_be_content(self, suspect: _Suspect, label: str) -> bool:
        name, values, whole = suspect.name, suspect.values, cookie_label(suspect.name)
        others = values.keys() - self.labels - {label, whole}
        if label != whole and others and re.search("[&{]", values[whole]):
            return True  # one of several named values, as in `collection=ID&t=ID`
        if not suspect.is_of_account:
            return not _ONLY_A_SESSION.search(name)
        if SESSION_NAME.search(name) or is_secret(name, values[whole]):
            return False
        return any(s.is_of_account and s.signs > suspect.signs for s in self._suspects.values())


def _shows(page: Response, value: str, suspect: _Suspect) -> bool:
    """Whether it is text or a file's name there, and not handed on as a session is."""
    body, written = page.body, value.encode(errors="replace")
    if written not in body:
        return False
    if suspect.is_of_account and any(start + written in body for start in _PARAMETER_STARTS):
        return False
    if suspect.follows_documents and b"/" + written in body:
        return True
    return bool(re.search(f"(?<!=){re.escape(value)}", visible_text(body, page.content_type)))
