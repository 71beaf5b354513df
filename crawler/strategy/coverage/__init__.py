"""Estimates how many documents are unseen, and decides when to stop."""
