"""Limits the time and the memory that parsing a response may take."""
