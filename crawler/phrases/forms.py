"""What a form is for, by its labels and the names in its markup."""

from crawler.phrases.notation import Phrase

SEARCH = Phrase("""
    en  find finder seek look_up filter ~(?<!re)search
    de  ~such[ebfw]
    fr  ~cherch
    es  ~busca ~busqu ~búsqu
    ru  ~поиск ~найти ~искать ~ищ[еу]
    ja  検索 探す
    it  cerca ~ricerc
    pt  ~pesquis ~procur
    ca  cercar
    ro  cauta caută ~căut
    nl  ~zoek
    sv  sök sok ~söka
    no  søk
    da  søg sog
    is  leita
    fi  hae haku
    et  otsi
    lt  ~paieš ~ieško
    lv  ~meklē
    pl  ~szuka
    cs  ~hled
    sk  ~hľad
    hr  traži ~pretra
    sl  ~iskanje ~išči
    hu  ~keres
    tr  ara arama
    id  cari ~pencarian
    vi  tìm tim_kiem
    sw  ~tafuta
    uk  ~пошук ~шука ~знайти
    bg  ~търс
    sr  ~претра
    el  ~αναζήτ
    ar  ~بحث
    fa  ~جستجو
    ur  ~تلاش
    he  ~חיפוש ~חפש
    hi  खोज
    bn  অনুসন্ধান খুঁজ
    ta  தேட
    th  ค้นหา
    zh  搜 检索 檢索 查询 查詢 查寻 查找
    ko  검색 찾기
    name  ~srch ~poisk ~kensaku ~sousuo
""")
# One word of a link to the page with the form. "Find us" leads elsewhere.
SEARCH_PAGE = Phrase("""
    en  search
    de  suche
    fr  recherche
    es  buscar búsqueda
    ru  поиск
    ja  検索
    it  cerca
    nl  zoeken
    zh  搜索
    ko  검색
""")
QUERY = Phrase("""
    en  term terms words? phrase ~query ~keyword ~key_word ~fulltext ~full_text ~freetext
    de  ~stichwort ~schlagwort
    fr  ~mots?_cl[eé]
    es  ~palabras?_clave
    ru  ~ключев
    ja  キーワード
    nl  ~trefwoord
    zh  关键 關鍵
    name  q qs qt kw wd lookfor
""")
SHOW = Phrase("""
    en  show list view display browse
    de  ~anzeig ~abfrag
    fr  voir ~affich ~consult
    es  ver ~mostra ~visualiz
    ru  ~показ
    ja  表示
    nl  ~toon
""")
GET = Phrase("""
    en  get open read retrieve
    de  öffnen abrufen lesen ansehen
    fr  ouvrir obtenir lire
    es  abrir obtener leer
    ru  открыть получить читать
    ja  開く 取得 閲覧
""")
# What a form does to an account, a basket or a mailbox.
CHANGE = Phrase("""
    en  join buy pay save add edit vote reply ~log_in ~log_on ~log_out ~sign_in ~sign_on ~sign_up
    en  ~sign_out ~subscri ~password ~forgot ~checkout ~to_cart ~to_basket ~delete ~remove
    en  ~upload ~donat ~create ~notify
    de  ~anmeld ~einlogg ~abonn ~bestell ~lösch ~speicher
    fr  ~connexion ~s.inscri ~supprim ~enregistrer
    es  ~suscri ~guardar
    ru  ~войти ~подпис ~удал ~сохран
    ja  ログイン 削除 保存
    it  ~iscriv
    nl  ~inlog ~aanmeld
    pl  ~zaloguj
    zh  登录 登入 订阅 删除
    ko  로그인 구독
    name  put patch ~passwd ~list_manage
""")
# What a link does to the record that it stands beside.
ACTION = Phrase("""
    en  (?:un)?(?:watch|follow|flag|like|lock|assign) close reopen approve reject cancel claim mark
    en  bookmark favou?rite rate reserve borrow renew withdraw publish purge revert toggle
    en  ^(?:pin|hide|star|track|helpful)$ cart basket track_this place_(?:a_)?hold
    en  (?:express|register|show)_(?:an_|your_)?interest
    de  (?:be)?merken beobachten folgen melden schließen ~abmeld bearbeiten ändern entfernen
    de  ~hinzufüg bewerten vormerken stornieren warenkorb merkliste gefällt_mir
    fr  suivre signaler fermer modifier ajouter retirer annuler réserver voter panier j'aime
    es  seguir denunciar cerrar editar modificar eliminar borrar añadir agregar votar reservar salir
    es  carrito me_gusta
    ru  следить пожаловаться закрыть изменить ~редактир править добавить отменить выйти
    ja  ウォッチ フォロー 通報 閉じる 編集 追加 お気に入り ログアウト 予約 カートに いいね 投票する
    it  modifica elimina aggiungi segui segnala
    pt  excluir apagar adicionar
    nl  bewerken verwijderen toevoegen volgen uitloggen
    pl  edytuj usuń dodaj wyloguj obserwuj (?:za)?głosuj koszyka? lubię_to
    zh  编辑 收藏 关注 举报 退出
    name  (?:fa|bi|icon|glyphicon)_(?:trash|star|heart|thumbs|pin)
    sign  × ✕ ✖ 🗑 ★ ☆ ♥ ♡ ❤ 👍 👎 🛒
""")
# These change something too, unless they are what is searched: "Search the register".
ERRAND = Phrase("""
    en  post order book_now apply_now ~regist ~newsletter ~mailing_list ~comment ~feedback
    en  ~contact ~enquir ~inquir ~alert
    de  ~kommentar ~kontakt
    fr  ~inscri
    es  ~regist ~contact
    ru  ~вход ~регистр
    ja  登録
    pt  ~assin
    zh  注册
    ko  가입
""")
# A button that skips the list of results, or does something else with the query.
SHORTCUT = Phrase("""
    en  clear reset cancel advanced export download ~lucky
    de  zurücksetzen ~glück
    fr  réinitialiser ~chance
    es  limpiar ~suerte
    ru  сбросить очистить
    ja  クリア リセット
    name  btn_i
""")

