"""`probe` and `inspect`: what the crawler makes of a source, or of one saved page."""

import sys
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from crawler import wording
from crawler.cli.options import json_option, source_options
from crawler.cli.output import print_json
from crawler.errors import SettingsError
from crawler.messages import PAGE_BYTES, Response
from crawler.wording import one_line

SHOWN_HITS = 5
FINDING_WIDTH = 27
_OBSTACLES = {
    "challenge": "This is a challenge for people, which the crawler never answers.",
    "sign in": "This page asks its visitor to sign in. Give your account under [sign_in].",
    "terms": "This page asks its visitor to accept terms, which the crawler never does. Accept "
    "them in a browser, and give its cookies as cookie_file under [sign_in].",
    "scripted": "JavaScript builds this page. Give its URL to `crawler probe`, which uses Chromium "
    "or Chrome to find the API behind it.",
}


@click.command()
@click.argument("where", metavar="TARGET")
@source_options
@click.option("--quick", is_flag=True, help="Skip the few dozen searches that try its operators.")
@json_option
def probe(where: str, quick: bool, as_json: bool, **flags: Any) -> None:
    """Try a source, and print what was found as a source file.

    It stores nothing, and `harvest` accepts what it prints.

    \b
    Example:
      crawler probe https://example.org/search > example.toml
    """
    from crawler.api import Crawler
    from crawler.settings.load import load_source

    typed_secrets = load_source(where, flags).typed_secrets
    if sys.stderr.isatty():
        print("Searching. At one request a second this can take a minute.", file=sys.stderr)
    report = Crawler.probe(where, quick=quick, **flags)
    if as_json:
        print_json(report)
        return
    lines = [*_summary(report), *_secrets(typed_secrets)]
    print("\n".join(f"# {line}".rstrip() for line in lines), report["source_file"], sep="\n\n")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--url", default="https://example.org/", help="Where the page came from, for its links."
)
@json_option
def inspect(file: Path, url: str, as_json: bool) -> None:
    """Show the forms, hits, total and next link of a saved page.

    FILE is HTML, JSON, XML or a document such as a PDF.
    Nothing is sent. `probe` is surer, since it compares several pages.

    \b
    Example:
      crawler inspect saved.html --url 'https://example.org/search?q=otter'
    """
    import trio

    from crawler.reading.html import web_url
    from crawler.sandbox.pool import sandboxed

    if web_url(url, "") is None:
        raise SettingsError(f"--url is {url[:200]!r}. Give the page's whole address, from http on")
    with file.open("rb") as saved:
        body = saved.read(PAGE_BYTES + 1)
    if len(body) > PAGE_BYTES:
        raise SettingsError(f"{file} is over the limit of {PAGE_BYTES >> 20} MB. Check the path")
    report = trio.run(sandboxed, _inspect_in_sandbox, Response(url, 200, {}, body))
    if as_json:
        print_json(report)
    else:
        print("\n".join(_page_account(report)))


def _inspect_in_sandbox(response: Response) -> dict[str, Any]:
    """The readers are slow to load, and only the parser process needs them."""
    from crawler.reading.inspection import inspect_page

    return inspect_page(response)


def _row(label: str, text: object, width: int = 7) -> str:
    return f"{label:{width}} {one_line(str(text))}"


def _hit_rows(hits: list[Mapping[str, Any]]) -> Iterator[str]:
    for hit in hits[:SHOWN_HITS]:
        yield f"  {one_line(hit['title'] or hit['text'])[:90]}"
        yield f"    {one_line(hit['url'] or hit.get('key') or hit['id'] or '')}"


def _summary(report: Mapping[str, Any]) -> Iterator[str]:
    found = dict(report["findings"])
    doubts = found.pop("doubts")
    for label, text in wording.findings(found):
        yield _row(label[0].upper() + label[1:], text, FINDING_WIDTH)
    is_listing = "search" not in found
    sure = "Sure of the hits" + ("" if is_listing else ", which changed with the query")
    sure = "Less than sure" if doubts else sure
    yield from ("", f"{sure}. It took {report['query_sessions']} query sessions.", *doubts)
    total = "states no total" if report["total"] is None else f"finds {report['total']:,}"
    asked = "The listing" if is_listing else f"A search for {report['query']!r}"
    yield from ("", one_line(f"{asked} {total}. The first hits:"))
    yield from _hit_rows(report["hits"])
    if text := report["first_document"]:
        yield from ("", "The first one's text begins:")
        yield from (f"  {line}" for line in textwrap.wrap(one_line(text), 94))


def _secrets(keys: tuple[str, ...]) -> Iterator[str]:
    for number, key in enumerate(keys, 1):
        yield from ("", one_line(f"The secret in {key} is not printed: export typed_{number}=..."))


def _page_account(report: Mapping[str, Any]) -> Iterator[str]:
    for form in report["forms"]:
        yield _row(
            "Form", f"{form['method']} {form['action']}, with the query in `{form['query_field']}`"
        )
    if not report["forms"]:
        yield _row("Form", "none")
    about = "about " * report["total_is_approximate"]
    yield _row("Total", "none" if report["total"] is None else f"{about}{report['total']:,}")
    yield _row(
        "Next", report["next"] or ("by a form or a cursor" if report["has_next"] else "none")
    )
    hits = report["hits"]
    yield _row("Hits", f"{len(hits):,} at {report['hits_selector']}" if hits else "none")
    yield from _hit_rows(hits)
    if (document := report["document"]) and not hits:
        yield _row("Title", document["title"] or "none")
        yield _row("Text", (document["text"] or "none")[:90])
        yield _row("Fields", ", ".join(document["fields"]) or "none")
        yield from (_row("File", file["url"]) for file in document["attachments"])
    if report["obstacle"]:
        yield from ("", *textwrap.wrap(_OBSTACLES[report["obstacle"]], 98))
