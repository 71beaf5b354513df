"""Tells a secret that is written out from an ordinary setting, by its name and its look."""

import re

# Format 1 databases hold URLs in which only these names were taken for secrets.
FIRST_NAMES = re.compile(
    r"[\w.-]*(?:api|access|auth|secret|private|subscription|ws|user|app)[_-]?key"
    r"|[\w.-]*(?:token|secret|password|passwd)|key|auth|authorization|cookie|signature",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SURE = re.compile(
    r"\b(pw|\w*pwd|psw|pswd|pass ?(word|wort|phrase|code)|kennwort|credentials?|jwt|bearer"
    r"|authorization|authentication)$|^x (\w+ )*auth$"
)
# These also name filters and sort orders (`session=2019`, `sort_key=date`), so the value decides.
_POSSIBLE = re.compile(
    r"key\b|token|secret|passw|sess|login|[cx]srf"
    r"|\b(o?auth[nz]?|pass|pin|sig|signature|hmac|otp|sid|tok|creds?|access|ticket|api|ak)\b"
    r"|\b(app|application|api|auth|access|client|consumer|dev|developer) ?(id|code)\b"
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_ORDINARY = re.compile(r"[\d:T./+-]{,10}|[a-z_. -]*|([A-Z][a-z]+[ _-]?)+|[A-Z_ -]*|.{,7}")


def is_secret(name: str, value: str) -> bool:
    words = " ".join(_WORD.findall(name)).lower()
    if _SURE.search(words):
        return True
    return bool(_POSSIBLE.search(words)) and (
        looks_random(value) or not (" " in value or _ORDINARY.fullmatch(value))
    )


def looks_random(value: str) -> bool:
    """Whether it holds a stretch that no word, date or version number would."""
    return bool(_UUID.search(value)) or any(
        not run.isdecimal() and (len(run) >= 24 or len(re.findall(r"\d+", run)) > 1)
        for run in _RUN.findall(value)
    )
