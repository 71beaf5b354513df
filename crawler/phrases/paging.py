"""The labels of a pager's links. `reading/pagers/patterns.py` joins the parts."""

from crawler.phrases.notation import Phrase, Words

NEXT = Words(r"""
    en  next
    de  nächste[rs]? naechste weiter vor vorwärts
    fr  suivante?s? suiv
    es  siguientes? pr[oó]xim[oa]s?
    ru  след следующ\w+ далее дальше впер[её]д
    ja  次へ? 次のページへ? 次ページへ? 次の\d+件へ?
    it  successiv[aoie] avanti prossima
    pt  seguinte
    ca  següent
    ro  următo\w+ înainte
    nl  volgende
    sv  nästa
    da  næste
    no  neste
    fi  seuraava\w*
    et  järgmine
    lt  kitas
    lv  nākamā
    pl  następn[aey] dalej
    cs  další následující
    sk  ďalší ďalšia ďalej
    hr  sljedeća sledeća
    sl  naslednja
    hu  következő
    tr  sonraki ileri
    id  berikutnya selanjutnya seterusnya
    vi  tiếp(?:_theo)? sau
    uk  наступна далі
    bg  следваща напред
    el  επόμεν\w+
    ar  التالي التالية
    fa  بعدی بعد
    he  הבא
    hi  अगला अगले आगे
    bn  পরবর্তী
    th  ถัดไป ต่อไป
    zh  下一?[页頁] [后後]一?[页頁]
    ko  다음
""")
PAGE = Words(r"""
    en  page
    de  seite
    es  p[aá]gina
    ru  страниц\w
    ca  pàgina
    sv  sidan?
    da  side
    fi  sivu
    pl  strona
    cs  stran\w+ stránka
    hu  oldal
    tr  sayfa
    id  halaman
    vi  trang
    uk  сторінка
    el  σελίδα
    ar  الصفحة
    fa  صفحه
    he  העמוד
    hi  पृष्ठ
    bn  পাতা
    th  หน้า
    ko  페이지
""")
RESULTS = Words("""
    en  results? hits matches records items entries
    de  treffer ergebnisse
    fr  résultats
    es  resultados
""")
GO_TO = Words("""
    en  go_to(?:_the)? show view
    de  zur
    fr  aller_à_la
    es  ir_a(?:_la)?
""")

MORE_RESULTS = Phrase(rf"""
    en  (?:(?:load|show|see|view)_)?more_{RESULTS.anywhere} (?:load|show)_more
    de  weitere_(?:treffer|ergebnisse) mehr_laden
    fr  plus_de_résultats
    es  más_resultados
    ru  показать_ещ[её]
    ja  もっと見る
    zh  加载更多
""")
OLDER = Phrase("""
    en  older(?:_posts|_entries|_results)?
    de  ältere_(?:beiträge|artikel)
    fr  articles_plus_anciens
    es  entradas_(?:más_)?antiguas
    ru  (?:более_)?старые_записи
    ja  (?:古い|過去の)投稿
""")
# A link to any page but the next.
OTHER_END = Phrase("""
    en  last end first prev previous back
    de  letzte
    fr  dernière
    es  última
    ru  ~последн
    ja  最後
    zh  尾页 末页
""")
