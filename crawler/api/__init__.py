"""The Python interface, which `crawler` gives out under its own name."""

from crawler.api.crawler import Crawler as Crawler
from crawler.api.results import ChangedDocument as ChangedDocument
from crawler.api.results import Exported as Exported
from crawler.api.results import FieldSummary as FieldSummary
from crawler.api.results import SourceStatus as SourceStatus
from crawler.api.results import StoredDocument as StoredDocument
from crawler.errors import CrawlerError as CrawlerError
from crawler.errors import SettingsError as SettingsError
from crawler.store.database import DatabaseError as DatabaseError
from crawler.store.full_text import Match as Match
