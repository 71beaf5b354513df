"""Plain words of which a whole caption may consist, for `reading/captions.py`."""

from crawler.phrases.notation import Words

SEARCH = Words("""
    en  search find lookup look filter query
    de  suche suchen finden filtern volltextsuche
    fr  recherche rechercher chercher trouver filtrer
    es  buscar busca búsqueda buscador filtrar
    ru  поиск искать найти
    ja  検索 検索する サイト内検索
    it  cerca ricerca
    pt  pesquisa pesquisar procurar
    ca  cercar
    ro  caută căutare
    nl  zoek zoeken
    sv  sök söka
    no  søk
    da  søg
    is  leita
    fi  hae haku etsi
    et  otsi
    lv  meklēt
    lt  ieškoti
    pl  szukaj wyszukaj
    cs  hledat hledej vyhledat
    sk  hľadať
    hr  traži pretraži
    sl  išči
    hu  keresés
    tr  ara arama
    id  cari
    vi  tìm
    uk  пошук шукати знайти
    bg  търсене търси
    el  αναζήτηση
    ar  بحث ابحث
    fa  جستجو
    he  חיפוש חפש
    hi  खोज खोजें
    th  ค้นหา
    zh  搜索 搜尋 搜寻 检索 檢索 查询 查詢
    ko  검색 검색하기 찾기
    sign  🔍 🔎
""")
BESIDE_SEARCH = Words("""
    en  the a for in up all site website docs documentation catalog catalogue full text quick now
    en  go start submit run open show toggle box bar field form dialog ctrl cmd k
    de  starten jetzt öffnen
    fr  lancer ouvrir la le une
    es  abrir iniciar
    it  avvia apri
    vi  kiếm
""")
MORE = Words("""
    en  more next older
    de  mehr weitere weiter nächste
    fr  suivant suivante suivants plus
    es  siguiente siguientes más próxima próximo
    ru  далее следующая ещё еще
    ja  次へ 次のページ もっと見る さらに表示
    it  successiva successivo altri
    pt  mais seguinte
    nl  volgende meer
    sv  nästa fler
    no  neste
    da  næste flere
    fi  seuraava lisää
    pl  następna więcej
    cs  další
    zh  下一页 下一頁 加载更多
    ko  다음 더 더보기
""")
BESIDE_MORE = Words("""
    en  load show view see go to the of page results hits items entries records documents
    de  laden anzeigen zeigen seite ergebnisse treffer
    fr  voir afficher charger de résultats
    es  ver cargar mostrar resultados página
    ru  показать загрузить страница
    it  pagina mostra carica risultati
    pt  carregar
    nl  toon resultaten
    sv  visa
    da  vis
    fi  näytä
    pl  pokaż strona
    ko  보기
""")
DECLINE = Words("""
    en  reject decline refuse deny dismiss close thanks necessary essential
    de  ablehnen schließen notwendige
    fr  refuser fermer
    es  rechazar
    ru  отклонить
    ja  拒否 拒否する すべて拒否
    it  rifiuta
    nl  weigeren weiger
    zh  拒绝 全部拒绝
""")
BESIDE_DECLINE = Words("""
    en  all no non only use strictly optional additional cookie cookies banner
    de  alle nur
    fr  tout tous les
    es  todo todas las
    ru  все
    it  tutto tutti
    nl  alles
""")
