"""The strategies for a source that lists its documents: with a search to check that, or without."""
