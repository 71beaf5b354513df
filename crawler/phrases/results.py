"""What a site says of a search that shows no hits."""

from crawler.phrases.notation import Phrase

NOTHING_FOUND = Phrase(r"""
    en  no_(?:\w+_)?(?:results?|match(?:es)?|hits) no_matching zero_results
    en  no(?:\s\w+){1,3}\s(?:found|match(?:e[sd]|ing)?) nothing_(?:was_)?(?:found|match\w*)
    en  (?:not|\w+n't)_(?:\w+_)?(?:match|find|return|yield|produce)_any(?:thing)?
    en  (?:couldn't|could_not|didn't|did_not)_find_(?:a_match|results|what)
    de  keine?n?_(?:\w+_)?(?:\w*treffer|\w*ergebnis\w*|resultate|übereinstimmung\w*)
    de  keine?(?:\s\w+){1,3}\sgefunden nichts_gefunden
    fr  aucune?_(?:résultat|réponse|document|notice|article|produit|correspondance)s?
    fr  pas_de_résultats? rien_trouvé
    es  (?:sin|ningún|no_hay)_(?:resultado|documento)s? no_se_(?:han?_)?(?:encontr|hall)\w+
    es  no_(?:produjo|arrojó|obtuvo) nada_encontrado
    ru  ничего_не_(?:найдено|нашлось) не_дал_результатов нет_результатов
    ru  (?:результат|совпадени|документ)\w+_не_найден\w? не_найдено_(?:ни|результ\w+)
    ja  見つかりません ヒットしません 該当する.{0,20}(?:ありません|ございません)
    ja  結果[はが]ありません 一致する.{0,20}ありません
    it  nessun_(?:risultato|documento) non_ha_prodotto
    pt  (?:sem|nenhum)_(?:resultado|documento)s? não_(?:foram|foi)_encontrad\w+ não_encontr\w+
    ca  cap_resultat
    ro  niciun_rezultat
    nl  geen_(?:\w*resulta\w+|treffers) niets_gevonden
    sv  inga_(?:träffar|\w*resultat)
    no  ingen_(?:treff|\w*resultat\w*)
    fi  ei_(?:\w*tuloksia|osumia) ei_löytynyt
    pl  brak_wyników nie_znaleziono
    cs  nic_nenalezeno žádné_výsledky nebyl\w?_nalezen\w?
    sk  žiadne_výsledky
    hr  nema_rezultata
    hu  nincs_találat
    tr  sonuç_(?:bulunamadı|yok)
    id  tidak_(?:ada_hasil|ditemukan)
    vi  không_(?:tìm_thấy|có_kết_quả)
    uk  нічого_не_знайдено немає_результатів
    bg  няма_(?:намерени_)?резултати
    el  δεν_βρέθηκ\w+
    ar  لا_توجد_نتائج لم_يتم_العثور
    fa  یافت_نشد
    he  לא_נמצאו אין_תוצאות
    hi  कोई_(?:परिणाम|नतीजा)_नहीं
    th  ไม่พบ
    zh  [没沒]有?(?:找到|搜索到|检索到) 未找到 找不到 [没沒]有.{0,6}[结結]果
    zh  [无無](?:搜索|相关)?[结結]果 查無
    ko  결과가_없 찾을_수_없
""")
# On a record's tab that has little else: "There are no comments".
NONE = Phrase(r"""
    en  no none nothing not
    de  kein\w* nicht
    fr  aucune? pas
    es  no sin ning[uú]n\w*
    ru  нет не ~отсутству
    ja  ません なし
    pl  brak nie
""")
# Before "nothing found", this makes it advice, which also stands on pages that have hits.
IF = Phrase(r"""
    en  if when
    de  wenn falls
    fr  si
    es  si
    ru  если
    ja  もし
""")

