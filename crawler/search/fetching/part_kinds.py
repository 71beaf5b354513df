"""Keeps what a site's kinds of link have brought, and decides which are still to be tried."""

import re
import time
from dataclasses import replace

from crawler.omissions import Effect, Omission
from crawler.reading.file_types import file_name
from crawler.search.fetching.part_evidence import TrialAnswer
from crawler.search.profile import LinkKind, SiteProfile
from crawler.source import LinkShape, PartLink

# Records on which a kind must bring nothing. A tab may be empty, or a text too short to go on.
TRIALS = {LinkShape.TAB: 8, LinkShape.CALL: 5, LinkShape.FILE: 5, LinkShape.SCRIPT: 1}
TRIALS_OF_OTHERS = 3
FIRST_RETRIAL, RETRIAL_GROWTH = 20, 3  # a run tries each again at its 20th, 60th, 180th record
# They bound the trials. Trac shows about 50 kinds, Redmine 30 and MediaWiki 20.
MOST_KINDS, MOST_KINDS_OF_OTHERS = 160, 60
REMEMBERED_LINKS = 2000
LONE_FILES = 6  # kinds that differ in a word; a record may have as many fixed sorts of file
MOST_CALLS = 3
SHOWN = 4
UNTRIED = "links of its records"
TOO_MANY = "the site has more kinds of link than are tried"
ADVICE = "If it leads to more of the record, name it with `follow` under [document]"


def _family_of(kind: str) -> str:
    """Returns the kind with a star for its last word, or for the values of its parameters."""
    return re.sub(r"(?<==)[^&{]+|(?<=/)[^/?{]+$", "*", kind)


class PartKinds:
    def __init__(self, profile: SiteProfile) -> None:
        self._rules, self._omitted = profile.parts, profile.scope.omitted
        self._samples: dict[str, TrialAnswer] = {}  # the latest of each kind
        self._owners: dict[str, str] = {}  # of links that do not name their record
        self._lone_files: dict[str, set[str]] = {}  # kinds, by their family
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
        kinds = self._rules.kinds
        if link.kind in kinds or not link.is_own or link.shape is LinkShape.TAB:
            return kinds.get(link.kind)
        family = kinds.get(_family_of(link.kind))
        return family if family and family.gives == "files" else None

    def note_lone_file(self, link: PartLink) -> None:
        """Where files are named by their titles, as /7/site-plan, each is of a kind of its own."""
        alike = self._lone_files.setdefault(family := _family_of(link.kind), set())
        alike.add(link.kind)
        if len(alike) == LONE_FILES and self.admit(link := replace(link, kind=family)):
            self.follow(link, gives_files=True)

    def note_calls(self, calls: list[str]) -> None:
        self._rules.calls = list(dict.fromkeys(self._rules.calls + calls))[:MOST_CALLS]

    def has_answer(self, link: PartLink) -> bool:
        return link.kind in self._samples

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
            label = (
                link.label[:40] if is_fixed and link.is_own and not file_name(link.label) else ""
            )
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

    def note_own(self, link: PartLink) -> None:
        """Its answer has named its record, though its address does not."""
        self._rules.kinds[link.kind].is_own = True
        self._owners.pop(link.url, None)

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
            kind.gives = "files" if gives_files else "text"
            kind.hindrance = self._passed = None
            self._samples.pop(link.kind, None)
            self._report_untried()

    def _report_untried(self) -> None:
        kinds = self._rules.kinds.items()
        untried = [(name, kind) for name, kind in kinds if kind.hindrance and kind.is_own]
        untried.sort(key=lambda pair: pair[1].shape is LinkShape.OTHER)
        reasons = (f"{kind.named(name)}, since {kind.hindrance}" for name, kind in untried)
        said = list(dict.fromkeys(reasons))[:SHOWN]
        said += [TOO_MANY] * self._rules.has_too_many
        self._omitted.pop(UNTRIED, None)
        if said:
            example = f"{UNTRIED} were not tried: {'; '.join(said)}"
            count = max(1, len(untried))
            self._omitted[UNTRIED] = Omission(
                "untried link", count, example, ADVICE, Effect.UNTRIED
            )
