"""Keeps what a site's kinds of link have brought, and decides which are still to be tried."""

import time
from collections import Counter
from collections.abc import Iterable

from crawler.omissions import Effect, Omission
from crawler.reading.link_kinds import RecordAddress, Value, address_of
from crawler.search.fetching.part_evidence import TrialAnswer
from crawler.search.profile import LinkKind, SiteProfile
from crawler.search.searching.page_parameters import is_position_name
from crawler.source import LinkShape, PartLink

# Records on which a kind must bring nothing. A tab may be empty, or a text too short to go on.
TRIALS = {LinkShape.TAB: 8, LinkShape.CALL: 5, LinkShape.FILE: 5}
TRIALS_OF_OTHERS = 3
FIRST_RETRIAL, RETRIAL_GROWTH = 20, 3  # a run tries each again at its 20th, 60th, 180th record
# They bound the trials. Trac, Redmine and MediaWiki each show fewer than 40 kinds.
MOST_KINDS, MOST_KINDS_OF_OTHERS = 160, 60
COMPARED_ADDRESSES, FEWEST_FOR_FIXED, MOST_FIXED = 300, 8, 20
REMEMBERED_LINKS = 2000
SHOWN = 4
UNTRIED = "links of its records"
TOO_MANY = "the site has more kinds of link than are tried"
ADVICE = "If it leads to more of the record, name it with `follow` under [document]"


class RecordNames:
    """Tells what in an address names its record, from the addresses of other records."""

    def __init__(self, profile: SiteProfile) -> None:
        self._profile = profile
        self._seen: set[tuple[Value, ...]] = set()
        self._uses: Counter[Value] = Counter()
        self._shapes: frozenset[str] = frozenset()

    def notice(self, urls: Iterable[str]) -> None:
        fixed = self._profile.parts.fixed
        for url in urls if len(self._seen) < COMPARED_ADDRESSES else ():
            values, _, shape = address_of(url, self._ignored)
            if values not in self._seen:
                self._shapes |= {shape}
                self._seen.add(values)
                self._uses.update(values)
                for value in filter(self._is_common, values):
                    is_sure = self._uses[value] == len(self._seen) >= FEWEST_FOR_FIXED
                    if is_sure and value not in fixed and len(fixed) < MOST_FIXED:
                        fixed.append(value)

    def address(self, url: str, asked: str = "") -> RecordAddress:
        """`asked` is the link that led to it, where that was redirected."""
        self.notice([url])
        values, fixed = address_of(url, self._ignored).values, self._profile.parts.fixed
        varying = [each for each in values if each not in fixed and not self._is_common(each)]
        varying = [each for each in varying if not _is_position(each)] or varying or list(values)
        if len(varying) > 1 and varying[0][0] == 0 and varying[0][1].isalpha():
            del varying[0]  # a folder or a script
        if asked and asked != url:
            given = {value for _, value in address_of(asked, self._ignored).values}
            varying = [each for each in varying if each[1] in given] or varying
        rarest = min((self._uses[each] for each in varying), default=0)
        names = tuple(each[1] for each in varying if self._uses[each] <= max(rarest, 1))
        return RecordAddress(url, tuple(varying), names, self._ignored, self._shapes)

    def _is_common(self, value: Value) -> bool:
        return self._uses[value] > max(1, len(self._seen) / 2)

    @property
    def _ignored(self) -> tuple[str, ...]:
        identity = self._profile.identity
        return tuple(name for name in identity.ignored if name not in identity.guessed)


def _is_position(value: Value) -> bool:
    return isinstance(value[0], str) and value[1] in ("0", "1") and is_position_name(value[0])


