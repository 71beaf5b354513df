"""HTML and SVG, built so that text can never become markup."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files

from crawler.wording import one_line


class Markup(str):
    """Already escaped. Whatever is made from it by ordinary string operations is text again."""


def tag(name: str, *children: str | None, **attributes: str | float | None) -> Markup:
    """`name` may end in classes, as in "p.note". Underscores in an attribute's name are dashes."""
    name, *classes = name.split(".")
    written = "".join(
        f' {key.replace("_", "-")}="{_value(value)}"'
        for key, value in ({"class": " ".join(classes) or None} | attributes).items()
        if value is not None
    )
    inside = "".join(c if isinstance(c, Markup) else escape(c) for c in children if c)
    return Markup(f"<{name}{written}>{inside}</{name}>")


def _value(value: str | float) -> str:
    return escape(value) if isinstance(value, str) else f"{round(value, 2):g}"


def html_page(title: str, body: Markup, own_style: str = "", script: str = "") -> str:
    """Returns a whole page, in which a browser loads nothing and runs only this script."""
    style = files("crawler.report").joinpath("style.css").read_text("utf-8") + own_style
    policy = f"default-src 'none'; style-src {_digest(style)}; base-uri 'none'; form-action 'none'"
    if script:
        policy, script = f"{policy}; script-src {_digest(script)}", f"<script>{script}</script>"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{tag('title', title)}\n"
        f"<style>{style}</style></head>\n{body.removesuffix('</body>')}{script}</body></html>\n"
    )


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def quoted(text: str, most: int = 400) -> Markup:
    """Text from a site or a user: on one line, bounded, and unable to reorder its neighbours."""
    line = one_line(text)
    return tag("bdi", line if len(line) <= most else f"{line[: most - 1]}…")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[int]) -> Markup:
    """`numbers` are the columns to align right."""

    def row(cell: str, values: Sequence[str]) -> Markup:
        names = (f"{cell}.number" if at in numbers else cell for at in range(len(values)))
        return tag("tr", *map(tag, names, values))

    body = tag("tbody", *(row("td", values) for values in rows))
    return tag("div.table", tag("table", tag("thead", row("th", headings)), body))


def card(title: str, *children: str | None) -> Markup:
    return tag("section.card", tag("h3", title), *children)


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"
