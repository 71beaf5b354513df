"""Reading a text file that a user wrote."""

from pathlib import Path

from w3lib.encoding import read_bom

from crawler.errors import SettingsError


def read_text(path: Path, most_bytes: int) -> str:
    """UTF-8, or what a byte-order mark names, with every line ending in a line feed."""
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}. Check the path") from None
    if len(data) > most_bytes:
        raise SettingsError(f"{path} is over the limit of {most_bytes >> 20} MB. Check the path")
    try:
        text = data.decode(read_bom(data)[0] or "utf-8")
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
