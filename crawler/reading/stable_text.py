"""What a page still says when only the clock and its own counters have moved on."""

import re

from crawler.reading.phrases import either
from crawler.reading.terms import split_words

SHARED_WORDS = 0.8

_NUMBER = r"\d[\d,.]*(?: ?[km]\b)?"
_AMOUNT = rf"(?:{_NUMBER}|" + either(
    "an? one a_few a_couple_of eine[mr]? wenigen une? quelques un[ao]?s? uma? een"
) + ")"  # fmt: skip
_UNIT = either(
    r"sec\w* seg\w* sek\w* min\w* h(?:ou)?rs? days? weeks? months? years? stunden? tag(?:en)? "
    r"wochen? monat(?:en)? jahr(?:en)? heures? jours? semaines? mois ans? horas? d[ií]as? "
    r"semanas? m[eê]s(?:es|[ei])? a[ñn]n?[oi]s? or[ae] giorn[oi] settiman[ae] uur dag(?:en)? "
    r"weken maand(?:en)? jaar секунд\w* минут\w* час\w* д(?:ень|ня|ней) недел\w* месяц\w* "
    r"года? лет [smhdwy] mo"
)
_ROUGHLY = either("about over almost less_than more_than etwa environ")
_SPAN = rf"(?:{_ROUGHLY} )?{_AMOUNT} ?{_UNIT}(?:,? (?:and )?{_AMOUNT} ?{_UNIT})?"
_COUNTED = either(
    r"(?:page_)?views? viewed visits? visited hits downloads? downloaded reads aufrufe "
    r"aufgerufen zugriffe vues? consultations? visitas vistas visualiza\w+ visualizzazioni "
    r"bekeken просмотр\w*"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_PASSING = re.compile(
    rf"\b{_SPAN} (?:ago|geleden|fa|назад|atrás)\b|\b(?:vor|il y a|hace|há) {_SPAN}\b"
    r"|\b(?:just now|moments ago|yesterday|today|gerade eben|gestern|heute)\b"
    r"|\d+ ?(?:秒|分钟?|小时|時間|天|日|周|週間|个月|[かヶ]月|年)前"
    r"|\d+ ?(?:초|분|시간|일|주|개월|년) 전"
    rf"|\b{_COUNTED}(?: count)?:? ?{_NUMBER}(?: times?\b)?"
    rf"|\b{_NUMBER}(?: mal)? {_COUNTED}\b(?!: ?\d)"
    r"|(?:浏览|阅读|閲覧|조회)\w{0,2}[:：]? ?\d[\d,]*"
    r"|\b(?:(?:generated|rendered|printed) (?:at|on|in)|(?:retrieved|accessed):?(?: on| at)?) "
    rf"(?:{_MONTH}|\d[\d:/.,+TZ-]*)(?: (?:{_MONTH}|\d[\d:/.,+TZ-]*))*"
    r"|[?&](?:expires|signature|sig|token|se|st|policy|x-(?:amz|goog)-[\w-]+)=[^&\s]*",
    re.IGNORECASE,
)
_COUNTER_NAME = re.compile(r"(?i)(?:^|\.)(?:page_?)?(?:views|(?:view|hit|download)s?_?count)$")


def stable_text(text: str) -> str:
    """Without "16 minutes ago", "Viewed 12 times" or a link's signature, and with plain spaces."""
    return " ".join(_PASSING.sub(" ", " ".join(text.split())).split())


def says_the_same(one: str, other: str) -> bool:
    """One may have a line more, such as "Redirected from", but no other name or figure."""
    fewer, more = sorted((set(split_words(stable_text(text))) for text in (one, other)), key=len)
    return fewer <= more and len(fewer) >= SHARED_WORDS * len(more)


def is_counter(field_name: str) -> bool:
    return bool(_COUNTER_NAME.search(field_name))
