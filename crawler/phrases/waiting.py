"""How a site says that we ask too often, and how long we should wait."""

from crawler.phrases.notation import Phrase, Words

# None is one ordinary word, since a page may repeat the word that was searched for.
TOO_MANY_REQUESTS = Phrase(r"""
    en  too_many_(?:requests|searches|queries|connections) (?:was|is|are|been|being)_throttled
    en  ~(?:(?:rate|request)-?_limit|quota)s?-?_(?:\w+\s){0,3}(?:exceeded|reached|hit\b)
    en  (?:exceed\w*|reached|hit|over)\s(?:\w+\s){0,3}(?:rate|request)-?_limit\w* ~rate-?_limited
    en  (?:exceeded|reached)_the_maximum_number_of_(?:requests|searches|queries) slow\sdown
    name  ~throttle_violation ~over_query_limit
    de  zu_viele_(?:\w*anfragen|\w*abfragen|zugriffe|\w*aufrufe|anforderungen|verbindungen)
    de  (?:anfrage|abfrage|zugriffs|raten?)n?-?(?:limit|kontingent)\s(?:\w+\s){0,3}überschritten
    de  (?:anfrage|abfrage|zugriffs|raten?)n?-?(?:limit|kontingent)\s(?:\w+\s){0,3}erreicht
    de  anzahl_(?:der|an|von)_(?:\w+\s)?\w*(?:anfragen|zugriffe)\s(?:\w+\s){0,3}überschritten
    fr  trop_(?:grand_nombre_)?de_(?:requêtes|demandes|recherches|connexions)
    fr  (?:limite|quota|nombre_maxim\w+)_de_(?:requêtes|débit)\s(?:\w+\s){0,3}(?:dépass|atteint)\w*
    fr  (?:dépassé|atteint)\s(?:\w+\s){1,4}de_requêtes
    es  demasiadas_(?:solicitudes|peticiones|consultas|búsquedas|conexiones)
    es  límite_de_(?:solicitudes|peticiones|consultas)\s(?:\w+\s){0,3}(?:exced|super|alcanz)[ai]do
    es  (?:exced|super|alcanz)\w+\s(?:\w+\s){1,3}de_(?:solicitudes|peticiones|consultas)
    ru  слишком_(?:много|част\w+)_(?:запрос|обращени|подключени)\w+
    ru  (?:превы[шс]|исчерпа)\w+\s(?:\w+\s){1,3}(?:запросов|обращений)
    ru  лимит_(?:запросов|обращений)_(?:превышен|исчерпан)
    ja  (?:リクエスト|アクセス|要求|接続|検索回数)(?:の?回?数|頻度)?が(?:多|高)(?:すぎ|過ぎ)
    ja  (?:リクエスト|アクセス|検索回数|レート).{0,6}(?:上限|制限)(?:を超|に達) アクセスが集中
    it  troppe_richieste
    pt  muit[ao]s_(?:solicitações|requisições|pedidos)
    nl  te_veel_(?:verzoeken|aanvragen)
    pl  zbyt_(?:wiele|dużo)_(?:żądań|zapytań)
    cs  příliš_mnoho_požadavků
    sv  för_många_förfrågningar
    da  for_mange_(?:anmodninger|forespørsler)
    zh  (?:请求|請求|访问|訪問)(?:次数|次數)?(?:过多|過多|太多|过于频繁|過於頻繁|太频繁)
    ko  요청이_너무_많 너무_많은_요청
""")
# Only its name. A "query limit" is as often one on a page's size.
RATE_LIMIT = Phrase(r"""
    en  rate-?_limit\w*
    de  raten(?:begrenzung|limit) anfragen?limit
    fr  limit(?:e|ation)_d[eu]_(?:débit|requêtes)
    es  límite_de_(?:tasa|solicitudes|peticiones)
    ru  (?:лимит|ограничение_частоты)_запросов
    ja  レート制限 レートリミット
""")
COME_BACK = Phrase(r"""
    en  ~try_again retry ~please_wait
    de  versuchen?_(?:sie_)?es (?:erneut|später|wieder|nochmal)_versuchen warten_sie
    de  bitte\s(?:\S+\s){0,3}warten?
    fr  r[ée]essaye[rz] patiente[rz] veuillez_attendre attendez
    es  (?:re)?int[eé]nt[ae](?:lo)? vuelv[ae]_a_intentar(?:lo)? esper[ae]
    ru  повторите попробуйте подождите
    ja  再試行 お待ち 待って (?:再度|もう一度).{0,8}(?:試し|アクセス|実行) 時間を(?:おい|置い|空け)
    it  riprova(?:re)?
    pt  tente_novamente aguarde
    nl  probeer_het
    zh  稍[后後候] 重[试試]
    ko  다시_시도
""")
# Beside a complaint about the rate, this shows a challenge, which no wait ends.
TEST_FOR_PEOPLE = Phrase(r"""
    en  ~captcha human not_a_robot
    de  ein_mensch kein_roboter
    fr  humain pas_un_robot
    es  humano un_robot
    ru  капч\w+ не_робот вы_человек
    ja  ロボットでは 人間である 画像認証
""")

