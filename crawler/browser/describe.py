"""What the browser found, for the user: in plain words, and as the settings of a source file."""

from collections.abc import Mapping
from http.cookiejar import CookieJar
from typing import Any

from crawler.browser.api_client import ApiClient
from crawler.browser.profile import Api, AppProfile
from crawler.secrets import Secrets, url_encoded
from crawler.settings.site import SiteSettings
from crawler.web.addresses import locate

_SENT_ANYWAY = {("accept", "*/*"), ("upgrade-insecure-requests", "1")}
_WAYS_TO_PAGE = {"cursor_parameter", "page_parameter", "offset_parameter", "next"}


def api_settings(given: Mapping[str, Any], api: Api) -> dict[str, Any]:
    """The user's settings, with the API in place of the page. Their own pins stand."""
    search, parameters = api.search, given.get("request", {}).get("parameters")
    request = {
        "method": search.method,
        "body": search.body,
        "headers": {n: v for n, v in search.headers.items() if (n, v) not in _SENT_ANYWAY},
    }
    pinned = {name: pins | given.get(name, {}) for name, pins in api.pins.items()}
    if _WAYS_TO_PAGE & given.get("paging", {}).keys():
        pinned.pop("paging", None)
    request |= {"parameters": parameters} if parameters else {}
    return {**given, "url": search.url, "request": request, **pinned}


def printed_settings(
    given: Mapping[str, Any], settings: SiteSettings, client: ApiClient, cookies: CookieJar
) -> dict[str, Any] | None:
    """Those that need no browser. None where a source file cannot say them."""
    api = client.api
    plain = api_settings(given, api)
    if api.document:
        if api.document.url is None:
            return None
        plain["document"] = plain.get("document", {}) | {"url": api.document.url}
    if locate(api.search.url)[1] == locate(settings.url)[1]:
        plain["request"]["headers"] |= settings.request.headers
    elif _has_account(settings):  # the file would send the credentials to the API's host
        return None
    host = locate(api.search.url)[1].name
    own = [f"{c.name}={c.value}" for c in cookies if f".{host}".endswith(f".{c.domain.strip('.')}")]
    if own and api.tokens and not _has_account(settings):  # a token often belongs to a session
        plain["request"]["headers"]["cookie"] = "; ".join(own)
    # A token that every visitor gets is no secret. One that an account got is left as a variable.
    if _has_account(settings):
        return plain
    return dict(_revealed(_revealed(plain, Secrets(client.values)), client.credentials.issued))


def findings(found: dict[str, Any], app: AppProfile, settings: SiteSettings) -> dict[str, Any]:
    if app.api is None:
        assert app.layout is not None
        return found | {
            "search": f"in a browser's tab, at {settings.url}",
            "found by": "a browser, which saw no call that could be sent without it",
            "query field": None,
            "format": "html",
            "hits": app.layout.hits,
            "key": app.layout.id or ("the link" if app.layout.link else "a digest of the text"),
            "paging": "by asking the page for more",
        }
    doubts = list(found["doubts"])
    if app.api.tokens:
        doubts.append(
            "The API takes a token from the page. If that expires, a source file for the API stops "
            f"working. A harvest of {settings.url} gets new tokens by itself."
        )
    if app.api.document and not app.api.document.url:
        doubts.append(
            "A source file cannot say how the page gets a document, so it names the page."
        )
    return found | {
        "found by": f"a browser, on {settings.url}",
        "doubts": doubts,
    }


def _has_account(settings: SiteSettings) -> bool:
    return bool(settings.request.headers or settings.sign_in.model_dump(exclude_defaults=True))


def _revealed(value: Any, secrets: Secrets) -> Any:
    if isinstance(value, dict):
        return {key: _revealed(item, secrets) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    return secrets.reveal(value, url_encoded if value.startswith("http") else str)
