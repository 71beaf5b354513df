"""Writing a file so that it is either whole or not there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawler.errors import CrawlerError


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `path` only if all goes well."""
    if path.exists() and not path.is_file():  # a pipe or a device
        yield path
        return
    final = path.resolve()
    draft = final.with_name(f".{final.name}.{os.getpid()}.part")
    try:
        draft.touch()
        if final.exists():
            shutil.copymode(final, draft)  # a private file stays private
        yield draft
        draft.replace(final)
    except OSError as error:
        raise CrawlerError(
            f"Cannot write {path}: {error.strerror}. Check its folder and the free space"
        ) from None
    finally:
        draft.unlink(missing_ok=True)
