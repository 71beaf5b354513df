"""The words by which a form shows its purpose, in labels and in the names of its markup."""

from crawler.reading.phrases import any_of

SEARCH = any_of(
    "find finder seek ara arama hae haku sök sok søk søg sog cari cerca cercar cauta caută otsi "
    "traži leita tìm tim_kiem look_up filter",
    "(?<!re)search srch such[ebfw] suchen cherch busca busqu búsqu pesquis procur ricerc zoek "
    "szuka hled hľad keres căut söka paieš ieško meklē pretra iskanje išči pencarian tafuta "
    "поиск найти искать ищ[еу] пошук шука знайти търс претра poisk αναζήτ بحث جستجو تلاش חיפוש חפש "
    "खोज অনুসন্ধান খুঁজ தேட ค้นหา 搜 检索 檢索 検索 "
    "查询 查詢 查寻 查找 探す 검색 찾기 kensaku sousuo",
)
QUERY = any_of(
    "q qs qt kw wd term terms words? phrase lookfor",
    "query keyword key_word fulltext full_text freetext stichwort schlagwort mots?_cl[eé] "
    "palabras?_clave trefwoord ключев 关键 關鍵 キーワード",
)
SHOW = any_of(
    "show list view display browse voir ver",
    "anzeig abfrag affich mostra consult visualiz toon показ",
)
# What a form does to an account, a basket or a mailbox.
_CHANGING = any_of(
    "join buy pay save add edit vote reply put patch",
    "log_in log_on log_out sign_in sign_on sign_up sign_out subscri list_manage password passwd "
    "forgot checkout to_cart to_basket delete remove upload donat create notify anmeld einlogg "
    "abonn bestell lösch speicher connexion s.inscri supprim enregistrer suscri guardar iscriv "
    "inlog aanmeld zaloguj войти подпис удал "
    "сохран 登录 登入 订阅 删除 保存 ログイン 削除 로그인 구독",
)
# These change something too, unless they are what is searched: "Search the register".
_ERRANDS = any_of(
    "post order book_now apply_now",
    "regist newsletter mailing_list comment feedback contact enquir inquir alert kommentar kontakt "
    "inscri assin вход регистр 注册 登録 가입",
)
# Boxes of an advanced form that also take plain words.
WORDS_BOX = any_of(
    "title titel titre titulo authors? users searchuser abstract subject description tags?",
    "fulltext",
)
# A box that asks for something other than words to look for.
OTHER_BOX = any_of(
    "user url website from to date day month year min max qty page pin code message number",
    "user_name user_id first_name last_name quantity price amount check_in check_out",
)
# A box for the visitor's own details, whatever its button says.
PERSONAL_BOX = any_of("mail tel phone zip", "e_mail zip_code post_code postal login captcha coupon")
# Buttons that skip the list of results, or do something else with the query.
SHORTCUT = any_of("btn_i clear reset cancel advanced export download", "lucky glück chance suerte")


def means_change(words: str) -> bool:
    return bool(_CHANGING.search(words) or (_ERRANDS.search(words) and not SEARCH.search(words)))
