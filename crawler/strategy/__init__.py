"""Choosing queries, estimating coverage and stopping, with no network, database or clock."""
