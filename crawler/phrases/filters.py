"""What the options of a search form's filters say."""

from crawler.phrases.notation import Phrase

ALL = Phrase(r"""
    en  all any every\w*
    de  alle[sn]? beliebig gesamt\w*
    fr  tou(?:s|t|tes)
    es  tod[oa]s?
    ru  все любой
    ja  すべて 全て
    it  tutt[ieo]
    sv  alla
    pl  wszystkie
    zh  全部 所有\b
    ko  전체
""")
# On a checkbox that adds documents.
INCLUDES = Phrase(r"""
    en  inclu\w* also
    de  auch einschl\w* inkl\w*
    fr  inclu\w* aussi
    es  inclu\w* tambi\w+
    ru  включ\w+
    ja  を含[むめ]
""")
RECENT = Phrase(r"""
    en  last past this current\w* recent\w*
    de  letzte\w*
    fr  derni\w+
    es  [úu]ltim\w+
    ru  последн\w+
    ja  過去 最近 直近
""")
# Options such as "all words" and "title", which choose how or where the query must match.
WAY_OF_MATCHING = Phrase("""
    en  words? phrase terms fields title author relevance ^(?:and|or|not)$
    de  wörter
    fr  mots
    es  palabras
    ru  слова слов фраза
    ja  の語 フレーズ
""")
# Options that make a match looser or stricter, or have nothing to do with the results.
CLOSENESS_OF_MATCH = Phrase(r"""
    en  ~exact ~phrase ~fuzzy ~similar stem\w* ~sounds?_(?:ex|like) ~phonetic ~regex ~wildcard
    en  ~spell ~synonym ~match_case ~case.sensitive ~whole_word ~contains ~(?:starts|begins)_with
    en  ~remember ~mail
    de  ~exakt unscharf\w* beginnt_mit
    fr  ~exact commence_par
    es  ~exact empieza_por
    ru  точн(?:ое|ая) начинается_с
    ja  (?:完全|部分|前方)一致 あいまい
""")
ORDER = Phrase(r"""
    en  ~relevan ~best_match ~newest ~oldest ~a\W{1,3}z\b ~(?:a|de)scending ~per\spage
    de  ~relevan (?:auf|ab)steigend pro_seite
    fr  pertinence (?:dé)?croissant par_page
    es  ~relevan (?:a|de)scendente por_página
    ru  релевантности по_(?:возрастанию|убыванию)
    ja  関連度順 新しい順 古い順 [昇降]順
""")
# On a checkbox that takes documents away.
ONLY = Phrase("""
    en  only hide exclude
    de  nur
    fr  seulement uniquement
    es  s[oó]lo
    ru  только
    ja  のみ を除く
    nl  alleen
""")
# On a link that does something with the hits or the search, or in the names of its parameters.
ACTION = Phrase("""
    en  mark follow unfollow watch track bookmark select flag pin share send print accept agree
    de  markieren merken drucken
    fr  marquer suivre ajouter imprimer
    es  marcar seguir añadir imprimir
    ru  отметить отслеживать добавить печать
    ja  既読 フォロー 印刷
    name  action cmd
""")
