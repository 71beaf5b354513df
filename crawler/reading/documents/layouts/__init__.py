"""Learns, by comparing a site's pages, which part is the title and which are no document's own.

A layout only takes away, and only what it recognises on the page at hand. So a part that the
compared pages did not have, such as a first reply, is kept.
"""
