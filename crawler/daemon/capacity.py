"""How many sources one worker can run at once."""

import resource
from contextlib import suppress

WANTED_FILES = 1 << 16
RESERVED_FILES = 128  # for the database, the parsers and the monitor
# Its lock, and a connection for a search and eight fetches to each of two hosts.
FILES_PER_SOURCE = 20


def make_room_for_sources() -> int:
    """Raises the limit on open files as far as is allowed, and says how many sources fit."""
    soft, hard = (
        WANTED_FILES if limit == resource.RLIM_INFINITY else limit
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    with suppress(ValueError, OSError):  # macOS allows less than its hard limit says
        wanted = max(soft, min(hard, WANTED_FILES))
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        soft = wanted
    return max(1, (soft - RESERVED_FILES) // FILES_PER_SOURCE)