# The words on either side of the time in "try again in 30 seconds" and "30 Sekunden warten".
BEFORE_A_WAIT = Words(r"""
    en  (?:try_again|retry|available|resets?)_(?:in|after) wait(?:_for)?(?:_at_least)?
    de  (?:versuchen?_(?:sie_)?es|erneut_versuchen)\s(?:\w+\s){0,3}(?:in|nach)
    de  warten?(?:_sie)?(?:_bitte)?(?:_noch|_mindestens)? wartezeit:?
    fr  r[ée]essaye[rz]_(?:dans|après|d'ici) (?:patiente[rz]|attend(?:ez|re))(?:_au_moins|_encore)?
    es  (?:re)?int[eé]nt\w+\s(?:\w+\s){0,2}(?:en|dentro_de|después_de|tras)
    es  esper[ae]r?(?:_al_menos)?
    ru  (?:повтор|попроб)\w+\s(?:\w+\s){0,3}через подожд\w+(?:_ещ[её]|_не_менее)?
    it  riprova(?:re)?_[tf]ra
    pt  tente_novamente_em aguarde
    nl  probeer_het\s(?:\w+\s){0,2}over
    zh  等待
""")
AFTER_A_WAIT = Words(r"""
    de  (?:lang_)?warten (?:erneut|wieder|noch_einmal|nochmal)_versuchen
    ja  (?:ほど|程度?|以上|くらい)?(?:お?待|おいて|置いて|空けて)
    ja  (?:ほど|程度?|以上)?(?:後|経って|経過).{0,8}(?:再|もう一度|お試し)
    zh  [后後]再?重?[试試]
    ko  후에?_다시
""")
ROUGHLY = Words(r"""
    en  about
    de  etwa ca\.
    fr  environ
    es  unos
    ru  примерно
""")
ONE = Words(r"""
    en  an?\s one
    de  eine[mnr]?
    fr  une?\s
    es  una?\s
    ru  одну один (?=минуту|час\b|сутки)
    ja  一
""")
AND = Words(r"""
    en  and
    de  und
    fr  et
    es  y
    ru  и
""")
MILLISECONDS = Words(r"""
    en  milliseconds? ms
    de  millisekunden?
    fr  millisecondes?
    es  milisegundos?
    ru  миллисекунд[уы]? мс
    ja  ミリ秒
""")
SECONDS = Words(r"""
    en  seconds? secs? s
    de  sekunden? sek
    fr  secondes?
    es  segundos? seg
    ru  секунд[уы]? сек с
    ja  秒間?
    it  second[oi]
    nl  seconden
    zh  秒[钟鐘]
    ko  초
""")
MINUTES = Words(r"""
    en  minutes? mins? m
    de  minuten?
    fr  minutes? mn
    es  minutos?
    ru  минут[уы]? мин
    ja  分間?
    it  minuti
    zh  分[钟鐘]
    ko  분
""")
HOURS = Words(r"""
    en  hours? h
    de  stunden? std
    fr  heures?
    es  horas?
    ru  час(?:а|ов)? ч
    ja  時間
    it  or[ae]
    nl  uur
    zh  小[时時]
    ko  시간
""")
