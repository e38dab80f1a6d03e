"""How walls and error pages word themselves, in the commonest languages and in lower case.

Wording is the weakest evidence, so each rule in `judging.py` also asks for a page's shape.
"""

import re


def _any(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases))


BOT_CHECK = _any(
    r"(?:check|verif)(?:ing|ying) (?:if |that )?(?:your|the site) (?:browser|connection|request)",
    r"(?:verify|verifying|confirm|prove|sure) (?:that )?you(?:'re| are) "
    r"(?:a |not a )?(?:human|(?:ro)?bot)",
    r"are you (?:a )?(?:human|robot)|unusual traffic|automated (?:queries|requests|traffic)",
    r"enable javascript and cookies|pardon our interruption|ddos protection by|browser check",
    r"browser wird (?:über|ge)prüft|überprüfung ihres browsers|kein roboter|ein mensch sind",
    r"vérification de votre navigateur|pas un robot|que vous êtes (?:un )?humain",
    r"(?:comprobando|verificando|controllo del) (?:su |tu |seu |o seu )?(?:navegador|browser)",
    r"(?:no eres|no es|não é|non sei) u[nm] rob[oô]|geen robot|nie jesteś robotem",
    r"провер\w+ (?:ваш\w* )?браузер|вы не робот",
    r"ブラウザを確認|ロボットではない|人間であること",
    r"检查您的浏览器|人机验证|安全验证|브라우저를 확인",
)
BAN = _any(
    r"(?:you|ip|address|access|requests?) (?:has|have) been (?:\w+ )?(?:blocked|banned|limited)",
    r"(?:you are|ip is|address is) (?:being |temporarily )?(?:blocked|banned|rate.limited)",
    r"too many requests|rate limit exceeded|the requested url was rejected",
    r"zu viele anfragen|adresse wurde gesperrt|trop de requêtes",
    r"demasiadas (?:solicitudes|peticiones)|слишком много запросов|访问过于频繁",
)

# These three must match a whole title, heading or sentence, less its FILLER.
NOT_FOUND = _any(
    r"(?:(?:requested )?(?:page|file|url|document|resource|article|post|product|item|content) )?"
    r"(?:(?:you|you're|you are|you were) (?:looking for|requested|asked for) )?"
    r"(?:(?:was |is )?not|(?:could|can) ?(?:not|n't|'t) be) found(?: on server)?",
    r"(?:page|url|article|product) (?:(?:you|you're|you are|you were) "
    r"(?:looking for|requested) )?(?:does ?(?:not|n't)|no longer) exists?",
    r"(?:we )?(?:could|can) ?(?:not|n't|'t) (?:seem to )?find (?:page|what you).{0,30}",
    r"no such page",
    r"(?:(?:die )?(?:angeforderte |gesuchte )?seite )?"
    r"(?:wurde |konnte )?nicht gefunden(?: werden)?",
    r"(?:la )?page (?:demandée )?(?:est )?(?:introuvable|non trouvée|n'existe pas)",
    r"(?:la )?p[aá]gina (?:no|não|non|niet) (?:encontrada|trovata|gevonden|existe)",
    r"nie znaleziono strony|strona nie (?:istnieje|została znaleziona)|stránka nenalezena",
    r"sidan (?:hittades inte|kunde inte hittas)|sayfa bulunamadı|halaman tidak ditemukan",
    r"(?:страница не найдена|сторінку не знайдено|الصفحة غير موجودة)",
    r"(?:お探しの)?ページ[がは]見つかりません(?:でした)?|页面(?:未找到|不存在)|找不到(?:页面|網頁)",
    r"페이지를 찾을 수 없습니다",
)
LOGIN = _any(
    r"(?:(?:members?|user|customer|account) )?(?:log|sign) ?(?:in|on)(?: (?:to|or) .{1,30})?",
    r"anmeld(?:en|ung)|einloggen|connexion|se connecter|identification|iniciar sesión|entrar",
    r"accedi|inloggen|zaloguj się|logowanie|logga in|giriş(?: yap)?|вход|войти",
    r"ログイン|登录|登入|로그인",
)
LOGIN_NEEDED = _any(
    r"(?:log ?in|sign ?in|authentication) (?:is )?required|members only",
    r"(?:your )?session (?:has )?expired",
    r"(?:you (?:must|need to|have to) (?:be )?)?(?:log|sign)(?:ged|ed)? ?in "
    r"to (?:continue|view|see|access|read).{0,40}",
    r"anmeldung erforderlich|connexion (?:requise|nécessaire)|es necesario iniciar sesión",
    r"accesso richiesto|требуется (?:авторизация|вход)|ログインが必要です|需要登录",
)
FILLER = re.compile(
    r"\b(?:4(?:04|10)|http|error|err[eo]u?r?e?|fehler|błąd|ошибка|o+ps|whoops|sorry|but|please|leider"
    r"|the|that|this|it (?:looks like|seems))\b|[^\w\s']"
)
PARTS = re.compile(r"\s[-–—|·•»/]\s|[|:.!。！]")  # of a title, or between sentences

MISSING = _any(  # anywhere in a text
    r"not (?:be )?found|n't be found|(?:not|n't) (?:find|exist)|no longer exists|\b404\b",
    r"nicht gefunden|existiert nicht|introuvable|n'existe pas",
    r"(?:no|não) (?:se )?(?:encontr|existe)",
    r"non trovat|niet gevonden|nie znaleziono|не найден|見つかりません|不存在|未找到",
)
CONSENT = _any(r"cookie|consent|zustimm|einwillig|toestemming|ciasteczk|куки|クッキー|çerez")
FOR_SALE = _any(
    r"(?:(?:this|the) domain(?: name)?(?: \S+\.\w+)?|DOMAIN) (?:is|may be|might be|has been) "
    r"(?:now |currently |available )?(?:for sale|parked|for purchase)",
    r"buy this domain|(?:this|the) domain(?: name)? has expired|\Adomain (?:for sale|parking)\Z",
    r"(?:domain|DOMAIN) (?:steht zum verkauf|ist zu verkaufen|kann gekauft werden)",
    r"diese domain kaufen|(?:domaine|DOMAIN) est (?:à vendre|en vente)",
    r"(?:dom[ií]nio|DOMAIN) (?:está|è) (?:en|a la|à|in) ven",
    r"(?:domein(?:naam)?|DOMAIN) is te koop|domena (?:jest )?na sprzedaż|домен прода[её]тся",
    r"域名(?:正在)?出售|このドメインを購入",
)
