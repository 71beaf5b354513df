"""One source's loop."""
