"""Signs that a page is not what was asked for. Every fetched page is checked, so they are cheap.

A block page is short and says little else. That, more than its words, sets it apart from a document
that talks of captchas or passwords.
"""

import re
from itertools import accumulate

from crawler.phrases.access import (
    BLOCKED,
    CHALLENGE,
    DEMAND_TO_SIGN_IN,
    NEEDS_JAVASCRIPT,
    SIGN_IN,
    SIGN_IN_FOR_AN_EXTRA,
)
from crawler.phrases.notation import Phrase
from crawler.reading.html import (
    BLOCK_PAGE_CHARACTERS,
    Line,
    Page,
    ancestors,
    attribute,
    visible_text,
)
from crawler.reading.page_regions import in_margin

DEMAND_CHARACTERS = 300  # of content beside a demand to sign in or to accept terms
_SHELL_CHARACTERS = 80
_SHELL_LINES = 15
_MAX_LINES = 500
_BLOCK_PAGE_LINE = 200

_CHALLENGE_TITLE = re.compile(
    r"just a moment(?:\.\.\.|…)|attention required! \| cloudflare|pardon our interruption"
    r"|making sure you['’]re not a bot!|ddos-guard|access to this page has been denied\.?"
)
# Markup that is only on a protection service's own page, never on a page that it lets through.
_CHALLENGE_MARKUP = (
    "#challenge-form, #challenge-running, #cf-challenge-running, #px-captcha, #anubis_challenge, "
    'iframe[src*="captcha-delivery.com"], iframe[src*="_Incapsula_Resource"]'
)
_CAPTCHA_WIDGET = (
    "div:is(.g-recaptcha, .h-captcha, .cf-turnstile):not([data-size=invisible]), "
    'form img[src*="captcha" i]'
)
_OTHER_USE = "textarea:not([name*=captcha]), input[type=password], input[type=email]"
_QUOTATION = re.compile(r'["“„«「][^"“”»」]*["“”»」]')
_QUOTING_TAGS = ("article", "blockquote", "pre", "code", "q", "li", "dd")
_APP_ROOT = "#root, #app, #__next, #__nuxt, app-root, [ng-app], [data-reactroot]"
_LANGUAGE = re.compile(r"\s*([a-z]{2,3})(?![a-z])")


def is_challenge(page: Page) -> bool:
    """Whether the page asks its visitor to prove to be a person, or says that they are barred."""
    if page.tree.css_first(_CHALLENGE_MARKUP):
        return True
    lines = page.few_lines
    if lines is None:
        return False
    if _CHALLENGE_TITLE.fullmatch(page.title.lower()):
        return True
    if saying(CHALLENGE, lines) or saying(BLOCKED, lines):
        return True
    # A captcha that guards a comment or login form is not in the way of the page.
    widget = page.tree.css_first(_CAPTCHA_WIDGET)
    return widget is not None and not in_margin(widget) and not page.tree.css_first(_OTHER_USE)


def asks_to_sign_in(page: Page) -> bool:
    """Whether a login stands in place of the page's content, not just beside it."""
    has_box = any(not in_margin(box) for box in page.tree.css("input[type=password]")[:5])
    if has_box and _is_headed_sign_in(page):
        return content_within(page.lines, BLOCK_PAGE_CHARACTERS)
    lines = page.few_lines
    if lines is None:
        return False
    if any(not SIGN_IN_FOR_AN_EXTRA.search(text) for text in saying(DEMAND_TO_SIGN_IN, lines)):
        return has_box or content_within(lines, DEMAND_CHARACTERS)
    return has_box and content_within(lines, 0)


def needs_javascript(page: Page) -> bool:
    """Whether the page is an empty shell that a script fills."""
    if not page.tree.css_first("script") or (lines := page.few_lines) is None:
        return False
    others = [line for line in lines if not NEEDS_JAVASCRIPT.search(line.text)]
    has_empty_root = any(not visible_text(root) for root in page.tree.css(_APP_ROOT)[:3])
    only_demands = len(others) < len(lines) and len(page.lines) <= _SHELL_LINES
    is_shell = has_empty_root or only_demands or not page.lines
    return is_shell and content_within(others, _SHELL_CHARACTERS)


def page_language(page: Page) -> str | None:
    """The language that the page declares, as a bare code such as `de`."""
    for css, name in (
        ("html[lang]", "lang"),
        (r"html[xml\:lang]", "xml:lang"),
        ('meta[http-equiv="content-language" i]', "content"),
        ('meta[property="og:locale"], meta[name="dc.language" i]', "content"),
    ):
        node = page.tree.css_first(css)
        if node and (code := _LANGUAGE.match(attribute(node, name).lower())):
            return code[1]
    return None


def _is_headed_sign_in(page: Page) -> bool:
    """A document about logins has its heading after the site's login box; a block page, before."""
    nodes = page.tree.css("h1, input[type=password]")[:20]
    says = [node.tag == "h1" and bool(SIGN_IN.search(node.text())) for node in nodes]
    if any(says):
        return any(node.tag == "input" for node in nodes[says.index(True) :])
    return bool(SIGN_IN.search(page.title))


def saying(words: Phrase, lines: list[Line]) -> list[str]:
    """The lines in which the page addresses these words to its visitor, and does not quote them."""
    said = []
    for line in lines:
        text = line.text.lower()
        if len(text) > _BLOCK_PAGE_LINE or not words.search(text):
            continue
        quoted = any(node.tag in _QUOTING_TAGS for node in ancestors(line.start))
        if not quoted and words.search(_QUOTATION.sub("", text)) and not in_margin(line.start):
            said.append(text)
    return said


def content_within(lines: list[Line], most: int) -> bool:
    """Whether the text outside links, forms and margins has at most this many characters."""
    sizes = (
        len(line.text)
        for line in lines
        if not line.is_links
        and not in_margin(line.start)
        and all(node.tag != "form" for node in ancestors(line.start, 6))
    )
    return len(lines) <= _MAX_LINES and all(size <= most for size in accumulate(sizes))
