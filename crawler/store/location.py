"""What the user gave as --db. A slip in a URL may move its password anywhere, so none is shown."""

import os
import re
from pathlib import Path

import sqlalchemy as sa

from crawler.errors import SettingsError

ADVICE = "Give --db the path of a SQLite file, or postgresql://USER:PASSWORD@HOST/DATABASE"
NOT_VALID = f"The database URL is not valid. {ADVICE}"
# What is left of a URL or of libpq's `key=value` form, when it has no "://".
NOT_A_PATH = re.compile(r"(?is):.*@|\b(?:password|pwd)\s*=|^\W*postgres(?:ql)?(?:\+\w+)?(?::|//)")
STRAY_OPTION = re.compile(r"@[^?]*\?[^=]*@")
MAY_HOLD_AT = ("user", "dbname", "host", "passfile", "sslcert", "sslkey", "sslrootcert")


def parse_location(location: str) -> sa.URL:
    if "://" in location:
        try:
            url = sa.make_url(location)
        except (sa.exc.ArgumentError, ValueError):
            raise SettingsError(NOT_VALID) from None
        if url.get_backend_name() in ("postgres", "postgresql"):
            _check_password_is_in_place(location, url)
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() != "sqlite":
            raise SettingsError(f"{url.get_backend_name()} is not supported. {ADVICE}")
        location = url.database or ""
    if location in ("", ":memory:"):
        raise SettingsError(f"The database must be kept somewhere. {ADVICE}")
    path = os.path.realpath(Path(location).expanduser())
    if NOT_A_PATH.search(location) and not os.access(path, os.F_OK):
        raise SettingsError(NOT_VALID)
    return sa.URL.create("sqlite", database=path)


def _check_password_is_in_place(location: str, url: sa.URL) -> None:
    # An @ ends the password. One that comes later shows that the true end was there.
    options = {key: str(value) for key, value in url.query.items() if "password" not in key}
    later = [url.host, url.database, *(v for key, v in options.items() if key not in MAY_HOLD_AT)]
    if "@" in "".join(filter(None, later)) or STRAY_OPTION.search(location):
        raise SettingsError(f"{NOT_VALID}, and write each @ in the password as %40")
    shown = [url.username, url.host, url.database, *options.values()]
    if any(re.search(r"(?i)(?:password|pwd)\s*[=:]", part or "") for part in shown):
        raise SettingsError(NOT_VALID)
    if re.search(r"[:;,\s]", url.username or "") and url.password is None:
        raise SettingsError(f"{NOT_VALID}, with a colon before the password")
