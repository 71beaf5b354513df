"""The sentences by which a site says that a query has more matches than it will show."""

from crawler.reading.phrases import any_of

_TOO_MANY = any_of(
    r"too_many(?!_(?:requests|attempts|connections|searches|queries|terms|words|clauses)) "
    r"too_(?:broad|general|large) (?:narrow|refine|restrict)_(?:down_)?(?:it|your|the) "
    r"be_more_specific exceed(?:s|ed)_the_(?:maximum|limit) "
    r"more_than_[\d,.]+_(?:\w+_)?(?:results|matches|records|entries|hits) "
    r"over_[\d,.]+_(?:results|matches|records|entries|hits) zu_(?:groß|allgemein) schränken_sie "
    r"(?:affine|précise)[rz]_(?:votre|la) (?:refine|acote)_(?:su|la) "
    r"zu_viele(?!_anfragen) mehr_als_[\d.]+_(?:treffer|einträge|ergebnisse) "
    r"trop_(?:de(?!_requêtes)|nombreu\w+|large) demasiad[oa]s(?!_(?:solicitudes|peticiones)) "
    r"muitos_(?:resultados|registros) troppi_(?:risultati|record) te_veel_(?:resultaten|treffers) "
    r"för_många for_mange zbyt_(?:wiele|dużo) příliš_mnoho слишком_много(?!_запросов)",
    "多すぎ 结果过多 結果過多 结果太多 너무_많",
)


def says_too_many(message: str) -> bool:
    return bool(_TOO_MANY.search(message.lower()))
