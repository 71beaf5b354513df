"""Tells whether a caption or a name says nothing but "search", "more" or "no".

Every word must be known. "Save search" has a word for searching in every language, and no list
could hold all the words for saving.
"""

import re

from crawler.reading.html import name_words
from crawler.reading.phrases import word_set

_SEARCH = word_set(
    "search find lookup look filter query suche suchen finden filtern volltextsuche recherche "
    "rechercher chercher trouver filtrer buscar busca búsqueda buscador filtrar pesquisa pesquisar "
    "procurar cerca cercar ricerca zoek zoeken sök söka søk søg hae haku etsi szukaj wyszukaj "
    "hledat hledej vyhledat hľadať keresés caută căutare ara arama cari otsi meklēt ieškoti traži "
    "pretraži išči leita tìm поиск искать найти пошук шукати знайти търсене търси αναζήτηση بحث "
    "ابحث جستجو חיפוש חפש खोज खोजें ค้นหา 検索 検索する サイト内検索 搜索 搜尋 搜寻 检索 檢索 查询 "
    "查詢 검색 검색하기 찾기 🔍 🔎"
)
_WITH_SEARCH = word_set(
    "the a for in up all site website docs documentation catalog catalogue full text quick now go "
    "start submit run open show toggle box bar field form dialog ctrl cmd k starten jetzt öffnen "
    "lancer ouvrir la le une abrir iniciar avvia apri kiếm"
)
_MORE = word_set(
    "more next older mehr weitere weiter nächste suivant suivante suivants plus siguiente "
    "siguientes más mais próxima próximo seguinte successiva successivo altri volgende meer nästa "
    "fler neste næste flere seuraava lisää następna więcej další далее следующая ещё еще 次へ "
    "次のページ もっと見る さらに表示 下一页 下一頁 加载更多 다음 더 더보기"
)
_WITH_MORE = word_set(
    "load show view see go to the of page results hits items entries records documents laden "
    "anzeigen zeigen seite ergebnisse treffer voir afficher charger de résultats ver cargar "
    "carregar mostrar resultados página pagina mostra carica risultati toon resultaten visa vis "
    "näytä pokaż strona показать загрузить страница 보기"
)
_DECLINE = word_set(
    "reject decline refuse deny dismiss close thanks necessary essential ablehnen schließen "
    "notwendige refuser fermer rechazar rifiuta weigeren weiger отклонить 拒否 拒否する すべて拒否 "
    "拒绝 全部拒绝"
)
_WITH_DECLINE = word_set(
    "all no non only use strictly optional additional cookie cookies banner alle nur tout tous les "
    "todo todas las tutto tutti alles все"
)
# What authors call a search button beside "search", and a request that only reads.
_WITH_SEARCH_NAME = _WITH_SEARCH | word_set(
    "btn button icon svg img link label trigger toggler opener doc nav navbar header top main "
    "global mobile desktop wrapper container outline outlined solid lucide glyphicon glass"
)
_SEARCH_NAME = _SEARCH | word_set("docsearch searchbox searchbar magnifier magnify magnifying")
_READING_NAME = _SEARCH | _MORE | word_set("msearch queries results page scroll suggest facets")
_DIVIDERS = re.compile(r"[\s\d.,:;!?/()\[\]…⌘+_\-–<>‹›«»→↓❯\ufe0f]+")


def only_searches(caption: str) -> bool:
    return _says_only(caption, _SEARCH, _WITH_SEARCH)


def only_pages(caption: str) -> bool:
    return _says_only(caption, _MORE, _WITH_MORE)


def only_declines(caption: str) -> bool:
    return _says_only(caption, _DECLINE, _WITH_DECLINE)


def only_names_search(name: str) -> bool:
    """Says so of one id or class, such as `js-search-toggle`."""
    return _says_only(_without_prefixes(name), _SEARCH_NAME, _WITH_SEARCH_NAME)


def only_names_reading(name: str) -> bool:
    """Says so of one part of a path, such as `getSearchResults.php`."""
    others = _WITH_SEARCH | _WITH_MORE | {"get", "fetch", "multi", "ajax", "api"}
    return _says_only(_without_prefixes(name.partition(".")[0]), _READING_NAME, others)


def _without_prefixes(name: str) -> str:
    return " ".join(word for word in name_words(name).split() if len(word) > 2)


def _says_only(text: str, meaning: frozenset[str], others: frozenset[str]) -> bool:
    words = set(_DIVIDERS.split(text.lower())) - {""}
    return bool(words & meaning) and words - meaning <= others
