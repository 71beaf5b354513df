"""The request for the next page of a list, from a page's links and buttons."""

from crawler.reading.pagers.choosing import next_page

__all__ = ["next_page"]
