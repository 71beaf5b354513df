"""What `reparse --dry-run` costs beside the harvest, also where every record would change."""

import argparse

from benchmarks.running.measure import cost_of, scratch_crawler
from tests.support.library import Library, generate_books


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=5000)
    parser.add_argument("--page", type=int, default=100, help="records on a page of results")
    args = parser.parse_args()
    books = {
        n: (title, f"history {text}") for n, (title, text) in generate_books(args.records).items()
    }
    with Library(books, args.records, args.page) as site, scratch_crawler() as crawler:
        source = f'name = "site"\nurl = "{site.api}"\nseed_words = ["history"]\n'
        harvest = "harvest", "source.toml", "--rate", "0", "--max-documents", args.records
        dry_run = "reparse", "source.toml", "--dry-run"
        for name, command, settings in (
            ("harvest", harvest, ""),
            ("dry run, same settings", dry_run, ""),
            ("dry run, a new field", dry_run, '[results]\nfields.number = "id"'),
            ("dry run, another text", dry_run, '[results]\ntext = "title"'),
        ):
            crawler.source_file(source + settings)
            cost = cost_of(process := crawler.start(*command))
            said = "" if name == "harvest" else process.log.read_text().partition("\n")[0]
            print(
                f"{name}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} CPU s, "
                f"{cost.peak_megabytes} MB at most. {said}",
                flush=True,
            )


if __name__ == "__main__":
    main()
