"""Finds the links, buttons and calls of a page that may lead to more of its record.

Only trying one shows whether it does. This says what each looks like, and whether trying is safe.
"""
