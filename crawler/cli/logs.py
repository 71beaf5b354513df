"""Log lines on stderr, as plain text or as JSON."""

import logging
import sys
from datetime import UTC, datetime

from crawler.text_formats import as_json, plain
from crawler.wording import one_line


class Lines(logging.Handler):
    def __init__(self, json: bool) -> None:
        super().__init__()
        self._json = json

    def emit(self, record: logging.LogRecord) -> None:
        time, message = plain(datetime.fromtimestamp(record.created, UTC)), record.getMessage()
        if self._json:
            entry = {"time": time, "level": record.levelname.lower(), "message": message}
            line = as_json(entry | getattr(record, "facts", {}))
        else:
            level = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
            line = f"{time} {level}{one_line(message)}"
        try:
            # Looked up each time, since the live display stands in for it.
            print(line, file=sys.stderr, flush=True)
        except OSError:  # a closed pipe or a full disk is no reason to end a harvest
            return


def start_logging(json: bool = False) -> None:
    logger = logging.getLogger("crawler")
    logger.handlers = [Lines(json)]
    logger.setLevel(logging.INFO)
