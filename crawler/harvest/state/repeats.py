"""The files that the pages of a site all link, and that are therefore no document's own."""

from collections.abc import Iterable

from crawler.harvest.state.records import RecordRules

PAGES = 8  # that are compared: as many as are fetched at once
NEARLY_ALL = 0.8
MOST_OWNERS = 20  # of a file; consolidated cases share one, and a section shares its guide
REMEMBERED = 2000  # files


class SiteRepeats:
    def __init__(self, rules: RecordRules) -> None:
        self._rules = rules
        self._pages = 0
        self._owners: dict[str, set[int]] = {}

    @property
    def has_seen_enough(self) -> bool:
        return self._pages >= PAGES

    def notice(self, number: int, files: Iterable[str]) -> None:
        self._pages += 1
        for file in files:
            owners = self._owners[file] = self._owners.pop(file, set())
            if file not in self._rules.site_files:
                owners.add(number)
                if len(owners) > MOST_OWNERS or (self.has_seen_enough and self.is_site_wide(file)):
                    self._rules.site_files.append(file)
        while len(self._owners) > REMEMBERED:
            del self._owners[next(iter(self._owners))]

    def is_site_wide(self, file: str) -> bool:
        owners = len(self._owners.get(file, ()))
        return file in self._rules.site_files or owners >= max(3, NEARLY_ALL * self._pages)
