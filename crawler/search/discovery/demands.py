"""Finds what a form demands, once it has given no hits for any word.

Each trial changes one thing: the box that is typed in, the selects, the dates, or the kind of text.
"""

from collections.abc import Awaitable, Callable
from copy import deepcopy
from dataclasses import dataclass, replace

from crawler.numbering import Series
from crawler.phrases.forms import PERSONAL_BOX
from crawler.query import Query
from crawler.reading.forms import Form
from crawler.reading.forms.boxes import Box, range_ends
from crawler.reading.forms.demands import FormHints, read_hints
from crawler.reading.listing import BLOCK_PAGES, Verdict
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.boxless import find_hits_by_filters, open_wide
from crawler.search.discovery.date_windows import find_windows
from crawler.search.discovery.dependent_selects import ChooseByScript, DependentSelects
from crawler.search.discovery.entry_points import EntryPointFinder
from crawler.search.discovery.given_request import EntryPoint
from crawler.search.discovery.layout import NONSENSE
from crawler.search.discovery.numbers import NumberTrials, series_among
from crawler.search.discovery.refusals import Message, Messages, has_hits
from crawler.search.discovery.registers import starts_to_try
from crawler.search.discovery.trials import TrialSearches
from crawler.search.error_messages import has_scripts
from crawler.search.language import SEED_WORDS, word_list

MOST_BOXES = 5  # a search each, and about twenty for one that changes the answer
NAME_STARTS = ("ma", "sa", "ka", "be", "ha", "sch", "s")  # names may be of another language

Found = tuple[TrialSearches, EntryPoint]


def text_boxes(form: Form | None) -> list[Box]:
    """Returns those that take a name, a word or a number, less the ends of ranges."""
    boxes = form.boxes if form else ()
    ends = {box.name for pair in range_ends(boxes) for box in pair}
    typed = (box for box in boxes if box.kind in ("text", "search") and box.name not in ends)
    return [box for box in typed if not (box.date_format or PERSONAL_BOX.search(box.words))]


def number_box(form: Form | None) -> str | None:
    """Returns the box in which a record's number would be typed."""
    boxes = form.boxes if form else ()
    only = boxes[0].name if len(boxes) == 1 and boxes[0].kind == "number" else None
    return (form.query_field if form else None) or only


@dataclass
class FormDemands:
    """The trials of one entry point."""

    finder: EntryPointFinder
    entry_point: EntryPoint
    by_script: ChooseByScript
    messages: Messages
    hints: FormHints
    begun: list[TrialSearches]  # is added to

    @classmethod
    async def of(
        cls,
        finder: EntryPointFinder,
        entry_point: EntryPoint,
        by_script: ChooseByScript,
        begun: list[TrialSearches],
    ) -> "FormDemands":
        form, page, hints = entry_point.form, entry_point.page, FormHints()
        if form and page:
            hints = await sandboxed(read_hints, page, tuple(each.name for each in form.fields))
        return cls(finder, entry_point, by_script, await Messages.beyond(page), hints, begun)

    async def meet(self, failed: TrialSearches, language: str | None) -> Found | None:
        """`failed` has the searches that were sent through the form as it stands."""
        if any(e.listing.verdict in (*BLOCK_PAGES, Verdict.SCRIPTED) for e in failed.sent[-1:]):
            return None
        refusal = await self.messages.of(failed.sent[-1]) if failed.sent else Message(0, (), ())
        settings, form = self.finder.settings, self.entry_point.form
        # A page that is the same whatever is sent may wait for its scripts, and be no refusal.
        page = self.entry_point.page
        speaks = bool(refusal.lines or (self.hints.required and page and not has_scripts(page)))
        has_box = bool(form and form.query_field)
        says_nothing = all(each.listing.verdict is Verdict.NOTHING for each in failed.sent)
        is_refused = speaks and (bool(self.hints.required) or not says_nothing)
        found = None
        if has_box and (is_refused or (speaks and settings.request.query_field)):
            found = await self._by_other_box(refusal, language)
        if is_refused or not has_box:
            found = found or await self._without_box(self._by_dependent_selects)
        if has_box and is_refused and form and (form.options or any(range_ends(form.boxes))):
            found = found or await self._without_box(self._by_filters)
        if is_refused or not has_box or settings.ranges:
            found = found or await self._without_box(self._by_windows)
        texts = (self.hints.texts + refusal.lines) * (speaks or not has_box)
        return found or await self.by_numbers(series_among(texts, settings.seed_words))

    async def by_numbers(self, series: list[Series], are_declared: bool = False) -> Found | None:
        form = self.entry_point.form
        if not (series and form and (box := number_box(form))):
            return None
        trials, _ = found = self._begin(box)
        open_wide(trials, form)
        return (
            found if await NumberTrials(trials, self.messages).find(series, are_declared) else None
        )

    def dependent_selects(self, trials: TrialSearches) -> DependentSelects | None:
        page, selects = self.entry_point.page, self.hints.selects
        if page is None:
            return None
        return DependentSelects(trials, self.finder.web, page, selects, self.by_script)

    async def _by_other_box(self, refusal: Message, language: str | None) -> Found | None:
        form, required = self.entry_point.form, self.hints.required
        assert form is not None
        others = [box.name for box in text_boxes(form) if box.name != form.query_field]
        if named := self.finder.settings.request.query_field:  # only more starts are left to try
            others, required = [named], (named,)
        for name in sorted(others, key=lambda name: name not in required)[:MOST_BOXES]:
            trials, _ = found = self._begin(name)
            nothing = await self.messages.of(await trials.ask(NONSENSE))
            if nothing == refusal and name not in required:
                continue
            starts = starts_to_try(await sandboxed(word_list, language, SEED_WORDS))
            for start in (*trials.settings.seed_words[:MOST_BOXES], *starts, *NAME_STARTS):
                answer = await self.messages.of(await trials.try_query(Query(start)))
                if answer not in (refusal, nothing) and await has_hits(trials):
                    trials.profile.required_box = name
                    return found
        return None

    async def _without_box(
        self, attempt: Callable[[TrialSearches, Form | None], Awaitable[bool]]
    ) -> Found | None:
        trials, entry_point = found = self._begin("")
        return found if await attempt(trials, entry_point.form) else None

    async def _by_dependent_selects(self, trials: TrialSearches, form: Form | None) -> bool:
        if not (form and (selects := self.dependent_selects(trials))):
            return False
        open_wide(trials, form)
        return await selects.find_hits(self.messages)

    async def _by_filters(self, trials: TrialSearches, form: Form | None) -> bool:
        return form is not None and await find_hits_by_filters(trials, form)

    async def _by_windows(self, trials: TrialSearches, form: Form | None) -> bool:
        if form:
            open_wide(trials, form)
        return await find_windows(trials, form, self.messages, is_required=True)

    def _begin(self, box: str) -> Found:
        """Begins afresh with that box as the search box, or with none."""
        finder, entry_point = self.finder, self.entry_point
        if entry_point.form and entry_point.page:
            entry_point = finder.by_form(
                replace(entry_point.form, query_field=box), entry_point.page
            )
        else:
            entry_point = replace(entry_point, profile=deepcopy(entry_point.profile))
        self.begun.append(trials := finder.begin(entry_point, is_loaded=False))
        return trials, entry_point