# Several of these also begin "too many requests", so take that out of the text first.
TOO_MANY_RESULTS = Phrase(r"""
    en  too_many(?!_(?:\w+\s)?(?:attempts|terms|words|clauses)) too_(?:broad|general|large)
    en  (?:narrow|refine|restrict)_(?:down_)?(?:it|your|the) be_more_specific
    en  more_than_[\d,.]+_(?:\w+_)?(?:results|matches|records|entries|hits)
    en  over_[\d,.]+_(?:results|matches|records|entries|hits) exceed(?:s|ed)_the_(?:maximum|limit)
    de  zu_viele(?!_\w*versuche) zu_(?:groß|allgemein) schränken_sie
    de  mehr_als_[\d.]+_(?:treffer|einträge|ergebnisse)
    fr  trop_(?:de(?!_tentatives)|nombreu\w+|large) (?:affine|précise)[rz]_(?:votre|la)
    es  demasiad[oa]s(?!_intentos) (?:refine|acote)_(?:su|la)
    ru  слишком_много(?!_попыток)
    ja  (?<!回数が)多(?:すぎ|過ぎ)
    it  troppi_(?:risultati|record)
    pt  muitos_(?:resultados|registros)
    nl  te_veel_(?:resultaten|treffers)
    sv  för_många
    da  for_mange
    pl  zbyt_(?:wiele|dużo)
    cs  příliš_mnoho
    zh  结果过多 結果過多 结果太多
    ko  너무_많
""")
BAD_QUERY = Phrase(r"""
    en  ~syntax ~pars(?:e|ing)_(?:error|exception|fail) ~stop_word ~must_be_set ~unbalanced
    en  ~(?:cannot|could_not|failed_to|unable_to)\sparse ~result\swindow ~out\sof\srange
    en  ~(?:invalid|malformed|bad|empty|illegal|missing)\s(?:search|query|operator)
    en  ~(?:invalid|malformed|bad|empty|illegal|missing)\s(?:offset|page|param)
    en  ~too\s(?:short|long|many_(?:terms|words|clauses)|common|general|broad|large|deep)
    en  ~(?:at_least|minimum_of|more_than)\s\w+\s(?:characters|letters) ~only_the_first_[\d,]+
    en  ~(?:enter|provide|specify)\s(?:a|an|some|your)\s(?:search|query|keyword|term)
    de  ~zu\skurz ~mindestens\s\w+\s(?:zeichen|buchstaben)
    fr  ~trop_court ~au_moins\s\w+\s(?:caractères|lettres)
    es  ~demasiado_cort ~al_menos\s\w+\s(?:caracteres|letras)
    ru  ~слишком_коротк ~(?:не_менее|минимум)\s\w+\s(?:символ|букв)
    ja  短すぎ 文字以上
""")
# Of a place in the results.
EXPIRED = Phrase(r"""
    en  ~expired ~no_longer_valid ~no_search_context
    en  ~(?:invalid|unknown|bad|stale)\W{0,2}(?:cursor|scroll|session|(?:page|resumption)\W?token)
    de  ~abgelaufen
    fr  ~expiré
    es  caducad[oa] expirad[oa]
    ru  ист[её]к(?:л[ао])? устарел[ао]?
    ja  期限切れ 期限が切れ
""")
LOADING = Phrase(r"""
    en  loading please\swait
    de  wird_geladen lädt
    fr  chargement
    es  cargando
    ru  ~загрузка
    ja  読み込み中
    it  caricamento
    pt  carregando
    zh  加载中
""")
# The caption or the name of a row's button that opens its record.
VIEW = Phrase("""
    en  view show display open select more info ~detail ~profile
    de  öffnen mehr ~anzeig ~ansehen ~ansicht ~einzelheit
    fr  voir ouvrir fiche ~affich ~consult ~détail
    es  ver abrir ficha ~mostra ~visualiz ~detall
    ru  ~показ ~смотр ~открыть ~подробн
    ja  表示 詳細 閲覧
    it  vedi apri scheda ~dettagl
    pt  exibir ~detalh
    nl  ~toon tonen ~bekijk ~inzien
    pl  ~pokaż ~zobacz ~szczegół ~wyświetl
    cs  ~zobraz
    sv  visa ~detalj
    da  vis
    fi  näytä avaa
    tr  ~görüntüle ~göster ~detay
    zh  查看 详情 詳情
    ko  보기 상세
    ar  عرض ~تفاصيل
""")
