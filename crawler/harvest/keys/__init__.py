"""Tests that each key names one document, and each document has one key."""
