"""The default selector, which learns what a page is likely to yield on the source at hand.

The numbers in this folder move the cost of a harvest, and `benchmarks.selectors` shows the effect
of changing one. Comments give the reason for each. The priors are only where learning starts.

On `de` and `foldoc` or `ng20-bm25`, other values of EXPLORATION, MEMORY, CREDIT, NEW_TERM_PREMIUM
and RANKING_LASTS gained no more than seeds differ. Nor did counting hard documents for more.
"""
