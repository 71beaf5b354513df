"""Scrapy on a list of pages: it fetches each, takes its text and commits that to SQLite."""

import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import Response

SETTINGS = {"LOG_LEVEL": "WARNING", "TELNETCONSOLE_ENABLED": False}


class Store:
    def __init__(self) -> None:
        self._db = sqlite3.connect(sys.argv[2])
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("CREATE TABLE pages (url TEXT PRIMARY KEY, title TEXT, text TEXT)")

    def process_item(self, item: dict[str, str]) -> dict[str, str]:
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO pages VALUES (:url, :title, :text)", item)
        return item


class Pages(scrapy.Spider):
    name = "pages"

    def parse(self, response: Response) -> Iterator[dict[str, str | None]]:
        text = " ".join(response.css("main ::text").getall())
        yield {"url": response.url, "title": response.css("title::text").get(), "text": text}


if __name__ == "__main__":
    process = CrawlerProcess(SETTINGS | {"ITEM_PIPELINES": {Store: 1}})
    process.crawl(Pages, start_urls=Path(sys.argv[1]).read_text().split())
    process.start()
