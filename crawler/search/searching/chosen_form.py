"""Gets a form as it comes back once something has been chosen in its selects."""

from collections.abc import Mapping

from crawler.messages import Response
from crawler.reading.forms.demands import request_on_choosing
from crawler.sandbox.pool import sandboxed
from crawler.search.account import with_referer
from crawler.web.client import WebClient


async def form_after(
    web: WebClient, page: Response, chosen: Mapping[str, str], by_button: bool = False
) -> Response:
    """Chooses one after another, since each answer holds the state for the next."""
    pairs = list(chosen.items())
    for count in range(1, len(pairs) + 1):
        if request := await sandboxed(request_on_choosing, page, dict(pairs[:count]), by_button):
            page = await web.send(with_referer(request, page.url))
    return page
