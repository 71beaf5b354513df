"""Checks known documents for changes, the longest unchecked first."""

from crawler.errors import Trouble
from crawler.harvest.crawl import Crawl
from crawler.harvest.fetching import Fetcher
from crawler.harvest.filing import Fetch
from crawler.settings.source import RefreshSettings
from crawler.store import history

LEAST_REVISITS = 100
QUEUED = 16
GONE_UNQUESTIONED = 5


async def revisit(crawl: Crawl, fetcher: Fetcher, settings: RefreshSettings) -> str | None:
    """Returns what the user should know of it, if anything was revisited."""
    progress, most = crawl.journal.progress, settings.max_revisits
    if most is None:
        most = max(LEAST_REVISITS, crawl.catalog.held // 4)
    left, started = max(0, most - progress["round_revisits"]), progress["round_started_at"]
    numbers = await crawl.read(history.longest_unchecked, started, left)
    for number in numbers:
        fetcher.add(Fetch.of(await crawl.stored(number)))
        await fetcher.catch_up(QUEUED)
        progress["round_revisits"] += 1
    await fetcher.finish(retry=False)
    missing = [fetch.stored for fetch in fetcher.missing if fetch.stored]
    if len(missing) <= max(GONE_UNQUESTIONED, settings.max_gone * len(numbers)):
        for stored in missing:
            crawl.catalog.mark_gone(stored)
        revisited, held = progress["round_revisits"], crawl.catalog.held + len(missing)
        return f"{revisited:,} of {held:,} documents were revisited" if revisited else None
    for stored in missing:
        crawl.catalog.check_off(stored.number)
    warning = (
        f"{len(missing)} of {len(numbers)} revisited documents answer 404 or 410, so none was "
        "marked gone. If they really are, set max_gone = 1 under [refresh]"
    )
    crawl.journal.note_trouble("gone", Trouble(warning))
    return warning
