"""Estimates how many documents are unseen, and decides when to stop.

The numbers in this folder were tuned together on the corpora of `benchmarks.calibration`, which
shows the effect of changing one. For refresh.py, `benchmarks.freshness` does. Where a comment gives
only a reason, no measurement of that number alone is on record.
"""
