"""Bytes to forms, hits, totals, next links, text and terms, with no network or database."""
