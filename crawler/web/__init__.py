"""One polite, bounded, retried request."""
