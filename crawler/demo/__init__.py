"""A small search site with known content, to try the crawler on."""
