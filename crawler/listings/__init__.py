"""The source that reads a site's own list of its documents, alone or beside its search."""
