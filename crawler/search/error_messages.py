"""What to tell the user about a response that holds no results."""

import re

from crawler.messages import Response
from crawler.reading.data import format_of
from crawler.reading.listing import BLOCK_PAGES, Listing, Verdict
from crawler.search.account import Account

API_BY_HAND = (
    "Or give the API behind it: open your browser's developer tools at Network, search for a "
    "word, and copy the URL of the request that returns the results. Put {query} in place of "
    "your word. A POST goes in a source file, as `body` under [request]"
)
RESULTS_BY_HAND = (
    "Give the page that has one, or search there in a browser and give the URL of the results, "
    "with {query} in place of your word"
)
_SCRIPT = re.compile(rb"<script(?![^<>]{0,200}type=\S{0,30}json)", re.IGNORECASE)  # not mere data


def has_scripts(response: Response) -> bool:
    return format_of(response) == "html" and bool(_SCRIPT.search(response.body))


def block_message(obstacle: Verdict, response: Response, account: Account) -> str:
    if obstacle is Verdict.SIGN_IN:
        status = f" (status {response.status})" if response.status >= 400 else ""
        return f"{response.url[:200]} asks us to sign in{status}. {account.advice}"
    if obstacle is Verdict.TERMS:
        return (
            f"{response.url[:200]} asks us to accept its terms, which only you may do. If they "
            "allow a harvest, accept them in a browser, export its cookies to a file, and name "
            "that as cookie_file under [sign_in] in a source file"
        )
    return (
        f"{response.url[:200]} shows a challenge for people, which this crawler never answers. "
        "Try later at a lower --rate, or ask the site's owner for access"
    )


def explain_answer(listing: Listing, response: Response, account: Account) -> str:
    if listing.verdict in BLOCK_PAGES:
        return block_message(listing.verdict, response, account)
    url = response.url[:200]
    if listing.verdict is Verdict.SCRIPTED:
        return f"{url} builds its results with JavaScript"
    said = f": {listing.message[:200]}" if listing.message and "\n" not in listing.message else ""
    if response.status >= 300:
        return f"{url} answers with status {response.status}{said}"
    return f'{url} shows neither hits nor "nothing found", so its layout may have changed{said}'
