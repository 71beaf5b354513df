"""A sentence or label for each meaning, in English, German, French, Spanish, Russian, Japanese."""

LANGUAGES = ("en", "de", "fr", "es", "ru", "ja")

_TABLE = """
waiting.TOO_MANY_REQUESTS
    Too many requests. | Zu viele Anfragen. | Trop de requêtes. | Demasiadas solicitudes.
    Слишком много запросов. | リクエストが多すぎます。
waiting.RATE_LIMIT
    Rate limit | Ratenbegrenzung aktiv | Limitation du débit | Límite de peticiones
    Лимит запросов | レート制限中です
waiting.COME_BACK
    Please try again later. | Bitte versuchen Sie es später erneut. | Veuillez réessayer plus tard.
    Inténtelo de nuevo más tarde. | Повторите попытку позже. | しばらくお待ちください。
waiting.TEST_FOR_PEOPLE
    Show that you are human. | Sind Sie ein Mensch? | Êtes-vous humain ? | ¿Es usted un robot?
    Введите капчу. | 画像認証を行ってください。
access.CHALLENGE
    Verify that you are human. | Bestätigen Sie, dass Sie kein Roboter sind.
    Confirmez que vous n’êtes pas un robot. | Confirma que no eres un robot.
    Подтвердите, что вы не робот. | ロボットではないことを確認してください。
access.BLOCKED
    Your IP address has been blocked. | Ihre IP-Adresse wurde vorübergehend gesperrt.
    Votre adresse IP a été bloquée. | Su dirección IP ha sido bloqueada.
    Ваш IP-адрес заблокирован. | お使いのIPアドレスからのアクセスはブロックされました。
access.FAULT
    An error has occurred. | Es ist ein Fehler aufgetreten. | Une erreur est survenue.
    Se ha producido un error. | Произошла ошибка. | エラーが発生しました。
access.SIGN_IN
    Sign in | Anmelden | Se connecter | Iniciar sesión | Войти | ログイン
access.DEMAND_TO_SIGN_IN
    Please sign in to continue. | Bitte melden Sie sich an. | Veuillez vous connecter.
    Debe iniciar sesión. | Необходимо войти в систему. | ログインしてください。
access.SIGN_IN_FOR_AN_EXTRA
    Log in to place a hold. | Zum Kommentieren anmelden. | Connectez-vous pour commenter.
    Inicie sesión para comentar. | Войдите, чтобы комментировать. | コメントするにはログイン
access.NEW_ACCOUNT
    Create an account | Jetzt registrieren | S'inscrire | Registrarse | Регистрация | 新規登録
access.WRONG_PASSWORD
    Wrong name or password. | Benutzername oder Passwort ist falsch.
    Identifiant ou mot de passe incorrect. | Usuario o contraseña incorrectos.
    Неверное имя пользователя или пароль. | ユーザー名またはパスワードが正しくありません。
access.SIGNED_IN
    Log out | Abmelden | Déconnexion | Cerrar sesión | Выйти | ログアウト
access.TERMS
    Terms of use | Nutzungsbedingungen | Conditions d’utilisation | Términos de uso
    Пользовательское соглашение | 利用規約
access.ACCEPTS
    I agree | Ich stimme zu | J'accepte | Acepto | Я согласен | 同意する
access.DEMAND_TO_ACCEPT
    You must accept the terms of use. | Sie müssen zuerst die Nutzungsbedingungen akzeptieren.
    Vous devez accepter les conditions d’utilisation. | Debe aceptar los términos de uso.
    Необходимо принять условия использования. | 続けるには利用規約に同意してください。
access.ACCEPT_FOR_AN_EXTRA
    Please accept the terms to register. | Zum Herunterladen bitte die AGB akzeptieren.
    Veuillez accepter les conditions générales pour télécharger.
    Debe aceptar los términos para comentar. | Чтобы скачать файл, примите условия.
    ダウンロードするには規約に同意してください。
access.COOKIES
    Please accept our cookie terms. | Bitte akzeptieren Sie die Cookie-Bedingungen.
    Veuillez accepter les cookies. | Debe aceptar las condiciones sobre cookies.
    Примите условия использования куки. | クッキーの規約に同意してください。
access.WAY_PAST_A_PAYWALL
    Subscribe now | Jetzt abonnieren | Abonnez-vous | Suscríbete | Оформите подписку | 有料会員限定
access.REST_OF_THE_TEXT
    Continue reading | Jetzt weiterlesen | Lire la suite | Seguir leyendo | Дочитать статью
    続きを読む
access.NEEDS_JAVASCRIPT
    Please enable JavaScript. | Bitte aktivieren Sie JavaScript. | Veuillez activer JavaScript.
    Por favor, habilite JavaScript. | Включите JavaScript. | JavaScriptを有効にしてください。
results.NONE
    No comments. | Keine Einträge. | Aucun avis. | No hay anexos. | Файлов нет. | ありません。
results.NOTHING_FOUND
    We couldn’t find anything. | Es wurden keine Treffer gefunden. | Aucun résultat.
    No se encontraron resultados. | Ничего не найдено. | 該当する資料はありません。
results.IF
    If nothing is found | Falls Sie nichts finden | Si vous ne trouvez rien | Si no hay resultados
    Если ничего не найдено | もし見つかりませんでしたら
results.TOO_MANY_RESULTS
    Your query has too many results. | Ihre Anfrage ergab zu viele Treffer.
    Votre requête donne trop de résultats. | Su consulta tiene demasiados resultados.
    По вашему запросу слишком много результатов. | 検索結果が多すぎます。
results.BAD_QUERY
    The query is too short. | Der Suchbegriff ist zu kurz. | Le mot est trop court.
    La consulta es demasiado corta. | Слишком короткий запрос. | 検索語が短すぎます。
results.EXPIRED
    This search has expired. | Die Suche ist abgelaufen. | La recherche a expiré.
    La búsqueda ha caducado. | Срок действия поиска истёк. | 検索の有効期限が切れました。
results.VIEW
    View | Anzeigen | Voir la fiche | Ver detalles | Подробнее | 詳細
results.LOADING
    Loading… | Wird geladen… | Chargement en cours | Cargando… | Идёт загрузка | 読み込み中です
paging.MORE_RESULTS
    Show more results | Mehr laden | Plus de résultats | Más resultados | Показать ещё | もっと見る
paging.OLDER
    Older posts | Ältere Beiträge | Articles plus anciens | Entradas antiguas | Старые записи
    過去の投稿
paging.OTHER_END
    Last page | Letzte Seite | Dernière page | Última página | Последняя | 最後へ
forms.SEARCH
    Search the catalogue | Suchen | Rechercher | Buscar | Найти | 蔵書を検索
forms.SEARCH_PAGE
    Advanced search | Erweiterte Suche | Recherche avancée | Búsqueda avanzada | Поиск | 詳細検索
forms.QUERY
    Keywords | Stichwort | Mots clés | Palabras clave | Ключевые слова | キーワード
forms.SHOW
    Show | Anzeigen | Afficher | Mostrar | Показать | 表示する
forms.CHANGE
    Delete | Löschen | Supprimer | Guardar | Удалить | 削除する
forms.GET
    Get the notice | Bescheid abrufen | Ouvrir le document | Obtener copia | Открыть | 文書を開く
forms.ACTION
    Watch this | Eintrag beobachten | Signaler une erreur | Eliminar | Закрыть заявку | 編集する
forms.ERRAND
    Contact us | Kontakt | Inscription | Registro | Регистрация | 登録する
forms.SHORTCUT
    Reset | Zurücksetzen | Réinitialiser | Limpiar | Сбросить | クリア
forms.WORDS_BOX
    Title | Titel | Titre | Título | Заглавие | タイトル
forms.PERSONAL_BOX
    Your phone | Telefon | Votre courriel | Correo electrónico | Ваш телефон | メールアドレス
forms.LOW_END
    From | Von | Depuis le | Desde | От | 開始日
forms.HIGH_END
    Until | Bis | Jusqu'au | Hasta | До | 終了日
forms.DATE
    Filing date | Datum | Date de dépôt | Fecha | Дата подачи | 提出日
forms.YEAR
    Year | Erscheinungsjahr | Année | Año | Год издания | 出版年
filters.ALL
    All types | Alle Arten | Tous les types | Todos los tipos | Все типы | すべての種類
filters.INCLUDES
    Include archived | Auch Archiv | Inclure les archives | Incluir archivados | Включая архив
    アーカイブを含める
filters.RECENT
    Past 12 months | Letzte Woche | 30 derniers jours | Último año | За последний год | 過去1年
filters.WAY_OF_MATCHING
    All words | Alle Wörter | Tous les mots | Todas las palabras | Все слова | すべての語を含む
filters.CLOSENESS_OF_MATCH
    Exact match | Exakte Suche | Expression exacte | Frase exacta | Точное совпадение | 完全一致
filters.ORDER
    Newest first | Jahr absteigend | Par pertinence | Por relevancia | По убыванию даты | 新しい順
filters.ONLY
    Online only | Nur online | En ligne uniquement | Solo en línea | Только онлайн | オンラインのみ
filters.ACTION
    Mark as read | Alle markieren | Tout marquer | Marcar todo | Отметить все | すべて既読にする
documents.FULL_TEXT
    Full text | Volltext | Texte intégral | Texto completo | Полный текст | 全文を見る
documents.DOWNLOAD
    Download | Herunterladen | Télécharger | Descargar | Скачать | ダウンロード
documents.NOT_THE_CONTENT
    Cite this | Zitieren | Citer ce document | Cómo citar | Цитировать | 引用する
documents.OTHER_DOCUMENTS
    Related articles | Siehe auch | Voir aussi | Artículos relacionados | Похожие статьи | 関連記事
documents.REFERENCES
    Cases cited | Geändert durch | Textes cités | Derogada por | Изменяющие документы | 参照法条
documents.RECORD_NUMBER
    Case no. | Aktenzeichen | Numéro de dossier | Número de expediente | Номер дела | 登録番号
a wait of 30 seconds
    Try again in 30 seconds. | Bitte versuchen Sie es in 30 Sekunden erneut.
    Veuillez réessayer dans 30 secondes. | Inténtelo de nuevo en 30 segundos.
    Повторите попытку через 30 секунд. | 30秒後に再試行してください。
a wait of 90 seconds
    Please wait 1 minute and 30 seconds. | Bitte 1,5 Minuten warten.
    Patientez une minute et 30 secondes. | Espere unos 90 segundos.
    Подождите 1 минуту 30 секунд. | １分３０秒ほどお待ちください。
a wait of 3600 seconds
    The limit is 9 in 2 hours. Retry in an hour. | Warten Sie bitte eine Stunde.
    Réessayez dans une heure. | Vuelva a intentarlo dentro de una hora. | Попробуйте через час.
    1時間後にもう一度お試しください。
a total of 85
    Results 1 to 10 of 85 | Treffer 1 bis 10 von 85 | Résultats 1 à 10 sur 85
    Se encontraron 85 resultados | Найдено 85 документов | 85件中 1〜10件を表示
the next page
    Next page | Nächste Seite | Page suivante | Página siguiente | Следующая страница | 次のページへ
a button that searches
    Search now | Suche starten | Lancer la recherche | Iniciar búsqueda | Найти | 検索する
a button that pages
    Load more | Mehr anzeigen | Voir plus de résultats | Cargar más | Показать ещё | さらに表示
a button that declines
    Reject all | Alle ablehnen | Tout refuser | Rechazar todo | Отклонить все | すべて拒否
an age
    3 hours ago | vor 3 Stunden | il y a 3 heures | hace 3 horas | 3 часа назад | 3時間前
a count of views
    12 views | 12 Aufrufe | 12 vues | 12 visitas | 12 просмотров | 閲覧数：12
"""


def _read(table):
    found = {}
    for line in table.strip().splitlines():
        if not line.startswith(" "):
            sentences = found[line] = []
        else:
            sentences += line.strip().split(" | ")
    return {name: dict(zip(LANGUAGES, said, strict=True)) for name, said in found.items()}


SENTENCES = _read(_TABLE)
