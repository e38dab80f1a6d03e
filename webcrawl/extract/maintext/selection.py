"""Choose the blocks of a page's main text from their ratings, so that the text reads whole."""

import numpy as np

from webcrawl.extract.maintext.features import Layout
from webcrawl.extract.maintext.regions import Flags, Floats

# Of the belief that is typical of the page's text. A shop's pages are full of other prose.
_THRESHOLD, _PRODUCT_THRESHOLD = 0.5, 0.65
_STRAY_CHROME = 0.005
_SHORT_PAGE, _SENTENCE = 800, 100
_LIKELY, _SURE, _PURE = 0.3, 0.75, 0.9


def choose(layout: Layout, belief: Floats) -> list[int]:
    """The blocks of the main text, in order. There is always at least one."""
    belief = belief * ~layout.is_comment
    weight = belief * layout.size + 1e-9
    threshold = _PRODUCT_THRESHOLD if layout.claims.kinds["product"] else _THRESHOLD
    kept = belief >= threshold * (weight * belief).sum() / weight.sum()
    unmarked = ~(layout.is_chrome | layout.is_comment)
    plain = unmarked & (layout.link_share < 0.5)
    if layout.unlinked.sum() < _SHORT_PAGE:
        is_sure = kept & (belief > _LIKELY) & (layout.unlinked > _SENTENCE)
        kept = _by_markup(layout, unmarked, plain, kept | (belief > _SURE)) | is_sure
    plain &= ~layout.is_trimming
    kept |= unmarked & layout.is_code
    # A <main> or <article> with no chrome in it was marked up with care: take it at its word.
    landmark = layout.size * layout.in_landmark
    if landmark[~unmarked].sum() < _STRAY_CHROME * landmark.sum():
        kept |= plain & layout.is_structured & layout.in_landmark
    kept |= plain & layout.is_structured & layout.body_of(kept, _SURE)
    kept |= _within(kept) & (layout.is_code | (plain & layout.body_of(kept, _PURE)))
    for _ in range(2):  # a title may stand above a subtitle
        kept[:-1] |= kept[1:] & layout.is_heading[:-1] & unmarked[:-1]
    kept[layout.title] |= (layout.is_heading & plain)[layout.title]
    chosen: list[int] = np.flatnonzero(kept).tolist()
    return chosen


def _by_markup(layout: Layout, unmarked: Flags, plain: Flags, believed: Flags) -> Flags:
    """A page with little prose has no shape to learn from: it is a note, or a list of links."""
    if (plain & ~layout.is_heading).any():
        links: Flags = believed & ~plain & (unmarked | layout.is_structured)
        links &= layout.is_structured | layout.is_heading | (links.sum() > 1)  # not a lone "next"
        return plain | links
    return unmarked.copy() if unmarked.any() else believed


def _within(kept: Flags) -> Flags:
    """The blocks from the first that is kept to the last."""
    return np.maximum.accumulate(kept) & np.maximum.accumulate(kept[::-1])[::-1]
