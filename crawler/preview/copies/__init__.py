"""Makes inert copies of responses, with what was stored of them marked. It runs in the sandbox.

Nothing here decides what a page says. The marks come from comparing the page with its stored row.
"""
