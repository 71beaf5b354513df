"""Harvest the documents behind a search box into SQL.

The names in `__all__` are the Python interface. Every other name in the package may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crawler.api import (
        ChangedDocument,
        Crawler,
        CrawlerError,
        DatabaseError,
        Exported,
        FieldSummary,
        Match,
        SettingsError,
        SourceStatus,
        StoredDocument,
    )

__all__ = [
    "ChangedDocument",
    "Crawler",
    "CrawlerError",
    "DatabaseError",
    "Exported",
    "FieldSummary",
    "Match",
    "SettingsError",
    "SourceStatus",
    "StoredDocument",
]

if not TYPE_CHECKING:  # a type checker would otherwise accept any name

    def __getattr__(name):
        """Loads them on first use, since `crawler --help` and each parser process import this."""
        if name not in __all__:
            raise AttributeError(f"module 'crawler' has no attribute {name!r}")
        return getattr(import_module("crawler.api"), name)

    def __dir__():
        return __all__
