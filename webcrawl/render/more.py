"""The labels of a button that asks for more of the same list. Python and JavaScript both read them.

Each must match a whole label, in lower case and with its punctuation made spaces.
"""

import re

from turbohtml import Document

_NUMBER = r"(?:\d+ )?"
# What the list holds. A conjunction would bring in a second deed, and a control is no list.
_THINGS = (
    r"(?: (?!(?:and|to|for|with|by|und|et|y|e|options?|actions?|settings|filters?)(?: |$))[^ ]+)"
    r"{0,2}"
)
_LABELS = (
    rf"(?:load|show|view|see|display) {_NUMBER}(?:more|older|earlier|next|previous){_THINGS}",
    r"(?:more|older) (?:posts|articles|stories|news|results|items|entries|products|comments)",
    rf"(?:mehr|weitere|ältere){_THINGS} (?:laden|anzeigen|zeigen)",
    rf"(?:charger|afficher|voir|en voir) (?:plus|davantage|la suite)(?: de| d)?{_THINGS}",
    rf"(?:cargar|carregar|mostrar|ver) (?:más|mais){_THINGS}",
    rf"(?:carica|mostra|vedi) (?:altr[oie]|di più){_THINGS}",
    rf"meer{_THINGS} (?:laden|tonen|weergeven)|(?:laad|toon) meer{_THINGS}",
    r"(?:visa|ladda|vis|last inn|indlæs) (?:fler|flere|mer|mere)|(?:näytä|lataa) lisää",
    r"(?:pokaż|załaduj|wczytaj) więcej|(?:načíst|zobrazit) (?:další|více)",
    r"(?:показать|загрузить) (?:ещё|еще|больше)|(?:показати|завантажити) (?:ще|більше)",
    r"daha fazla (?:yükle|göster)|(?:muat|tampilkan) lebih banyak|(?:xem|tải) thêm",
    r"(?:点击|點擊)?(?:加载|載入|查看|显示|顯示)更多",
    r"(?:もっと|さらに)(?:見る|表示|読み込む)|더 ?보기",
    r"(?:تحميل|عرض) المزيد",
)
MORE_LABEL = f"^(?:{'|'.join(_LABELS)})$"
BUTTONS = "button,[role=button],input[type=button],a,[class*=more i],[id*=more i]"

_MORE = re.compile(MORE_LABEL)
_WORD = re.compile(r"[^\W_]+")
_MAX_LABEL_CHARS = 200
_MOST_BUTTONS = 500


def is_more_label(label: str) -> bool:
    return bool(_MORE.match(" ".join(_WORD.findall(label[:_MAX_LABEL_CHARS].lower()))))


def offers_more(document: Document) -> bool:
    """Whether the markup has such a button, which only a script can answer."""
    buttons = document.select("button,[role=button]:not([href]),a[href='#']")[:_MOST_BUTTONS]
    return any(is_more_label(button.text) and not button.closest("form") for button in buttons)
