"""Files that are either whole or not there, and folders that no kill leaves for good."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from crawler.errors import CrawlerError

SCRATCH_PREFIX = ".crawler-scratch-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yields a new private folder, and first removes those that killed processes left in `parent`.

    It is for what needs a name. Anything else belongs in a `TemporaryFile`, which has none.
    """
    for abandoned in parent.glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError), _locked(abandoned, fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(abandoned)
    while True:  # another process may remove it in the instant before it is locked
        folder = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=parent))
        with ExitStack() as stack:
            with suppress(FileNotFoundError):
                stack.enter_context(_locked(folder, fcntl.LOCK_SH))
            if folder.exists():
                stack.callback(shutil.rmtree, folder, ignore_errors=True)
                yield folder
                return


@contextmanager
def _locked(folder: Path, kind: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, kind)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `path` only if all goes well."""
    if path.exists() and not path.is_file():  # a pipe or a device
        yield path
        return
    final = path.resolve()
    try:
        with scratch_folder(final.parent) as folder:
            draft = folder / "draft"
            draft.touch()
            if final.exists():
                shutil.copymode(final, draft)  # a private file stays private
            yield draft
            draft.replace(final)
    except OSError as error:
        raise CrawlerError(
            f"Cannot write {path}: {error.strerror}. Check its folder and the free space"
        ) from None
