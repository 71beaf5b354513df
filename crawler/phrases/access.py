"""How a site bars the way: challenges, blocks, logins, terms, paywalls and scripts."""

from crawler.phrases.notation import Phrase

CHALLENGE = Phrase(r"""
    en  (?:verify|verifying|confirm|prove|sure)_(?:that_)?you(?:_are|'re)_(?:a_)?human
    en  (?:verify|verifying|confirm|prove|sure)_(?:that_)?you(?:_are|'re)_not_a_r?o?bot
    en  are_you_(?:a_)?(?:human|robot)(?=\?) checking_(?:your_browser|if_the_site_connection)
    en  unusual_traffic_from_your complete_the_(?:security_check|captcha)
    de  sie_(?:ein_mensch|kein_roboter)_sind
    fr  vous_(?:êtes_(?:un_)?humain|n'êtes_pas_un_robot)
    es  (?:eres|es)_(?:un_)?humano no_(?:eres|es)_un_robot
    ru  вы_не_робот что_вы_человек
    ja  ロボットではないことを 人間であることを確認
    it  non_sei_un_robot
    pt  não_é_um_robô
    nl  geen_robot_bent
    zh  人机验证 请完成(?:安全)?验证 请输入验证码
    ko  로봇이_아님을
""")

_DE_BLOCKED = r"(?<!nicht\s)(?:gesperrt|blockiert)"
_RU_BLOCKED = r"(?<!не\s)(?:заблокирован|ограничен|запрещ[её]н)"
_JA_BLOCKED = "(?:ブロック|遮断|制限|禁止|拒否)(?:され|し)(?:ました|ています)"
# Each speaks to the visitor, as a text about blocking does not.
BLOCKED = Phrase(rf"""
    en  your_(?:ip|ip_address|access|request)_(?:has_been|was|is)_(?:temporarily_)?blocked
    en  your_ip(?:_address)?\s(?:\S+\s)?(?:ha(?:s|ve)_been|was|is|are)_(?:blocked|banned)
    en  you_have_been_blocked (?:sent|made)_too_many_requests
    de  ihrer?_(?:ip|ip-adresse|zugriff)\s(?:\S+\s){{1,6}}{_DE_BLOCKED}
    de  sie_wurden_(?:vorübergehend_)?{_DE_BLOCKED} sie_haben_zu_viele_anfragen
    fr  votre_(?:adresse_ip|ip|accès)\s(?:\S+\s)?(?:a_été|est)_(?:\w+ment_)?(?:bloqué|banni)e?
    fr  vous_avez_été_bloquée? vous_avez_(?:envoyé|effectué)_trop_de_requêtes
    es  [st]u_(?:dirección_ip|ip|acceso)\s(?:[\d.]+\s)?(?:ha_sido|fue|está)_(?:\w+\s)?bloquead[ao]
    es  (?:ha|hemos)_bloqueado_[st]u_(?:dirección_ip|ip|acceso)
    es  has?_(?:enviado|realizado)_demasiadas_(?:solicitudes|peticiones)
    ru  ваш(?:его)?_(?:ip|ip-адреса?|доступ)\s(?:\S+\s){{0,3}}{_RU_BLOCKED}
    ru  вы_(?:были_)?заблокированы вы_отправили_слишком_много_запросов
    ja  (?:あなた|お客様|お使い|ご利用中?)の_ip.{{0,24}}{_JA_BLOCKED}
    it  tuo_(?:indirizzo_)?ip_è_stato_bloccato
    pt  seu_(?:endereço_)?ip_foi_bloqueado
    nl  (?:uw|je)_ip-adres_is_geblokkeerd
    zh  [您你]的_ip.{{0,8}}被(?:封|屏蔽|禁止|限制)
""")
# What a site says in place of a page that it has failed to make.
FAULT = Phrase(r"""
    en  error_(?:has_)?occurred (?:server|application)_error something_went_wrong
    en  (?:temporarily|currently)_unavailable try_again_later session_(?:has_)?(?:expired|timed_out)
    de  fehler_(?:ist_)?aufgetreten vorübergehend_nicht_verfügbar sitzung_(?:ist_)?abgelaufen
    fr  erreur_(?:est_survenue|s'est_produite) temporairement_indisponible session_(?:a_)?expirée?
    es  (?:producido|ocurrido)_un_error sesión_(?:ha_)?(?:caducad|expirad)[oa]
    ru  произошла_ошибка временно_недоступ\w+ сессия_истекла
    ja  エラーが発生しました セッションが(?:切れ|タイムアウト)
    pl  wystąpił_(?:nieoczekiwany_)?błąd sesja_wygasła
""")

