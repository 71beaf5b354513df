"""A fetched document's title, main text and named fields."""

from crawler.reading.documents.formats import read_document
from crawler.reading.documents.values import DocumentSelectors, DocumentText

__all__ = ["DocumentSelectors", "DocumentText", "read_document"]
