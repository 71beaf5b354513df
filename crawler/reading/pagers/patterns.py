"""The words, arrows and names of pagers. All are patterns for lower-case text."""

import re

from crawler.reading.phrases import any_of, either

_NEXT = either(
    r"next nächste[rs]? naechste weiter vor vorwärts suivante?s? suiv siguientes? "
    r"pr[oó]xim[oa]s? seguinte següent successiv[aoie] avanti prossima volgende nästa næste neste "
    r"seuraava\w* następn[aey] dalej další ďalší ďalšia ďalej následující következő următo\w+ "
    r"înainte sljedeća sledeća naslednja järgmine kitas nākamā sonraki ileri berikutnya "
    r"selanjutnya seterusnya tiếp(?:_theo)? sau след следующ\w+ далее дальше впер[её]д наступна "
    r"далі следваща напред επόμεν\w+ التالي التالية بعدی بعد הבא अगला अगले आगे পরবর্তী ถัดไป ต่อไป "
    r"下一?[页頁] [后後]一?[页頁] 次へ? 次のページへ? 次ページへ? 次の\d+件へ? 다음"
)
_PAGE = either(
    r"page seite p[aá]gina pàgina sidan? side sivu strona stran\w+ stránka oldal sayfa halaman "
    r"trang страниц\w сторінка σελίδα الصفحة صفحه העמוד पृष्ठ পাতা หน้า 페이지"
)
_RESULTS = either(
    "results? hits matches records items entries treffer ergebnisse résultats resultados"
)
_GO_TO = either("go_to(?:_the)? show view zur aller_à_la ir_a(?:_la)?")

NEXT = re.compile(
    rf"(?:{_GO_TO} )?(?:(?:{_PAGE}|{_RESULTS}) ?)?(?:\d+ )?{_NEXT}"
    rf"(?: \d+)?(?: ?(?:{_PAGE}(?: of results)?|{_RESULTS}))?"
)
MORE = re.compile(
    rf"(?:(?:load|show|see|view) )?more {_RESULTS}|(?:load|show) more"
    r"|weitere (?:treffer|ergebnisse)|mehr laden|plus de résultats|más resultados|показать ещ[её]"
    r"|加载更多|もっと見る"
)
OLDER = re.compile(
    r"older(?: posts| entries| results)?|ältere (?:beiträge|artikel)|articles plus anciens"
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
OTHER_END = any_of(
    "last end first prev previous back letzte dernière última", "последн 尾页 末页 最後"
)
BOTH_WAYS = re.compile(
    r"prev\w* ?next|next ?prev\w*|(?:justify|align|flex|float|text)\w* (?:\w+ )?end"
)
PAGER_NAME = re.compile(r"pag(?:er|ing|inat|enav|e nav|es\b|e numbers|e links?|ebar)|\bpagi")
NOT_PAGER_NAME = re.compile(
    r"carousel|slide|swiper|slick|calendar|datepicker|lightbox|wizard|facet"
)
CURRENT_NAME = re.compile(r"\b(?:current|active|selected|cur|curr|on|now|here|this)\b")
PAGE_PARAMETER = re.compile(
    r".*(?:page|offset|start|skip|seite|pagina).*|p|pg|pn|o|from|first|begin|pos"
)
CURSOR_PARAMETER = re.compile(r"cursor|next|after|(?:page|resumption).?token|continu")
PAGE_IN_PATH = re.compile(r"(?:page|seite|pagina|offset|start|\bpg?)[-_/=:,]?\d+", re.I)
