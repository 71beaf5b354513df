"""The words by which a form shows its purpose, in labels and in the names of its markup."""

from crawler.reading.phrases import any_of

SEARCH = any_of(
    "find finder seek ara arama hae haku sök sok søk søg sog cari cerca cercar cauta caută otsi "
    "traži leita tìm tim_kiem look_up filter",
    "(?<!re)search srch such[ebfw] suchen cherch busca busqu búsqu pesquis procur ricerc zoek "
    "szuka hled hľad keres căut söka paieš ieško meklē pretra iskanje išči pencarian tafuta "
    "поиск найти искать ищ[еу] пошук шука знайти търс претра poisk αναζήτ بحث جستجو تلاش חיפוש חפש "
    "खोज অনুসন্ধান খুঁজ தேட ค้นหา 搜 检索 檢索 検索 查询 查詢 查找 探す 검색 찾기 kensaku sousuo",
)
QUERY = any_of(
    "q qs qt kw wd term terms words? phrase lookfor",
    "query keyword key_word fulltext full_text freetext stichwort schlagwort mots?_cl[eé] "
    "palabras?_clave trefwoord ключев 关键 關鍵 キーワード",
)
# What a form does to an account, a basket or a mailbox.
CHANGE = any_of(
    "join buy pay send post save add edit update order vote reply book_now apply_now reset "
    "senden envoyer enviar invia",
    "log_in log_on log_out sign_in sign_on sign_up sign_out regist(?:er|ration|r[ai]) subscri "
    "newsletter mailing_list list_manage password passwd forgot comment feedback contact "
    "checkout to_cart to_basket delete remove upload donat create save_search saved_search alert "
    "anmeld einlogg abonn bestell lösch speicher kommentar kontakt connexion inscri supprim "
    "suscri iscri assin inlog aanmeld zaloguj войти вход регистр подпис отправ удал "
    "登录 登入 注册 订阅 删除 ログイン 登録 送信 削除 로그인 가입 구독",
)
# A box that asks for something other than words to look for.
OTHER_BOX = any_of(
    "user mail tel phone zip url website from to date day month year min max qty page pin code "
    "subject message",
    "e_mail user_name user_id login first_name last_name captcha postcode postal "
    "quantity price amount coupon check_in check_out",
)
# Buttons that skip the list of results, or do something else with the query.
SHORTCUT = any_of("btn_i clear reset cancel advanced export download", "lucky glück chance suerte")