SIGN_IN = Phrase(r"""
    en  (?:log|sign)-?_[io]n
    de  anmeld\w*
    fr  connexion se_connecter
    es  iniciar_sesión entrar
    ru  вход войти
    ja  ログイン
    it  accedi
    nl  inloggen
    zh  登录 登入
    ko  로그인
""")
DEMAND_TO_SIGN_IN = Phrase(r"""
    en  (?:please|must|need_to|have_to)_(?:be_)?(?:log|sign)(?:ged|ed)?_[io]n
    en  (?:log|sign)_in_(?:is_required|required|to_(?:continue|view|read|see|access|search))
    en  your_session_has_(?:expired|timed_out) authentication_required
    de  bitte_(?:melden|loggen)_sie_sich anmeldung_erforderlich
    fr  veuillez_vous_(?:connecter|identifier) connexion_requise
    es  (?:debes?|necesitas?)_iniciar_sesión
    ru  необходимо_(?:войти|авторизоваться) требуется_авторизация
    ja  ログインしてください ログインが必要
    zh  请先?登录 請先?登入
    ko  로그인이_필요
""")
# "Please log in to leave a comment" leaves the page readable.
SIGN_IN_FOR_AN_EXTRA = Phrase(r"""
    en  ~comment
    en  ~\bto\s(?!continue|view\sth|read|see\sth|access|search|use|proceed|your|the|log|sign)\w
    de  ~komment
    fr  ~comment
    es  ~coment
    ru  ~коммент
    ja  コメント
    zh  评论
    ko  댓글
""")
NEW_ACCOUNT = Phrase(r"""
    en  ~regist ~sign_up ~create ~join ~new_password
    de  ~regist
    fr  ~inscri
    es  ~regist
    ru  ~регистр
    ja  新規登録 会員登録
    zh  注册
""")
WRONG_PASSWORD = Phrase(r"""
    en  (?:wrong|incorrect|invalid|bad)_(?:\w+_(?:or|and)_)?(?:password|credentials)
    en  password_(?:is_|was_)?(?:wrong|incorrect|invalid) (?:log|sign).?in_failed
    de  (?:falsche|ungültige)[rs]?_(?:\S+_(?:oder|und)_)?(?:passwort|kennwort|\w+daten)
    de  (?:passwort|kennwort|zugangsdaten)\s(?:\w+\s){0,2}(?:falsch|ungültig|nicht_korrekt)
    de  (?:anmeldung|login)_(?:ist_)?fehlgeschlagen
    fr  (?:mot_de_passe|identifiants?)_(?:est_|sont_)?(?:incorrect|invalide|erroné)s?
    fr  mauvais_mot_de_passe échec_de_(?:la_connexion|l'authentification)
    es  (?:contraseña|clave|credenciales)_(?:es_|son_)?(?:incorrect|inválid|erróne|no_válid)[ao]s?
    es  contraseña_no_es_(?:correcta|válida) error_(?:de_inicio_de|al_iniciar)_sesión
    ru  (?:неверн|неправильн)\w+\s(?:\w+\s){0,3}пароль ошибка_(?:входа|авторизации)
    ru  пароль\s(?:\w+\s)?(?:невер|неправил)\w+
    ja  パスワード.{0,8}(?:正しくありません|間違って|違います|誤って|誤りが|一致しません|無効です)
    ja  (?:ログイン|認証)に失敗
    it  password_(?:errata|non_valida)
    pt  senha_(?:incorret|inválid)[ao]s?
    nl  (?:onjuist|ongeldig|verkeerd)_wachtwoord
    zh  密[码碼](?:错误|錯誤|不正[确確])
    ko  비밀번호가_(?:올바르지|일치하지|틀)
""")
SIGNED_IN = Phrase(r"""
    en  (?:log|sign).?(?:out|off) welcome
    de  abmelden ausloggen willkommen
    fr  déconnexion déconnecter bienvenue
    es  cerrar_sesión bienvenid[oa]
    ru  выйти выход добро_пожаловать
    ja  ログアウト ようこそ
""")

