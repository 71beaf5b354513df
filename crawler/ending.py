"""The one place that turns evidence into a coverage and an ending. docs/ending.md has its rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from crawler import wording
from crawler.omissions import Effect, Omission
from crawler.strategy.interfaces import Estimate, NewDocuments, NoRequest, Unseen

UNPROVEN = 0.999  # the most that does not round to 100.0%


class StopReason(StrEnum):
    DIMINISHED = "diminished"
    COMPLETE = "complete"
    BUDGET = "budget"
    STALLED = "stalled"
    BLOCKED = "blocked"  # a `Trouble` ended the run, so there was nothing to weigh


@dataclass(frozen=True)
class Stop:
    reason: StopReason
    detail: str  # for the user, in plain words


@dataclass(frozen=True)
class Limit:
    """Why a request that the strategy wanted was not sent."""

    cause: str
    ends_refresh: bool = False  # it is a refresh's own budget, and no limit on the whole harvest
    follows_stall: bool = False  # the round before that refresh had stalled


@dataclass(frozen=True)
class Evidence:
    estimate: Estimate  # the strategy's, for which a document is found as soon as it is hit
    whole: int  # the documents that are held, less those that a gap counts
    pending: int = 0  # hit, and still to fetch
    omissions: Sequence[Omission] = ()  # the harvest's and the source's
    round_finds: int | None = None  # in a refresh: the documents that it was the first to hit


@dataclass(frozen=True)
class Conclusion:
    estimate: Estimate  # of the documents that are held whole
    omissions: tuple[Omission, ...]
    stop: Stop | None = None  # None while the harvest goes on
    new: NewDocuments | None = None  # None but in a refresh


def conclude(evidence: Evidence, target: float, why: NoRequest | Limit | None = None) -> Conclusion:
    """Returns the coverage and, once there is a reason `why` nothing more is sent, the ending."""
    omissions = (*evidence.omissions, *evidence.estimate.omissions)
    omissions += why.omissions if isinstance(why, NoRequest) else ()
    gaps = [each for each in omissions if each.effect is Effect.GAP]
    estimate, new = _less_gaps(evidence, gaps), _new_documents(evidence, target)
    if why is None:
        return Conclusion(estimate, omissions, new=new)
    if isinstance(why, Limit):
        is_short = why.follows_stall and not estimate.reaches(target)
        is_hopeless = (share_held(evidence) or 0) < target  # however many sessions it had
        stalls = why.ends_refresh and (is_short or is_hopeless)
        reason = StopReason.STALLED if stalls else StopReason.BUDGET
    elif estimate.unseen and estimate.unseen.is_none and not gaps:
        reason = StopReason.COMPLETE
    else:
        lacks_new = (
            evidence.estimate.new and new and new.share is not None and not new.reaches(target)
        )
        is_done = estimate.reaches(target) and not lacks_new
        reason = StopReason.DIMINISHED if is_done else StopReason.STALLED
    stop = Stop(reason, _sentence(why.cause, estimate, new, gaps))
    return Conclusion(estimate, omissions, stop, new)


def share_held(evidence: Evidence) -> float | None:
    """Returns the most coverage that the harvest's gaps leave. None where one is unbounded."""
    if any(each.is_unbounded for each in evidence.omissions):
        return None
    good = evidence.whole + evidence.pending
    lacking = _lacking(evidence.omissions)
    return good / (good + lacking) if lacking else 1.0


def _new_documents(evidence: Evidence, target: float) -> NewDocuments | None:
    """Returns the strategy's own figure, or else what follows from all that is unseen."""
    new, unseen, finds = evidence.estimate.new, evidence.estimate.unseen, evidence.round_finds
    if finds is None:
        return None
    if new is None and unseen and (unseen.is_proof or unseen.share_beside(finds) >= target):
        new = NewDocuments(finds, unseen.share_beside(finds), unseen.method)
    if new is None or new.share is None or share_held(evidence) is None:
        return NewDocuments(new.found if new else finds)
    return new if unseen and unseen.is_none else replace(new, share=min(new.share, UNPROVEN))


def _less_gaps(evidence: Evidence, gaps: Sequence[Omission]) -> Estimate:
    estimate, unseen = evidence.estimate, evidence.estimate.unseen
    if unbounded := [each.example for each in gaps if each.is_unbounded]:
        return Estimate(missing=f"an unknown number of documents: {'; and '.join(unbounded)}")
    if unseen is None:
        return Estimate(missing=estimate.missing)
    lacking = evidence.pending + _lacking(gaps)
    found = evidence.whole + lacking
    # Some that were seen are dead links or doubles, and as many of the unseen will be.
    real = found / estimate.seen if estimate.seen else 1
    fewest, likely, most = (real * each + lacking for each in unseen.numbers)
    if not unseen.is_none:  # only a proof lets the figure read as the whole
        likely = max(likely, min(most or found, evidence.whole * (1 / UNPROVEN - 1)))
    left = Unseen(fewest, likely, max(likely, most), unseen.method, unseen.is_proof)
    return replace(estimate, seen=evidence.whole, unseen=left, omissions=())


def _lacking(omissions: Sequence[Omission]) -> int:
    return sum(each.documents or 0 for each in omissions if each.effect is Effect.GAP)


def _sentence(
    cause: str, estimate: Estimate, new: NewDocuments | None, gaps: Sequence[Omission]
) -> str:
    said = cause
    if new:
        said += f"; it found {wording.new_documents(new.found, new.share)}"
        said += f", by {new.method}" * (new.share is not None and new.method != estimate.method)
    if estimate.coverage is not None:
        figure = wording.share_and_range(estimate.coverage, estimate.low, estimate.high)
        said += f"; the coverage is {figure}, by {estimate.method}"
    if gaps:
        advice = dict.fromkeys(wording.sentence(each.advice) for each in gaps)
        said += f"; but {'; and '.join(each.example for each in gaps)}. {' '.join(advice)}"
    return said
