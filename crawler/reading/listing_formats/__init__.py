"""Reads the files in which a site lists its documents: sitemaps, OAI-PMH, feeds and indexes."""
