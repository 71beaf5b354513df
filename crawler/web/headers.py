"""Headers that would break an exchange: those copied from a browser, and malformed ones."""

from collections.abc import Iterable, Iterator, Mapping

from h11 import _readers

# They describe one connection, one body or one cached copy, none of which is ours.
NOT_COPIED = frozenset(
    {"accept-encoding", "content-encoding", "content-length", "transfer-encoding", "te", "expect"}
    | {"connection", "keep-alive", "proxy-connection", "upgrade"}
    | {"if-none-match", "if-modified-since", "if-range", "range"}
)


def users_headers(written: Mapping[str, str], agent: str) -> dict[str, str]:
    """Those that we send. A User-Agent of the user's still says what the crawler is."""
    headers = {name.lower(): v for name, v in written.items() if name.lower() not in NOT_COPIED}
    if "user-agent" in headers:
        headers["user-agent"] = f"{headers['user-agent']} {agent}".strip()
    return headers


def read_headers_as_browsers_do() -> None:
    """h11 refuses a whole response for one malformed line, and has no public way to be lenient."""
    _readers._decode_header_lines = _well_formed


def _well_formed(lines: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    for line in _readers._obsolete_line_fold(lines):
        name, colon, value = bytes(line).partition(b":")
        if found := _readers.header_field_re.fullmatch(name.rstrip() + colon + value):
            yield found["field_name"], found["field_value"]
