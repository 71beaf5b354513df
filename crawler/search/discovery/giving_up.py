"""What to tell the user of a form whose demands were not met: its words, and how to go on."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from crawler.reading.forms import Form
from crawler.reading.forms.boxes import range_ends
from crawler.reading.listing import Verdict
from crawler.search.describe import table_lines
from crawler.search.discovery.demands import FormDemands, text_boxes
from crawler.search.discovery.numbers import series_among
from crawler.search.discovery.trials import TrialSearches
from crawler.wording import one_line

MOST_QUOTED, LONGEST_QUOTE = 3, 300

Table = tuple[str, dict[str, Any]]  # with its heading
_CASES = {
    "[request]": "If another box must be filled in",
    "[[ranges]]": "If dates must be given, and may be only so many days apart",
    "[[boxes]]": "If it takes only certain values",
    "[[numbers]]": "If it takes a record's whole number",
}


async def last_words(demands: FormDemands, failed: TrialSearches) -> str:
    """Returns the site's messages and the lines of a source file. Empty where there is no form."""
    form, said = demands.entry_point.form, dict[Any, str]()
    if form is None:
        return ""
    last = [
        trials.sent[-1]
        for trials in (failed, *demands.begun)
        if trials.sent and trials.profile.origin == failed.profile.origin
    ]
    for exchange in sorted(last, key=lambda each: each.listing.verdict is Verdict.NOTHING):
        if (message := await demands.messages.of(exchange)).lines:
            said.setdefault(message, one_line(" / ".join(message.lines))[:LONGEST_QUOTE])
    parts = [f'The site answers: "{words}"' for words in list(said.values())[:MOST_QUOTED]]
    lines = table_lines(None, {"url": demands.finder.settings.url})
    for heading, table in _tables(demands, form):
        lines += ["", f"# {_CASES[heading]}", *table_lines(heading, table)]
    parts.append("To go on, put what fits of these lines in a source file, with the right values:")
    return "\n".join([*parts, "", *lines])


def _tables(demands: FormDemands, form: Form) -> Iterator[Table]:
    hints, today = demands.hints, date.today()
    boxes = [box.name for box in text_boxes(form)]
    others = [name for name in boxes if name != form.query_field]
    if others and not demands.finder.settings.request.query_field:
        likeliest = next((name for name in others if name in hints.required), others[0])
        yield "[request]", {"query_field": likeliest}
    for low, high in list(range_ends(form.boxes))[:1]:
        if low.says_date:
            written = low.date_format or high.date_format or "%d/%m/%Y"
            span = {"low": f"{today.year - 10}-01-01", "high": f"{today.year + 10}-12-31"}
            places = {"parameters": {low.name: "{low}", high.name: "{high}"}}
            yield (
                "[[ranges]]",
                {"name": low.name, **span, **places, "date_format": written, "widest": 28},
            )
    for parent, child in zip(hints.selects, hints.selects[1:], strict=False):
        if child.is_empty:
            values = {value: ["an option"] for value in parent.values[:2]}
            yield "[[boxes]]", {"name": child.name, "depends_on": parent.name, "values_for": values}
    if form.query_field:
        examples = (series.spell(*series.known[0]) for series in series_among(hints.texts))
        yield "[[numbers]]", {"example": next(examples, f"{today.year}-AB-000123")}
    if not others and (form.query_field or (form.options and all(s.values for s in hints.selects))):
        name = None if form.query_field else next(iter(form.options), None)
        yield "[[boxes]]", {"name": name, "values": ["one that has hits", "another"]}
