"""A later round's search for the documents that a source has published since."""
