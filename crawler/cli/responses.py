"""`reparse` and `original`: the uses of what the site sent."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from crawler.cli.logs import start_logging
from crawler.cli.options import COUNT, FILE, command_line, db_option, existing_database, json_option
from crawler.cli.output import print_json
from crawler.destination import writing_bytes_to
from crawler.wording import one_line

if TYPE_CHECKING:
    from crawler.harvest.reparse import Reparsed

SHOWN_CHANGES = 10


@click.command()
@click.argument("where", metavar="TARGET")
@click.option("--name", help="The stored source to read.  [default: the one that TARGET continues]")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@json_option
@db_option
def reparse(where: str, name: str | None, dry_run: bool, as_json: bool, db: str) -> None:
    """Read stored responses again, under today's settings.

    TARGET is a corrected source file, or the name of a source. Nothing is sent.

    \b
    Example:
      crawler reparse example.toml --dry-run
    """
    from crawler.api import Crawler

    start_logging()
    with Crawler(db) as store:
        result = store.reparse(where, dry_run=dry_run, name=name)
    if as_json:
        print_json(vars(result))
    else:
        print("\n".join(_account(result, dry_run, [where, *(["--name", name] if name else [])])))


def _account(result: "Reparsed", dry_run: bool, target: list[str]) -> list[str]:
    """`target` is as the user gave it, since the stored settings may keep no responses."""
    name, verb = result.name, "would change" if dry_run else "changed"
    lines = [one_line(f"{name}: {result.changed:,} of {result.documents:,} documents {verb}.")]
    lines += (
        f"  {n:,} in {one_line(what)}" for what, n in result.changes.most_common(SHOWN_CHANGES)
    )
    lines += (f"  such as {one_line(key)}" for key in result.examples)
    if result.without_response:
        lines.append(f"{result.without_response:,} have no stored response.")
    if result.follows_other_links:
        lines.append("`follow` under [document] has changed, which only new requests can apply.")
    if result.to_refresh or result.follows_other_links:
        refresh = command_line(
            "harvest", *target, "--refresh", "--max-revisits", str(result.documents)
        )
        lines.append(one_line(f"To fetch them again: {refresh}"))
    if result.files_not_found:
        lines.append(
            f"{result.files_not_found:,} keep their files, though these settings find none in "
            "them. Check `attachments` under [document]."
        )
    if result.scans and dry_run:
        lines.append(f"{result.scans:,} have scans that OCR would read.")
    if result.ocr_advice:
        lines.append(f"{result.ocr_advice}.")
    if result.unreadable:
        lines.append(f"{result.unreadable:,} could not be read again, and are left as they were.")
    if result.files_to_fetch:
        go_on = command_line("harvest", name)
        lines.append(one_line(f"{result.files_to_fetch:,} lack a file. To fetch those: {go_on}"))
    return lines


@click.command()
@click.argument("name")
@click.argument("key")
@click.option(
    "--attachment",
    type=click.IntRange(0, COUNT.max),
    metavar="N",
    help="The file at this position, or 0 for the page.  [default: the first file, else the page]",
)
@click.option(
    "--sha256", metavar="HASH", help="The response with this hash, also of an earlier version."
)
@click.option(
    "--output", "-o", type=FILE, required=True, help="The file to write, or - for stdout."
)
@db_option
def original(
    name: str, key: str, attachment: int | None, sha256: str | None, output: Path, db: str
) -> None:
    """Write one document's file as the site sent it.

    NAME is a source, and KEY is the document's key, URL or id.

    \b
    Example:
      crawler original example.org https://example.org/item/7 --output paper.pdf
    """
    from crawler.store.originals import find_original
    from crawler.store.responses import parts_of

    database = existing_database(db)
    with database.reading() as connection:
        source_id, found, url = find_original(connection, name, key, attachment, sha256)
        with writing_bytes_to(output, database) as out:
            out.writelines(parts_of(connection, source_id, found))
    print(one_line(f"Wrote what {url} sent."), file=sys.stderr)
