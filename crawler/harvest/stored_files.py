"""Decides which of a document's stored files stay, when its page no longer gives them.

A failure is no news about a file. So it stays, with the failure as its `error`, until a file that
is no worse takes its place.
"""

from collections.abc import Sequence
from dataclasses import replace

from crawler.source import Attachment, FileState

UNLINKED = "its document no longer links it"


def is_worse(found: Attachment, stored: Attachment) -> bool:
    return found.state is FileState.FAILED or bool(stored.text and not found.text)


def better_of(found: Attachment, stored: Attachment | None) -> Attachment:
    """Returns the file that was just found, or the stored one with the reason why it stays."""
    if stored is None or stored.state is FileState.FAILED or not is_worse(found, stored):
        return found
    return replace(stored, error=found.error or f"{found.url[:200]} now gives no text")


def successors(
    new: dict[int, Attachment], unlinked: dict[int, Attachment]
) -> list[tuple[int, int]]:
    """Pairs the places of new links with those of unlinked files, by name and then in order.

    An address that is signed anew is the commonest reason for both.
    """
    free = {at: file for at, file in new.items() if file.sha256 or file.state is FileState.FAILED}
    pairs: dict[int, int] = {}
    for by_name in (True, False):
        for place, old in unlinked.items():
            fitting = [at for at, file in free.items() if not by_name or file.name == old.name]
            if fitting and place not in pairs:
                pairs[place] = fitting[0]
                del free[fitting[0]]
    return [(at, place) for place, at in pairs.items()]


def with_kept(files: Sequence[Attachment], kept: dict[int, Attachment]) -> list[Attachment]:
    """Returns the files, with each kept one back at its old place."""
    joined = list(files)
    for place in sorted(kept):
        joined.insert(place, kept[place])
    return joined
