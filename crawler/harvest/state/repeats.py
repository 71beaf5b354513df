"""What the pages of a site all repeat, and is therefore no document's own: lines, and files."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from crawler.harvest.state.records import RecordRules
from crawler.reading.data import strings
from crawler.reading.file_types import WEB_PAGES
from crawler.reading.paywalls import offers_the_rest
from crawler.source import Document

PAGES = 8  # that are compared: as many as are fetched at once
NEARLY_ALL = 0.8
MOST_OWNERS = 20  # of a file; consolidated cases share one, and a section shares its guide
REMEMBERED = 2000  # files
SENTENCE_WORDS, MENU_LINES = 5, 4  # less may be a fact that all of the first pages share


class SiteRepeats:
    def __init__(self, rules: RecordRules) -> None:
        self._rules = rules
        self._pages = 0
        self._owners: dict[str, set[int]] = {}
        self._lines: dict[int, set[str]] = {}  # of each different text

    @property
    def has_seen_enough(self) -> bool:
        return self._pages >= PAGES

    def notice(self, number: int, page: Document, files: Iterable[str]) -> None:
        self._pages += 1
        for file in files:
            owners = self._owners[file] = self._owners.pop(file, set())
            if file not in self._rules.site_files:
                owners.add(number)
                if len(owners) > MOST_OWNERS or (self.has_seen_enough and self.is_site_wide(file)):
                    self._rules.site_files.append(file)
        while len(self._owners) > REMEMBERED:
            del self._owners[next(iter(self._owners))]
        if self._rules.site_lines is None and page.text and page.media_type in WEB_PAGES:
            self._learn_lines(page.text, {page.title, *strings(dict(page.fields))})

    def is_site_wide(self, file: str) -> bool:
        owners = len(self._owners.get(file, ()))
        return file in self._rules.site_files or owners >= max(3, NEARLY_ALL * self._pages)

    def _learn_lines(self, text: str, facts: set[str]) -> None:
        """Once only: texts that were cleaned by different lists could not be compared."""
        lines = text.split("\n")
        self._lines[hash(text)] = {line for line in lines if not _is_fact(line, facts)}
        if len(self._lines) < PAGES:
            return
        counts = Counter(line for page in self._lines.values() for line in page)
        runs = (list(run) for same, run in groupby(lines, lambda n: counts[n] == PAGES) if same)
        self._rules.site_lines = [
            line
            for run in runs
            for line in run
            if len(run) >= MENU_LINES or len(line.split()) >= SENTENCE_WORDS
            if not offers_the_rest(line)  # the sign of a teaser
        ]
        self._lines.clear()


def _is_fact(line: str, facts: set[str]) -> bool:
    return line in facts or line.endswith(":") or line.partition(": ")[2] in facts
