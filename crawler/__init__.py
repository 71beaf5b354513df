"""Harvest the documents behind a search box into SQL."""
