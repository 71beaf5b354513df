"""The parts of the sentences that state a number of matches. `reading/totals.py` joins them."""

from crawler.phrases.notation import Words

SCALES = {
    **dict.fromkeys(["k", "thousand", "тыс", "тыс.", "千", "천"], 10**3),
    **dict.fromkeys(["万", "萬", "만"], 10**4),
    **dict.fromkeys(["m", "million", "millions", "millionen", "millones", "mio.", "млн"], 10**6),
    **dict.fromkeys(["亿", "億"], 10**8),
}

ABOUT = Words(r"""
    en  about around approx\.? approximately roughly over more_than at_least estimated nearly
    de  ca\.? circa etwa ungefähr rund über mehr_als mindestens
    fr  environ plus_de près_de
    es  cerca_de aproximadamente alrededor_de unos más_de
    ru  около примерно более свыше
    ja  約
    it  più_di oltre
    pt  mais_de
    nl  ongeveer meer_dan
    sv  ungefär cirka omkring
    fi  noin
    pl  około ponad
    cs  přibližně
    tr  yaklaşık
    id  sekitar
    vi  khoảng
    uk  близько понад
    el  περίπου
    ar  حوالي
    hi  लगभग
    th  ประมาณ
    zh  大?约 大約 超过
    ko  약
    sign  [~≈≥] >=?
""")
EXACTLY = Words("""
    en  exactly a_total_of total
    de  insgesamt genau
    fr  un_total_de
    es  un_total_de
    nl  totaal
    sv  totalt
""")
OR_MORE = Words("""
    en  or_more
    ja  以上 余
    zh  多
    ko  이상 여
""")
# As in "1 to 10 of 85".
TO = Words("""
    sign  [-‐‑–—−~〜]
    en  to through thru
    de  bis
    fr  à
    es  a al
    ru  до по
    ja  から
    pt  até
    nl  tot t/m
    sv  till
    no  til
    pl  do
    ar  إلى
    zh  至 到
""")
OF = Words("""
    en  out_of of from
    de  von aus
    fr  sur de des
    es  de
    ru  из от
    it  di su
    nl  van
    sv  av
    da  af
    pl  z ze
    ro  din
    id  dari
    vi  trong
    uk  з від
    el  από
    ar  من
    fa  از
    he  מתוך
    th  จาก
    sign  /
""")
# "Of", where the total comes first.
AMONG = Words("""
    ja  中 のうち
    tr  sonuçtan
    ko  중
""")
SHOWING = Words("""
    en  showing displaying viewing
    de  zeige
    fr  affichage_de
    es  mostrando
    ru  показано
""")
# These stand between a number and what it counts.
COUNTER = Words("""
    ja  件目? 個
    zh  条 條 个 项 項 筆 篇
    ko  건 개
""")
SEARCHED = Words("""
    ja  検索 該当 ヒット 見つか 結果 資料
    zh  结果 搜索 搜尋 检索 檢索 记录 記錄
    ko  검색 결과
""")
KIND_OF_RESULTS = Words("""
    en  search total matching relevant
    de  passende
    fr  de
""")
RESULTS = Words(r"""
    en  result(?:s|\(s\))? match(?:es|\(es\))? hits?
    de  (?:such)?treffern? (?:such)?ergebnis(?:sen?)?
    fr  résultat(?:s|\(s\))? réponses?
    es  resultados? coincidencias
    ru  результат\w* совпадени\w
    ja  検索結果
    it  risultat[oi]
    ca  resultats?
    ro  rezultat\w*
    nl  (?:zoek)?resulta(?:at|ten) treffers
    sv  träff(?:ar)?
    no  resultater treff
    fi  tulos(?:ta)? hakutulosta osumaa
    pl  wynik\w*
    cs  výsled\w+
    hu  találat
    tr  sonuç
    id  hasil
    vi  kết_quả
    bg  резултат\w*
    el  αποτελέσματα
    ar  نتيجة نتائج
    fa  نتیجه
    he  תוצאות
    hi  परिणाम
    th  ผลลัพธ์
    zh  搜索结果 搜尋結果
    ko  검색_결과
""")
THINGS = Words(r"""
    en  rows? records? documents? items? entry entries articles? products? books? titles?
    en  publications? papers? datasets? objects? jobs? listings? files? images?
    de  dokumente? einträge artikel datensätze titel
    fr  notices? produits?
    es  documentos? registros? artículos? productos?
    ru  документ\w* запис\w+ товар\w*
    it  documenti articoli
    nl  documenten
    tr  kayıt
    th  รายการ
""")
# As in "85 records for moss".
AFTER_THINGS = Words("""
    en  where for with sorted
    de  für
    fr  pour
    es  para
""")
FOUND = Words("""
    en  found matched returned yielded retrieved
    de  gefunden ergab
    fr  trouvée?s?
    es  encontrad[oa]s? encontraron
    ru  найден[оаы]? нашлось
    it  trovat[ioe]
    nl  gevonden
    sv  hittades
    da  fundet
    no  funnet
    fi  löytyi
    pl  znaleziono
    cs  nalezeno
    tr  bulundu
    id  ditemukan
    uk  знайдено
    bg  намерени
    el  βρέθηκαν
    th  พบ
    zh  找到(?:相关|相關)?(?:结果|結果)?了? 检索到 搜索到
""")
IN_ALL = Words("""
    en  total(?:_of)?
    de  insgesamt gesamt
    ru  всего
    ja  全 合計
    it  totale?
    nl  totaal
    sv  totalt
    tr  toplam
    zh  共有?计?
    ko  총
""")
PAGES = Words(r"""
    en  pages?
    de  seiten?
    es  p[aá]ginas?
    ru  страниц\w* стр\.
    ja  ページ 頁
    it  pagin[ae]
    nl  pagina's
    sv  sid(?:a|or|er?)
    pl  stron\w*
    cs  stran\w*
    tr  sayfa
    zh  页
    ko  페이지
""")
# Before or after a number, these make it a page, a page size, the query, or the whole collection.
BEFORE_ANOTHER_NUMBER = Words("""
    en  pages? first top next previous prev last up_to only max maximum limited_to show view
    en  display per for searching search among in within across contains
    de  seite für ersten nächsten? weitere
    fr  pour premiers
    es  p[aá]gina para
    ru  страница
    ja  前 次の 前の 上位
    zh  每页显?示? 每頁
""")
AFTER_ANOTHER_NUMBER = Words(r"""
    en  \(s\)_in\b per\b /_page a_page on_this_page at_a_time indexed searched selected
    en  in_(?:the|our|your)?_(?:index|collection|database|cart|basket|archive)
    en  (?:milli)?sec(?:ond)?s?\b ms\b
    de  pro\b
    fr  par_page
    es  por_p[aá]g
    ru  на_стран
    ja  件?ずつ
    pl  na_stron
    zh  /_[页頁] [条條]/[页頁]
    sign  %
""")
