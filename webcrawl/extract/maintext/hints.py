"""What an element's tag, class, id or heading suggest about whether it holds main text."""

import re
from itertools import repeat

from webcrawl.extract.maintext.styles import ByAttribute

# Words that authors use in names, in groups. The model has learnt what each group is worth.
_NAME_WORDS = {
    "menu": "nav navi navbar navigation menu menus submenu megamenu dropdown breadcrumb crumbs "
    "pagination pager paging toolbar topbar skip toc sitemap subnav sidenav navheader navfooter "
    "prev previous next",
    "header": "header masthead banner kopf",
    "footer": "footer copyright colophon legal disclaimer disclosure foot impressum fuss",
    "aside": "aside sidebar side rail complementary secondary marginal",
    "related": "related recommend popular trending recent latest similar suggested more also "
    "upsell crosssell recirc yarpp outbrain taboola readmore mehr verwandt",
    "overlay": "cookie consent gdpr modal popup dialog alertdialog overlay drawer tooltip popover "
    "offcanvas flyout cart minicart login signin",
    "promotion": "ad ads advert sponsor promo promotion newsletter subscri signup cta share shares "
    "sharing sharedaddy shariff social follow feedback donat werbung anzeige paywall",
    "comments": "comment respond disqus kommentar comentario pingback trackback",
    "controls": "form search filter facet facets sort btn button actions controls label fieldset "
    "select print",
    "byline": "author autor bio byline meta metadata postmeta date datum time timestamp published "
    "posted tags tag category categories signature",
    "caption": "caption credit credits image img photo picture figure bild foto gallery",
    "reviews": "review testimonial rating",
    "widget": "widget textwidget box",
    "teaser": "card cards teaser carousel slider swiper slide tile excerpt thumbnail",
    "lead": "intro introduction lead lede standfirst subtitle subhead dek abstract summary "
    "vorspann chapo",
    "thread": "message reply replies answer thread topic forum postbody question discussion",
    "prose": "entry post story prose markdown richtext rich rte wysiwyg description articlebody "
    "blog docs document documentation bodytext",
    "content": "content body text inhalt",
    "product": "product price",
    "listing": "grid results listing collection items",
    "folded": "faq faqs accordion tab tabs tabpanel details collapse",
    "article": "article artikel",
    "main": "main",
}
_TAGS = {
    "menu": "nav menu",
    "header": "header",
    "footer": "footer address",
    "aside": "aside",
    "overlay": "dialog",
    "controls": "form fieldset",
    "caption": "figcaption",
    "folded": "details",
    "article tag": "article",
    "main tag": "main",
    "table": "table",
    "list": "ul ol",
}
# Headings of sections that are seldom main text: other pages, reviews, and calls to act.
SECTION_KINDS = (
    re.compile(
        "^(?:related|similar|you m(?:ay|ight)|more (?:from|on|in|like|stories|articles|products)"
        "|recommended|also |read (?:more|also|next)|popular|trending|latest|recent|explore|shop "
        "|customers (?:also|who)|frequently bought|people also|discover|ähnliche|weitere"
        "|mehr (?:zu|aus|von)|auch interessant|das könnte|lesen sie|zum (?:thema|weiterlesen)"
        "|à lire|lire aussi|sur le même|te puede|lee también|leggi anche|czytaj|zobacz)"
    ),
    re.compile("review|rating|stars|testimonial|bewertung"),
    re.compile(
        "share|subscri|newsletter|sign up|log ?in|follow us|advertis|comment|the author|cart"
        "|shipping|delivery|teilen|abonn|anzeige|werbung|kommentar|den autor|partage|compart"
    ),
)
GROUPS = tuple(dict.fromkeys([*_NAME_WORDS, *_TAGS]))
# After a space, a name such as `tag-cookies` or `has-sidebar` says nothing of what the element is.
_WORD = re.compile(r"([A-Z]?[a-z]{2,}|[A-Z]{3,})| (?:tag|category|author|has|no|with)-\S+")
_LONGEST_NAMES = 120
_SHORTEST_STEM = 6  # a word this long also counts inside another, as in `commentlist`


def _bits_by_word(groups: dict[str, str]) -> dict[str, int]:
    return {word: 1 << GROUPS.index(group) for group in groups for word in groups[group].split()}


TAG_HINTS = _bits_by_word(_TAGS)
_WORD_HINTS = _bits_by_word(_NAME_WORDS)
_STEMS = re.compile(
    "(?!commentary)(?:" + "|".join(w for w in _WORD_HINTS if len(w) >= _SHORTEST_STEM) + ")"
)


def _hints_of_word(word: str) -> int:
    word = word.lower()
    stems = [word] if word in _WORD_HINTS else _STEMS.findall(word)
    return sum({_WORD_HINTS[stem] for stem in stems})


def _hints_of_names(names: str) -> int:
    """For a class or id attribute, the groups that it mentions, as a bit mask."""
    hints = 0
    for word in _WORD.findall(names, 0, _LONGEST_NAMES):
        hints |= _HINTS_OF_WORD[word]
    return hints


def _kinds_of_heading(heading: str) -> int:
    """Which of SECTION_KINDS it is of, as a bit mask."""
    found = map(re.Pattern.search, SECTION_KINDS, repeat(heading.lower()))
    return sum([1 << place for place, match in enumerate(found) if match])


HEADING_KINDS = ByAttribute(_kinds_of_heading)
_HINTS_OF_WORD = ByAttribute(_hints_of_word)
NAME_HINTS = ByAttribute(_hints_of_names)
