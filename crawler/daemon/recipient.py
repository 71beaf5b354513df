"""Where alerts go: a webhook, or any service that Apprise knows. Its URL is never shown."""

import shlex
from collections.abc import Mapping
from typing import Any

import ada_url
import httpx

from crawler.errors import SettingsError
from crawler.store.history import AnyRow
from crawler.wording import one_line, sentence

TIMEOUT_SECONDS = 5  # for each step of a request; a daemon that is stopping waits for one alert
CAUSE_CHARACTERS = 1000  # Discord takes 2,000 in a message
HEADLINES = {
    "blocked": "is blocked",
    "stalled": "has stalled",
    "recovered": "has recovered",
    "finished": "has finished",
}
# A cause can quote the site, which must not be able to mention people or make links in a chat.
INERT = str.maketrans({"<": "‹", ">": "›", "[": "(", "]": ")", "@": "@\u200b"})


class Recipient:
    def __init__(self, url: str) -> None:
        import apprise  # slow to import, and most daemons do without it

        self._url, self._service = url.strip(), apprise.Apprise()
        # Apprise knows the https URLs of Slack, Discord and others too, and speaks their formats.
        if not self._service.add([self._url]) and not _is_web_url(self._url):
            raise SettingsError(
                "--notify is neither an http(s) URL nor one that Apprise knows. Give a webhook's "
                "address, or one such as mailtos://USER:PASSWORD@example.org"
            )

    def send(self, message: Mapping[str, Any]) -> str | None:
        """Returns why it failed, if it did. A library's own words might hold the URL."""
        if self._service:
            is_sent = self._service.notify(message["text"], body_format="text")
            return None if is_sent else "the service did not take it"
        try:
            with httpx.stream("POST", self._url, json=message, timeout=TIMEOUT_SECONDS) as answer:
                return None if answer.is_success else f"the webhook answered {answer.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            return f"the webhook cannot be reached ({type(error).__name__})"


def message_of(alert: AnyRow) -> dict[str, Any]:
    name, event = alert.name, alert.event
    cause = one_line(alert.stop_detail or "it is storing documents again")[:CAUSE_CHARACTERS]
    advice, words = "For details", ["status", name]
    if event == "blocked":
        advice, words = "Once the cause is gone", ["resume", name]
    command = shlex.join(["crawler", *words])
    headline = HEADLINES[event]
    if event == "recovered" and alert.stop_reason:
        headline += " and finished"
    said = f"{name} {headline}, with {alert.documents:,} documents: {sentence(cause)}"
    return {
        "text": f"{said.translate(INERT)} {advice}: {command}",
        "event": event,
        "source": name,
        "cause": cause,
        "command": command,
        "stop_reason": alert.stop_reason,
        "documents": alert.documents,
        "time": f"{alert.made_at:%Y-%m-%dT%H:%M:%SZ}",
    }


def _is_web_url(url: str) -> bool:
    return url.lower().startswith(("http://", "https://")) and ada_url.check_url(url)
