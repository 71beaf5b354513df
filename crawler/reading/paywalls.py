"""Recognises the line in which a paywall offers the rest of a text."""

from crawler.phrases.access import REST_OF_THE_TEXT, WAY_PAST_A_PAYWALL


def offers_the_rest(line: str) -> bool:
    return bool(WAY_PAST_A_PAYWALL.search(line) and REST_OF_THE_TEXT.search(line))