# A box of an advanced form that also takes plain words.
WORDS_BOX = Phrase("""
    en  title authors? users abstract subject description tags? ~fulltext
    de  titel
    fr  titre
    es  t[ií]tulo
    ru  заглавие
    ja  タイトル
    name  searchuser
""")
# A box for the visitor's own details, whatever its button says.
PERSONAL_BOX = Phrase("""
    en  mail tel phone zip ~e_mail ~zip_code ~post_code ~postal ~login ~captcha ~coupon
    de  telefon
    fr  courriel téléphone
    es  correo teléfono
    ru  телефон
    ja  メールアドレス 電話番号
""")

# The boxes of a range.
LOW_END = Phrase("""
    en  from min minimum start begin since after low lower between ~earliest ~from$
    de  von ab vom
    fr  du de depuis ~début ~debut
    es  desde ~inicio ~inicial
    ru  от с
    ja  開始 から
    it  da dal
    nl  van vanaf
    sv  från
    da  fra
    pl  od
    zh  起 开始
    ko  부터
    name  gte
""")
HIGH_END = Phrase("""
    en  to max maximum end until till before high upper and ~latest ~final
    de  bis
    fr  au à fin ~jusqu
    es  a al hasta
    ru  до по
    ja  終了 まで
    pt  até
    nl  tot
    da  til
    pl  do
    zh  止 结束
    ko  까지
    name  lte
""")
DATE = Phrase("""
    en  day ~date
    de  tag ~datum
    fr  ~date
    es  ~fecha
    ru  ~дат
    ja  日
    it  data
    da  dato
""")
YEAR = Phrase("""
    en  ~year
    de  ~jahr
    fr  ~année ~annee
    es  año
    ru  ~год
    ja  年
    it  anno
    pt  ano
    nl  ~jaar
    sv  år
    pl  rok
""")
