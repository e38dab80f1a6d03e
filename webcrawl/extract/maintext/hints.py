"""What an element's tag, class and id suggest about whether it holds main text."""

import re

# Words that authors use in names, in groups. The model has learnt what each group is worth.
_NAME_WORDS = {
    "menu": "nav navbar navigation menu menus submenu megamenu dropdown breadcrumb breadcrumbs "
    "crumbs pagination pager paging toolbar topbar skip toc sitemap subnav sidenav navheader "
    "navfooter prev previous next",
    "header": "header masthead banner",
    "footer": "footer copyright colophon legal disclaimer disclosure foot",
    "aside": "aside sidebar side rail complementary sphinxsidebar secondary",
    "related": "related recommended recommendations recommendation popular trending recent latest "
    "similar suggested more also upsell upsells recirc",
    "overlay": "cookie cookies consent gdpr modal popup dialog alertdialog overlay drawer tooltip "
    "popover offcanvas flyout cart minicart login signin",
    "promotion": "ad ads advert advertisement sponsor sponsored promo newsletter subscribe "
    "subscription signup cta share sharing social follow feedback",
    "controls": "form search filter filters facet facets sort btn button buttons actions controls "
    "label fieldset select",
    "byline": "author bio byline meta date tags tag category categories signature caption "
    "figcaption credit",
    "comments": "comment comments respond disqus reviews review testimonial testimonials",
    "teaser": "card cards teaser carousel slider swiper slide tile excerpt thumbnail",
    "thread": "message reply replies answer answers thread topic forum postbody question",
    "prose": "entry post story prose markdown richtext rich rte wysiwyg description articlebody "
    "blog docs document documentation",
    "content": "content body text",
    "product": "product products price",
    "folded": "faq faqs accordion tab tabs tabpanel details collapse",
    "article": "article",
    "main": "main",
}
_TAGS = {
    "menu": "nav menu",
    "header": "header",
    "footer": "footer address",
    "aside": "aside",
    "overlay": "dialog",
    "controls": "form fieldset",
    "byline": "figcaption",
    "folded": "details",
    "article tag": "article",
    "main tag": "main",
    "table": "table",
    "list": "ul ol",
}
GROUPS = tuple(dict.fromkeys([*_NAME_WORDS, *_TAGS]))
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}")
_LONGEST_NAMES = 120
_MOST_REMEMBERED = 40_000


def _bits_by_word(groups: dict[str, str]) -> dict[str, int]:
    return {word: 1 << GROUPS.index(group) for group in groups for word in groups[group].split()}


TAG_HINTS = _bits_by_word(_TAGS)
_WORD_HINTS = _bits_by_word(_NAME_WORDS)


class _NameHints(dict[str, int]):
    """For a class or id attribute, the groups that it mentions, as a bit mask.

    Attributes and the single names in them are cached. A dict answers without a Python call.
    """

    def __missing__(self, names: str) -> int:
        if len(names) > _LONGEST_NAMES:
            return self[names[:_LONGEST_NAMES]]
        hints, several = 0, names.split()
        if len(several) > 1:
            for name in several:
                hints |= self[name]
        else:
            for word in _WORD.findall(names):
                hints |= _WORD_HINTS.get(word.lower(), 0)
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        self[names] = hints
        return hints


NAME_HINTS = _NameHints()
