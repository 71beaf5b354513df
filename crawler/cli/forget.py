"""`forget`: taking documents out for good."""

import click

from crawler.cli.options import db_option, existing_database


@click.command()
@click.argument("name")
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
@db_option
def forget(name: str, keys: tuple[str, ...], db: str) -> None:
    """Delete documents, and never store them again.

    Their earlier versions, files, responses and index entries go too. A KEY is a document's key or
    its URL. This cannot be undone.

    \b
    Example:
      crawler forget example.org https://example.org/item/17 https://example.org/item/52
    """
    from crawler.daemon.forgetting import forget_documents

    count = forget_documents(existing_database(db), name, keys)
    done = f"Forgot {count:,} document{'s' * (count != 1)}"
    print(done if count else "Nothing is left to forget: that was done before")
