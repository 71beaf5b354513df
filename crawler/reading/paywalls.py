"""The words with which a paywall offers the rest of a text."""

from crawler.reading.phrases import any_of

_WAY_IN = any_of(
    r"subscri\w+ members?\w* premium (?:sign|log)_(?:in|up) register purchase buy pay upgrade "
    r"abonn\w+ abo anmelden suscr\w+ assin\w+ abbona\w+ подпис\w+",
    "会员 会員 订阅 購読 구독",
)
_THE_REST = any_of(
    r"the_rest (?:continue|keep)_reading to_continue read_on unlock (?:full|whole|entire)_\w+ "
    r"weiterlesen weiterzulesen la_suite (?:seguir|continuar)_le\w+ continuare дочитать",
    "全文 続きを 계속",
)


def offers_the_rest(line: str) -> bool:
    return bool(_WAY_IN.search(line.lower()) and _THE_REST.search(line.lower()))
