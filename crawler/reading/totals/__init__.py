"""What a page of results says about how many there are."""

from crawler.reading.totals.counts import find_total, parse_total, says_nothing_found

__all__ = ["find_total", "parse_total", "says_nothing_found"]
