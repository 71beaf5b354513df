"""The CPU time that choosing a query and resuming take, on the largest corpus."""

import time
from pathlib import Path

import click

from benchmarks.crawl import Crawl, settings_for
from benchmarks.engine import Behaviour
from benchmarks.sources import Source, corpora_argument, print_table

SOURCE = Source("gcide", Behaviour("id", 1000, page_size=20))
LATE_SESSIONS = 2000


@click.command(help=f"{__doc__} CORPORA is the folder of the corpus files.")
@corpora_argument
def main(corpora: Path) -> None:
    engine = SOURCE.engine(corpora)
    crawl = Crawl(engine, settings_for(target=0.999)).run(coverage=0.97)
    sessions, seconds = len(crawl.log), crawl.choosing_seconds
    for word in engine.corpus.crawled.vocabulary.words:
        crawl.vocabulary.encode({word: 1})
    crawl.run(sessions=sessions + LATE_SESSIONS)
    late = (crawl.choosing_seconds - seconds) / (len(crawl.log) - sessions)
    started = time.process_time()
    crawl.replayed().next_move()
    resuming = time.process_time() - started
    known = f"{len(crawl.numbers):,} documents"
    measures = {
        f"Choosing, over {sessions:,} sessions to 97%": f"{1000 * seconds / sessions:.2f} ms",
        f"Choosing, with all {len(crawl.vocabulary):,} terms known": f"{1000 * late:.2f} ms",
        f"Replaying {len(crawl.log):,} sessions and {known}": f"{resuming:.1f} s",
    }
    print_table({"Step": step, "CPU time": spent} for step, spent in measures.items())


if __name__ == "__main__":
    main()
