"""Reaches past a return limit with operators, ranges and choices, and proves what it can.

The numbers in this folder were tuned together on the corpora of `benchmarks.operators`, which shows
the effect of changing one. No measurement of any single number is on record, so comments give the
reason for each.
"""
