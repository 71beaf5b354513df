"""The labels, arrows and names of pagers. All are patterns for lower-case text."""

import re

from crawler.phrases import paging

_NEXT, _PAGE = paging.NEXT.anywhere, paging.PAGE.anywhere
_RESULTS, _GO_TO = paging.RESULTS.anywhere, paging.GO_TO.anywhere

NEXT = re.compile(
    rf"(?:{_GO_TO} )?(?:(?:{_PAGE}|{_RESULTS}) ?)?(?:\d+ )?{_NEXT}"
    rf"(?: \d+)?(?: ?(?:{_PAGE}(?: of results)?|{_RESULTS}))?"
)
PAGE_NUMBER = re.compile(
    rf"(?:{_GO_TO} )?(?:{_PAGE} ?|第)?(\d{{1,7}})(?: ?[-–] ?(\d{{1,7}}))?(?: ?[页頁])?"
)
ARROW = re.compile(r"[-=]{0,2}>|[›→▶►▸❯〉⟩➔➜⇒⇨]")
DOUBLE_ARROW = re.compile(r">>>?|[»≫⟫]|››")
DECORATION = re.compile(r"^[\W_]+|[^\w\u0900-\u0e7f]+$")

NEXT_NAME = re.compile(
    r"next(?! ?gen| ?js| "
    r"(?:post|article|month|year|day|slide))|\b(?:forward|weiter|suivant|siguiente)\b"
)
RIGHT_NAME = re.compile(r"(?:arrow|chevron|angle|caret) ?right|right ?arrow")
BOTH_WAYS = re.compile(
    r"prev\w* ?next|next ?prev\w*|(?:justify|align|flex|float|text)\w* (?:\w+ )?end"
)
PAGER_NAME = re.compile(r"pag(?:er|ing|inat|enav|e nav|es\b|e numbers|e links?|ebar)|\bpagi")
NOT_PAGER_NAME = re.compile(
    r"carousel|slide|swiper|slick|calendar|datepicker|lightbox|wizard|facet"
)
CURRENT_NAME = re.compile(r"\b(?:current|active|selected|cur|curr|on|now|here|this)\b")
PAGE_IN_PATH = re.compile(r"(?:page|seite|pagina|offset|start|\bpg?)[-_/=:,]?\d+", re.I)
