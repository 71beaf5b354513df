"""CPU for a whole harvest, beside Scrapy's for fetching and storing the very same pages."""

import argparse
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.running.measure import books_of, cost_of, scratch_crawler
from tests.support.library import Library

MENU_ITEM = '<li class="menu-item"><a href="/section/{0}">Section {0}</a></li>'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--limit", type=int, help="use only the first documents")
    parser.add_argument("--menu", type=int, default=0, help="links to add to every page")
    args = parser.parse_args()
    with Library(books_of(args.corpus, args.limit), cap=100) as site, scratch_crawler() as crawler:
        site.menu = "".join(MENU_ITEM.format(number) for number in range(args.menu))
        ours = cost_of(crawler.start("harvest", site.url, "--rate", "0"))
        urls = [site.origin + asked.target for asked in site.asked]
        listing, db = crawler.folder / "urls.txt", crawler.folder / "scrapy.db"
        listing.write_text("\n".join(urls))
        spider = [sys.executable, "-m", "benchmarks.running.spider", listing, db]
        theirs = cost_of(subprocess.Popen(spider))
        with closing(sqlite3.connect(db)) as stored:
            pages = stored.execute("SELECT count(*) FROM pages").fetchone()[0]
        print(f"{len(urls):,} requests; we stored {crawler.status()['documents']:,} documents")
        print(f"{len(site.asked) - len(urls):,} requests; Scrapy stored {pages:,} pages")
    for name, cost in (("crawler", ours), ("Scrapy", theirs)):
        print(f"{name:8} {1000 * cost.cpu_seconds / len(urls):.2f} CPU s per 1,000 requests")


if __name__ == "__main__":
    main()
