"""What a document's page says of its files and parts, and what changes on it as time passes."""

from crawler.phrases.notation import Phrase, Words

FULL_TEXT = Phrase("""
    en  ~full.?text
    de  ~volltext
    fr  ~texte_intégral
    es  ~texto_completo
    ru  ~полный_текст
    ja  全文
""")
DOWNLOAD = Phrase("""
    en  download ~view/open
    de  ~herunterladen
    fr  ~télécharge
    es  ~descarga
    ru  ~скачать
    ja  ダウンロード
    it  ~scarica
    pt  ~baixar
    zh  下载
""")
# A download that is about the document, or is a program to read it with.
NOT_THE_CONTENT = Phrase("""
    en  cite citations? export statistics bibtex endnote ris adobe acrobat app_store
    de  zitieren exportieren
    fr  citer exporter
    es  citar exportar
    ru  цитировать экспорт
    ja  引用 エクスポート
""")
# The heading or the class of a list of other documents.
OTHER_DOCUMENTS = Phrase(r"""
    en  (?:related|similar|recommend\w*|popular|latest|recent)(?!\sversions?\b)
    en  references bibliography cited see\salso most\s(?:read|viewed|downloaded)
    en  more\s(?:from|like|by)
    de  siehe_auch ähnliche_(?:artikel|dokumente|titel)
    fr  voir_aussi (?:articles|documents)_similaires
    es  véase_también (?:artículos|documentos)_relacionados
    ru  см\._также похожие_(?:статьи|документы)
    ja  関連(?:記事|文献|項目)
    name  navbar navigation
""")
# The heading of a record's own list of the documents that it cites or changes, or that do so to it.
REFERENCES = Phrase(r"""
    en  (?<!most\s)cited cites citing references authorities ~amend ~repeal ~supersed replace[sd]
    de  ~zitiert ~geändert ~aufgehoben ersetzt
    fr  cit(?:e|ée?s?) modifi(?:e|ée?s?) ~abrog références
    es  citad[ao]s? modifica(?:d[ao]s?)? ~derog referencias
    ru  ~цитир ~изменяющ ~утратил
    ja  引用 参照 参考文献 改正 廃止
    pl  ~powołan ~zmieniając ~uchyl
""")
# The label of a column that identifies a record.
RECORD_NUMBER = Phrase("""
    en  id ref no num code key ~number ~reference ~identifier
    de  nr ~nummer ~kennung ~zeichen
    fr  nº ~numéro ~numero
    es  ~número ~código
    ru  ~номер
    ja  番号
""")

# The parts of "about 16 minutes ago" and "viewed 12 times". `reading/stable_text.py` joins them.
A_FEW = Words("""
    en  an? one a_few a_couple_of
    de  eine[mr]? wenigen
    fr  une? quelques
    es  un[ao]?s?
    pt  uma?
    nl  een
""")
UNIT_OF_AGE = Words(r"""
    en  sec\w* min\w* h(?:ou)?rs? days? weeks? months? years? [smhdwy] mo
    de  sek\w* stunden? tag(?:en)? wochen? monat(?:en)? jahr(?:en)?
    fr  heures? jours? semaines? mois ans?
    es  seg\w* horas? d[ií]as? semanas? m[eê]s(?:es|[ei])? a[ñn]n?[oi]s?
    ru  секунд\w* минут\w* час\w* д(?:ень|ня|ней) недел\w* месяц\w* года? лет
    it  or[ae] giorn[oi] settiman[ae]
    nl  uur dag(?:en)? weken maand(?:en)? jaar
""")
ROUGHLY = Words("""
    en  about over almost less_than more_than
    de  etwa
    fr  environ
""")
BEFORE_AN_AGE = Words(r"""
    de  vor
    fr  il\sy\sa
    es  hace
    pt  há
""")
AFTER_AN_AGE = Words("""
    en  ago
    ru  назад
    it  fa
    pt  atrás
    nl  geleden
""")
# A unit and "ago" together, straight after the number.
UNIT_AGO = Words(r"""
    ja  (?:秒|分|時間|日|週間|[かヶ]月|年)前
    zh  (?:分钟|小时|天|周|个月)前
    ko  (?:초|분|시간|일|주|개월|년)\s전
""")
LATELY = Words(r"""
    en  just\snow moments\sago yesterday today
    de  gerade\seben gestern heute
""")
# The heading of the second column, where the first holds labels.
VALUE_COLUMN = Words(r"""
    en  values? content details? information
    de  werte? inhalt angaben?
    fr  valeurs? contenu
    es  valor(?:es)? contenido
    ru  значени[ея]
    it  valore
    nl  waarde
    ja  値 内容
    zh  值
""")
VIEWS = Words(r"""
    en  (?:page_)?views? viewed visits? visited hits downloads? downloaded reads
    de  aufrufe aufgerufen zugriffe
    fr  vues? consultations?
    es  visitas vistas visualiza\w+
    ru  просмотр\w*
    it  visualizzazioni
    nl  bekeken
""")
# The same where no space parts it from its number.
UNSPACED_VIEWS = Words("""
    ja  閲覧
    zh  浏览 阅读
    ko  조회
""")
