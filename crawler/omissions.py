"""What a site offered and a harvest passed over. `ending.py` weighs it."""

from dataclasses import dataclass
from enum import StrEnum

# The advice for what discovery failed to read. The run after such a stall learns the site afresh.
RUN_AGAIN = "Run the harvest again once the site answers"


class Effect(StrEnum):
    """What was tried and added nothing, or what a total bounds, is harmless and not reported."""

    UNTRIED = "untried"  # nothing suggests content behind it, so it is only named
    GAP = "gap"  # it counts against the coverage, or makes that unknown


@dataclass(frozen=True)
class Omission:
    """Its fields are the keys of stored JSON, and all but the last are those that users read."""

    kind: str  # a few fixed words, which docs/ending.md lists
    count: int  # of such queries, controls, documents or files
    example: str  # what was seen, as a clause that stands alone
    advice: str  # the setting or the step that helps, as a sentence
    effect: Effect = Effect.GAP
    # For a gap: the documents that it keeps from being held whole, beyond those that the strategy
    # counts as unseen. None where nothing bounds them.
    documents: int | None = None

    @property
    def is_unbounded(self) -> bool:
        return self.effect is Effect.GAP and self.documents is None
