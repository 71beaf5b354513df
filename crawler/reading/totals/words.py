"""The words that stand round a total. All are patterns for lower-case text."""

from crawler.reading.phrases import either


def _words(spaced: str, unspaced: str = "(?!)") -> str:
    """Words with no letter on either side, or words of scripts that need no such gap."""
    return rf"(?:(?<![^\W\d]){either(spaced)}(?![^\W\d])|{either(unspaced)})"


SCALES = {
    **dict.fromkeys(["k", "thousand", "тыс", "тыс.", "千", "천"], 10**3),
    **dict.fromkeys(["万", "萬", "만"], 10**4),
    **dict.fromkeys(["m", "million", "millions", "millionen", "millones", "mio.", "млн"], 10**6),
    **dict.fromkeys(["亿", "億"], 10**8),
}
SCALE = either(" ".join(sorted(SCALES, key=len, reverse=True)).replace(".", r"\.")) + "(?![a-zа-я])"

ABOUT = _words(
    r"about around approx\.? approximately roughly over more_than at_least estimated nearly "
    r"ca\.? circa etwa ungefähr rund über mehr_als mindestens environ plus_de près_de cerca_de "
    "aproximadamente alrededor_de unos más_de mais_de più_di oltre ongeveer meer_dan ungefär "
    "cirka omkring noin około ponad přibližně yaklaşık sekitar khoảng около примерно более "
    "свыше близько понад περίπου حوالي",
    "~ ≈ >=? ≥ 大?约 大?約 超过 약 ประมาณ लगभग",
)
EXACTLY = _words("exactly a_total_of total insgesamt genau un_total_de totaal totalt")
OR_MORE = either("or_more 以上 余 多 이상 여")
TO = either("[-‐‑–—−~〜] to through thru bis à a al até tot t/m till til do до по إلى 至 到 から")
OF = _words(
    "out_of of from von aus sur de des di su van av af z "
    "ze из з от від από din dari trong من מתוך از",
    "/ จาก",
)
AMONG = either("中 のうち 중 sonuçtan")
SHOWING = _words("showing displaying viewing zeige affichage_de mostrando показано")
UNIT = either("件目? 条 條 个 個 项 項 筆 篇 건 개")
SEARCHED = either("検索 該当 ヒット 見つか 結果 结果 搜索 搜尋 检索 檢索 记录 記錄 資料 검색 결과")
KIND = _words("search total matching relevant de passende")
RESULTS = _words(
    r"result(?:s|\(s\))? match(?:es|\(es\))? hits? (?:such)?treffern? (?:such)?ergebnis(?:sen?)? "
    r"résultat(?:s|\(s\))? réponses? resultados? resultats? coincidencias risultat[oi] "
    "(?:zoek)?resulta(?:at|ten) treffers resultater träff(?:ar)? treff tulos(?:ta)? hakutulosta "
    r"osumaa wynik\w* výsled\w+ találat rezultat\w* sonuç hasil kết_quả результат\w* резултат\w* "
    r"совпадени\w αποτελέσματα نتيجة نتائج نتیجه תוצאות",
    "परिणाम ผลลัพธ์ 検索結果 搜索结果 搜尋結果 검색_결과",
)
THINGS = _words(
    "rows? records? documents? items? entry entries articles? products? books? titles? "
    "publications? papers? datasets? objects? jobs? listings? files? images? "
    "dokumente? einträge artikel datensätze titel notices? produits? documentos? registros? "
    r"artículos? productos? documenti articoli documenten документ\w* запис\w+ товар\w* kayıt",
    "รายการ",
)
AFTER_THINGS = rf"(?:\(s\))?(?:\W*$| ?[|(·—]| {either('where for with sorted für pour para')} )"
FOUND = _words(
    r"found matched returned yielded retrieved gefunden ergab trouvée?s? encontrad[oa]s? "
    r"encontraron trovat[ioe] gevonden hittades fundet funnet löytyi znaleziono nalezeno bulundu "
    r"ditemukan найден[оаы]? нашлось знайдено намерени βρέθηκαν",
    "找到(?:相关|相關)?(?:结果|結果)?了? 检索到 搜索到 พบ",
)
TOTAL = _words(
    "total(?:_of)? totale? insgesamt gesamt totaal totalt всего toplam", "共有?计? 全 총 合計"
)

_PAGES = _words(
    r"pages? seiten? p[aá]ginas? pagin[ae] pagina's sid(?:a|or|er?) stron\w* stran\w* sayfa "
    r"страниц\w* стр\.",
    "页 頁 ページ 페이지",
)
# Before or after a number, these make it a page, a page size, the query, or the whole collection.
NOT_AFTER = _words(
    "pages? seite p[aá]gina страница first top next previous prev last up_to only max "
    "maximum limited_to show view display per for für pour para searching search among in "
    "within across contains ersten nächsten? weitere premiers",
    "每页显?示? 每頁 前 次の 前の 上位",
)
NOT_BEFORE = "(?:{}|{})".format(
    rf"{_PAGES}(?! (?:{FOUND}|match))",
    either(
        r"\(s\)_in\b per\b pro\b par_page por_p[aá]g na_stron "
        r"на_стран /_(?:page|页|頁) a_page on_this_page "
        r"at_a_time indexed searched selected in_(?:the|our|your)?_(?:index|collection|database|"
        r"cart|basket|archive) (?:milli)?sec(?:ond)?s?\b ms\b % 件?ずつ [条條]/[页頁]"
    ),
)
