"""Fetches the documents that hits link to, and reads them."""
