"""The default selector, which learns what a page is likely to yield on the source at hand."""