TERMS = Phrase(r"""
    en  (?<!search\s)terms conditions_of_(?:use|access) disclaimer agreement licen[cs]e eula
    en  (?:legal|copyright)_notice usage_policy
    de  agb ~bedingungen ~haftungsausschluss
    fr  conditions_(?:d.utilisation|générales)
    es  términos condiciones aviso_legal
    ru  ~услови ~соглашени
    ja  規約 免責 利用条件
    it  termini condizioni
    pt  termos condições
    nl  ~voorwaarden
    pl  regulamin
    cs  podmínky
    sv  ~villkor
    da  ~vilkår
    fi  ~käyttöehd
    zh  规约 条款 條款 协议 声明
    ko  약관
""")
# On a button, a link or a box.
ACCEPTS = Phrase(r"""
    en  accept agree i_(?:have_read|understand|acknowledge|consent)
    de  stimme zustimmen einverstanden ~akzeptier
    fr  accepte[rz]?
    es  acept(?:o|ar)
    ru  принимаю принять соглас(?:ен|на)
    ja  同意
    it  accett[oa]
    pt  aceit(?:o|ar) concordo
    nl  accepteren akkoord
    pl  akceptuję zgadzam
    cs  souhlasím
    sv  godkänn(?:er)?
    no  godta
    fi  hyväksyn
    zh  同意
    ko  동의
""")
DEMAND_TO_ACCEPT = Phrase(r"""
    en  (?:must|please|need_to|have_to|required_to)(?:_first)?(?:_read_and)?_(?:accept|agree_to)
    de  (?:müssen_sie|sie_müssen|bitte)\s(?:\S+\s){0,8}(?:akzeptieren|zustimmen)
    de  (?:akzeptieren|stimmen)_sie_(?:bitte|zuerst|zunächst) bitte_stimmen_sie
    fr  (?:devez|veuillez|merci_d')(?:_d'abord)?(?:_lire_et)?_accepter
    es  (?:debes?|necesitas?|tienes?_que|es_necesario)(?:_primero)?(?:_leer_y)?_aceptar
    es  por_favor,?_acept[ae]
    ru  (?:необходимо|нужно|вы_должны)\s(?:\w+\s){0,3}(?:принять|согласиться) примите
    ja  同意(?:して(?:ください|下さい)|が必要|(?:する|(?:して)?いただく)必要)
    it  (?:devi|è_necessario)_accettare
    pt  (?:deve|precisa)_aceitar
    zh  (?:请|請|必须|必須)先?(?:阅读并)?(?:同意|接受)
""")
# What else terms are accepted for, while the page stays readable.
ACCEPT_FOR_AN_EXTRA = Phrase(r"""
    en  ~download ~comment to_(?:register|sign_up)
    de  ~herunter ~komment zu_registrieren
    fr  ~télécharg ~comment vous_inscrire
    es  ~descarg ~coment registrar[st]e
    ru  ~скача ~коммент зарегистрироваться
    ja  ダウンロード コメント 会員登録
""")
COOKIES = Phrase(r"""
    en  ~cookie
    de  ~cookie
    fr  ~cookie
    es  ~cookie
    ru  ~cookie куки
    ja  cookie クッキー
""")

# A paywall's line has both of these.
WAY_PAST_A_PAYWALL = Phrase(r"""
    en  subscri\w+ members?\w* premium (?:sign|log)_(?:in|up) register purchase buy pay upgrade
    de  abonn\w+ abo anmelden
    fr  abonn\w+
    es  suscr\w+
    ru  подпис\w+
    ja  会員 購読
    it  abbona\w+
    pt  assin\w+
    zh  会员 订阅
    ko  구독
""")
REST_OF_THE_TEXT = Phrase(r"""
    en  the_rest (?:continue|keep)_reading to_continue read_on unlock (?:full|whole|entire)_\w+
    de  weiterlesen weiterzulesen
    fr  la_suite
    es  (?:seguir|continuar)_le\w+
    ru  дочитать
    ja  全文 続きを
    it  continuare
    zh  全文
    ko  계속
""")

NEEDS_JAVASCRIPT = Phrase(r"""
    en  ~(?:enable|require|need|turn\son|without).{0,40}javascript
    en  ~javascript.{0,40}(?:required|enabled|disabled)
    de  ~aktivier.{0,40}javascript ~javascript.{0,40}aktivier
    fr  ~activ.{0,40}javascript ~javascript.{0,40}activ
    es  ~activ.{0,40}javascript ~habilit.{0,40}javascript
    ru  ~включ.{0,40}javascript ~javascript.{0,40}включ
    ja  javascript.{0,40}有効
    it  ~attiv.{0,40}javascript
    zh  启用.{0,40}javascript
""")
