"""The default selector, which learns what a page is likely to yield on the source at hand.

The numbers in this folder move the cost of a harvest, and `benchmarks.selectors` shows the effect
of changing one. No measurement of any single number is on record, so comments give the reason for
each. The priors are only where learning starts.
"""
