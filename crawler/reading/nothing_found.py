"""The sentences by which a page says that its query found nothing."""

import re

from crawler.reading.html import Page, ancestors, attribute
from crawler.reading.page_regions import in_entry
from crawler.reading.phrases import any_of

MAX_LINE = 300  # a longer line is prose

_HIDING_CLASS = re.compile(r"(?:^|\s)(?:hidden|hide|d-none|is-hidden)(?:\s|$)")
_NOTHING = any_of(
    r"no_(?:\w+_)?(?:results?|match(?:es)?|hits) no_matching "
    r"no(?:\s\w+){1,3}\s(?:found|match(?:e[sd]|ing)?) nothing_(?:was_)?(?:found|match\w*) "
    r"(?:not|\w+n['’]t)_(?:\w+_)?(?:match|find|return|yield|produce)_any(?:thing)? zero_results "
    r"(?:couldn['’]t|could_not|didn['’]t|did_not)_find_(?:a_match|results|what) "
    r"keine?n?_(?:\w+_)?(?:\w*treffer|\w*ergebnis\w*|resultate|übereinstimmung\w*) "
    r"keine?(?:\s\w+){1,3}\sgefunden nichts_gefunden "
    r"aucune?_(?:résultat|réponse|document|notice|article|produit|correspondance)s? "
    r"pas_de_résultats? rien_trouvé (?:sin|ningún|no_hay|sem|nenhum)_(?:resultado|documento)s? "
    r"no_se_(?:han?_)?(?:encontr|hall)\w+ no_(?:produjo|arrojó|obtuvo) nada_encontrado "
    r"não_(?:foram|foi)_encontrad\w+ não_encontr\w+ nessun_(?:risultato|documento) "
    r"non_ha_prodotto cap_resultat geen_(?:\w*resulta\w+|treffers) niets_gevonden "
    r"inga_(?:träffar|\w*resultat) ingen_(?:treff|\w*resultat\w*) ei_(?:\w*tuloksia|osumia) "
    r"ei_löytynyt brak_wyników nie_znaleziono nic_nenalezeno žádné_výsledky žiadne_výsledky "
    r"nebyl\w?_nalezen\w? nincs_találat niciun_rezultat nema_rezultata sonuç_(?:bulunamadı|yok) "
    r"tidak_(?:ada_hasil|ditemukan) không_(?:tìm_thấy|có_kết_quả) ничего_не_(?:найдено|нашлось) "
    r"не_дал_результатов нет_результатов (?:результат|совпадени|документ)\w+_не_найден\w? "
    r"не_найдено_(?:ни|результ\w+) нічого_не_знайдено "
    r"немає_результатів няма_(?:намерени_)?резултати "
    r"δεν_βρέθηκ\w+ لا_توجد_نتائج لم_يتم_العثور یافت_نشد לא_נמצאו אין_תוצאות",
    "見つかりません ヒットしません 該当する.{0,20}(?:ありません|ございません) 結果[はが]ありません "
    "一致する.{0,20}ありません "
    "[没沒]有?(?:找到|搜索到|检索到) 未找到 找不到 [没沒]有.{0,6}[结結]果 "
    "[无無](?:搜索|相关)?[结結]果 查無 결과가_없 찾을_수_없 ไม่พบ कोई_(?:परिणाम|नतीजा)_नहीं",
)
# Advice and half-answers that stand on pages which do have hits.
_NOT_FINAL = re.compile(r"\b(?:if|when|wenn|falls|si|если)\b|\?$|no (?:page )?(?:title|text) match")


def denies_matches(page: Page) -> bool:
    for line in page.lines:
        if len(line.text) > MAX_LINE or line.is_links:
            continue
        text = line.text.lower()
        found = _NOTHING.search(text)
        if not found or in_entry(line.start) or _NOT_FINAL.search(text[: found.end() + 1]):
            continue
        classes = (attribute(node, "class") for node in ancestors(line.start, 4))
        if not any(map(_HIDING_CLASS.search, classes)):
            return True
    return False
