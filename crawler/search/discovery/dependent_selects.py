"""Finds the options that a select is given for each choice in the select before it."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from crawler.errors import Refused, SettingsError, Unavailable
from crawler.messages import Request, Response
from crawler.omissions import RUN_AGAIN
from crawler.query import Choice, Dependent, Query, Register
from crawler.reading.forms.demands import SelectState, read_hints
from crawler.reading.listing import Verdict
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.layout import NONSENSE, has_more, learn_layout
from crawler.search.discovery.refusals import Messages, has_hits, note_refusal, take_as_nothing
from crawler.search.discovery.trials import TrialSearches
from crawler.search.error_messages import has_scripts
from crawler.search.parameters import parameters
from crawler.search.searching.chosen_form import form_after
from crawler.search.searching.overflow import is_overflow
from crawler.web.client import WebClient

Chosen = dict[str, str]  # the values of a select and of those that it follows, first to last
# Returns the page at a URL as its scripts leave it after each way of choosing, or else none.
ChooseByScript = Callable[[str, Sequence[Chosen]], Awaitable[list[Response]]]

CHOICES_COMPARED, CHOICES_SEARCHED = 3, 8
USUAL_LIMIT = 100  # a list that is longer is likely to be cut
ADVICE = "Give the options as `values_for` under [[boxes]]"


@dataclass(frozen=True)
class DependentSelects:
    trials: TrialSearches
    web: WebClient
    page: Response
    selects: tuple[SelectState, ...]
    by_script: ChooseByScript

    async def find_hits(self, messages: Messages) -> bool:
        """For a form that has refused every search. Returns whether whole choices have hits."""
        dependents = await self._dependents(lambda parent, child: child.is_empty)
        if not dependents:
            return False
        trials, last = self.trials, dependents[-1]
        self._adopt(dependents, are_required=True)
        if not (paths := self._paths(last.name, dependents)):
            return False
        refused = await trials.try_query(_query(paths[0] | {last.name: ""}, NONSENSE))
        refusal = await messages.of(refused)
        spread = paths[:: max(1, len(paths) // CHOICES_SEARCHED)]
        for path in spread:
            exchange = await trials.try_query(_query(path))
            is_new = await messages.of(exchange) != refusal
            if is_new and await has_hits(trials) and len(trials.with_hits()) > 1:
                break
        if not trials.with_hits():
            return False
        if refused.listing.verdict is not Verdict.NOTHING:
            note_refusal(trials, refusal)
        # A pair that does not go together is the likeliest to show how the site says "nothing".
        odd = await trials.try_query(_query(paths[0] | {last.name: paths[-1][last.name]}))
        if not odd.listing.entries and await messages.of(odd) != refusal:
            take_as_nothing(trials, odd)
        trials.sent.sort(key=lambda exchange: bool(exchange.listing.entries))
        return await learn_layout(trials)

    async def add_to_register(self) -> None:
        """For a form that has given hits. It sends nothing unless they seem to leave some out."""

        def is_needed(parent: SelectState, child: SelectState) -> bool:
            sent = [e for e in self.trials.sent if e.query.text != NONSENSE and e.query.choices]
            own = [e for e in sent if e.query.choices[0].name == parent.name]
            if not child.is_empty:  # those of the parent's first value, and no other value has hits
                is_alone = len(own) > 1 == sum(bool(each.listing.entries) for each in own)
                must_be_set = parent.name in self.trials.profile.scope.narrowing
                return must_be_set and (parent.has_handler or is_alone)
            return any(
                is_overflow(listing := each.listing, self.trials.profile)
                or (has_more(each) and not (listing.next and listing.total))
                or (listing.total and listing.total.count > USUAL_LIMIT)
                for each in own
            )

        self._adopt(await self._dependents(is_needed), are_required=False)

    async def _dependents(
        self, is_likely: Callable[[SelectState, SelectState], bool]
    ) -> list[Dependent]:
        declared = {box.name: box for box in self.trials.settings.boxes if box.depends_on}
        fixed, found = self.trials.settings.request.parameters, list[Dependent]()
        names = [select.name for select in self.selects]
        parents = {
            child.name: own.name for own, child in pairwise(self.selects) if is_likely(own, child)
        }
        parents |= {name or "": box.depends_on or "" for name, box in declared.items()}
        for name in dict.fromkeys([*names, *parents]):
            if (parent := parents.get(name)) is None or name in fixed:
                continue
            if parent not in names:
                raise SettingsError(
                    f"The form has no select {parent!r} for {name!r} to depend on. Its selects "
                    f"are: {', '.join(map(repr, names))}. Correct depends_on in the source file"
                )
            given = declared[name].values_for if name in declared else {}
            values = {value: tuple(options) for value, options in given.items()}
            if values := values or await self._options(name, parent, self._paths(parent, found)):
                found.append(Dependent(name, parent, values))
        return found

    def _paths(self, name: str, dependents: list[Dependent]) -> list[Chosen]:
        """Returns every way to give this select a value."""
        if own := next((each for each in dependents if each.name == name), None):
            above = self._paths(own.parent, dependents)
            return [p | {name: v} for p in above for v in own.values.get(p[own.parent], ())]
        fixed = self.trials.settings.request.parameters
        values = next(select.values for select in self.selects if select.name == name)
        return [{name: value} for value in ([fixed[name]] if name in fixed else values)]

    async def _options(
        self, name: str, parent: str, paths: list[Chosen]
    ) -> dict[str, tuple[str, ...]]:
        """Returns none unless they change with the parent's value."""
        profile, usual = self.trials.profile, await _options_on(self.page, name)
        for by_button in (False, True):
            found: list[tuple[str, ...] | None] = []
            for path in paths:
                found.append(await self._sent_back(name, path, by_button))
                if len(found) == CHOICES_COMPARED and set(found) <= {None, (), usual}:
                    break
            if not set(found) <= {None, (), usual}:
                self._post_back_before_searches(tuple(paths[0]))
                break
        else:
            pages = await self.by_script(self.page.url, paths) if has_scripts(self.page) else []
            found = [await _options_on(page, name) for page in pages]
        if set(found) <= {(), usual}:
            return {}
        preset = parameters(profile.template.fill(""), profile.template.charset).get(parent)
        values: dict[str, tuple[str, ...]] = {}
        for path, options in zip(paths, found, strict=True):
            value = path[parent]
            if options is None:
                part = f"the entries with `{parent}` = {value!r}, whose form failed to come back,"
                profile.scope.leave_out(part, RUN_AGAIN)
            own = options or (usual if value == preset else ())  # that choice was a whole search
            own = tuple(
                each for each in own if (each,) != usual
            )  # a lone one only asks for a choice
            values[value] = tuple(dict.fromkeys([*values.get(value, ()), *own]))
        return values

    async def _sent_back(self, name: str, path: Chosen, by_button: bool) -> tuple[str, ...] | None:
        """Returns a select's options in the form as it comes back. None if that fails."""
        page, form_page = self.page, self.trials.profile.form_page
        with suppress(Unavailable, Refused):
            if form_page and form_page.tokens:  # they may be good only once
                page = await self.web.send(Request(form_page.url))
            return await _options_on(await form_after(self.web, page, path, by_button), name)
        return None

    def _post_back_before_searches(self, parents: tuple[str, ...]) -> None:
        """Web Forms take only the options that they have sent with the form's state."""
        if (form_page := self.trials.profile.form_page) and form_page.state:
            form_page.chosen_first = parents

    def _adopt(self, dependents: list[Dependent], are_required: bool) -> None:
        profile, values = self.trials.profile, dict[str, tuple[str, ...]]()
        for each in dependents:
            offered = (path[each.parent] for path in self._paths(each.parent, dependents))
            values[each.parent] = tuple(dict.fromkeys(offered))
            bare = [value for value in values[each.parent] if not each.values.get(value)]
            if bare and are_required:  # no search can be sent for them
                values[each.parent] = tuple(v for v in values[each.parent] if v not in bare)
                cause = f"has no options where `{each.parent}` is {bare[0]!r}"
                profile.scope.doubt_control(each.name, cause, ADVICE, is_gap=False)
            values[each.name] = tuple(dict.fromkeys(chain.from_iterable(each.values.values())))
        profile.choices |= values
        narrowing = profile.scope.narrowing
        narrowing |= {n: own for n, own in values.items() if are_required or n in narrowing}
        register = profile.register or Register(list_all="")
        profile.register = replace(register, dependents=tuple(dependents))


def _query(chosen: Chosen, text: str = "") -> Query:
    return Query(text, choices=tuple(Choice(name, value) for name, value in chosen.items()))


async def _options_on(page: Response, name: str) -> tuple[str, ...]:
    hints = await sandboxed(read_hints, page, (name,))
    return next((select.values for select in hints.selects if select.name == name), ())
