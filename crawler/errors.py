"""The one tree of errors. A message names the cause and the next step."""

from crawler.messages import Response


class CrawlerError(Exception):
    """Ends a command with its message and no traceback."""

    exit_code = 1
    postscript = ""  # lines that follow the message, such as those of a source file

    def __str__(self) -> str:
        return "\n".join(filter(None, [super().__str__(), self.postscript]))


class SettingsError(CrawlerError):
    """The user's flags, variables or files are wrong."""

    exit_code = 2


class MayNeedBrowser(CrawlerError):
    """Plain HTTP found no search or no hits, on a page whose scripts may bring them."""


class Trouble(CrawlerError):
    """A request brought neither results nor a recognised "nothing found"."""

    def __init__(self, message: str, response: Response | None = None) -> None:
        super().__init__(message)
        self.response = response


class Unavailable(Trouble):
    """No usable answer came, retries included: it may come later."""


class Refused(Trouble):
    """We would not send or read it: an address, a scheme, or a page past one of our limits."""


class Blocked(Trouble):
    """The whole source is closed to us until the site or the user changes something."""

    exit_code = 4


class PasswordRefused(Blocked):
    """It is not sent again until the user asks, since a few more tries may lock the account."""


class Disallowed(Blocked):
    """robots.txt forbids this URL."""


class CursorExpired(Trouble):
    """The site no longer knows this place in a query's results."""
