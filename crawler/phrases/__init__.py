"""What a site may say: one entry for each meaning, with a line for each language.

`notation.py` says how an entry is written. Where and when its words count is for the caller to
judge. Names of classes and tags that only one reader needs are in that reader.
"""