class PartKinds:
    def __init__(self, profile: SiteProfile) -> None:
        self._rules, self._omitted = profile.parts, profile.scope.omitted
        self._samples: dict[str, TrialAnswer] = {}  # the latest of each kind
        self._owners: dict[str, str] = {}  # of links that do not name their record
        self._retried: set[str] = set()  # passed kinds that are due for one more trial
        self._records, self._next_retrial = 0, FIRST_RETRIAL
        self._passed: frozenset[str] | None = None
        self._requests = 0

    @property
    def passed(self) -> frozenset[str]:
        """The kinds that the next page need not report."""
        if self._passed is None:
            spent = (name for name, kind in self._rules.kinds.items() if kind.is_passed)
            self._passed = frozenset(spent) - self._retried
        return self._passed

    def note_record(self, requests: int) -> None:
        """Counts a record, and the requests that its pages and files take."""
        self._records, self._requests = self._records + 1, self._requests + requests
        for name in self.passed:  # the pages that come next do not report them
            self._rules.kinds[name].was_left = True
        if self._records <= FIRST_RETRIAL or not self._records % FIRST_RETRIAL:
            self._rules.requests = round(self._requests / self._records, 1)
        if self._records == self._next_retrial:
            self._next_retrial *= RETRIAL_GROWTH
            kinds = self._rules.kinds.items()
            self._retried = {name for name, kind in kinds if kind.is_passed and kind.is_own}
            self._passed = None

    def of(self, link: PartLink) -> LinkKind | None:
        return self._rules.kinds.get(link.kind)

    def admit(self, link: PartLink) -> LinkKind | None:
        """Returns the link's kind, unless it is new and one too many."""
        kinds = self._rules.kinds
        if link.kind not in kinds:
            is_likely = link.is_own or link.shape is LinkShape.FILE
            most = MOST_KINDS if is_likely else MOST_KINDS_OF_OTHERS
            if len(kinds) >= most and link.shape is not LinkShape.PAGE:
                self._rules.has_too_many |= is_likely
                self._report_untried()
                return None
            # Other labels may be a record's own words, which `forget` must not leave behind.
            is_fixed = link.shape is LinkShape.TAB or link.hindrance or link.request
            label = link.label[:40] if is_fixed and link.is_own else ""
            trials = TRIALS.get(link.shape, TRIALS_OF_OTHERS)
            kinds[link.kind] = LinkKind(link.shape, link.is_own, trials, label)
        return kinds[link.kind]

    def is_due(self, link: PartLink) -> bool:
        """Returns whether to try the link. If not, its record goes without."""
        if link.kind in self.passed:
            self._rules.kinds[link.kind].was_left = True
        return link.kind not in self.passed

    def is_shared(self, link: PartLink, record: str) -> bool:
        """Returns whether another record has had the same link."""
        if len(self._owners) >= REMEMBERED_LINKS:
            return self._owners.get(link.url, record) != record
        return self._owners.setdefault(link.url, record) != record

    def exchange(self, link: PartLink, sample: TrialAnswer) -> TrialAnswer | None:
        """Keeps the sample, and returns an earlier one of another record."""
        earlier = self._samples.get(link.kind)
        if earlier and earlier.record == sample.record:
            return None
        self._samples[link.kind] = sample
        return earlier

    def note_in_vain(self, link: PartLink, hindrance: str | None = None) -> None:
        kind = self._rules.kinds[link.kind]
        kind.trials_left, kind.hindrance = max(0, kind.trials_left - 1), hindrance
        self._retried.discard(link.kind)
        self._report_untried()
        self._passed = None

    def follow(self, link: PartLink, gives_files: bool, was_known: bool = False) -> None:
        """From now on, for every record. `was_known`: any version would have followed it."""
        rules = self._rules
        kind = rules.kinds[link.kind]
        if kind.gives is None:
            if kind.was_left or (rules.came_after_documents and not was_known):
                rules.found_late_at = time.time()
            kind.gives, kind.hindrance, self._passed = (
                "files" if gives_files else "text",
                None,
                None,
            )
            self._samples.pop(link.kind, None)
            self._report_untried()

    def _report_untried(self) -> None:
        kinds = self._rules.kinds.items()
        untried = [(name, kind) for name, kind in kinds if kind.hindrance and kind.is_own]
        untried.sort(key=lambda pair: pair[1].shape is LinkShape.OTHER)
        said = [f"{kind.named(name)}, since {kind.hindrance}" for name, kind in untried[:SHOWN]]
        said += [TOO_MANY] * self._rules.has_too_many
        self._omitted.pop(UNTRIED, None)
        if said:
            example = f"{UNTRIED} were not tried: {'; '.join(said)}"
            count = max(1, len(untried))
            self._omitted[UNTRIED] = Omission(
                "untried link", count, example, ADVICE, Effect.UNTRIED
            )
