"""Choose the blocks of a page's main text from their ratings, so that the text reads whole."""

import numpy as np
from numpy.typing import NDArray

from webcrawl.extract.maintext.features import Floats, Layout

Flags = NDArray[np.bool_]

_THRESHOLD = 0.45  # of the belief that is typical of the page's text
_OVERRULE = 0.7  # the same, for a block whose markup calls it chrome
_STRAY_CHROME = 0.005
_SHORT_PAGE = 800
_LONGEST_GAP = 30
_SURE = 0.7


def choose(layout: Layout, belief: Floats) -> list[int]:
    """The blocks of the main text, in order. There is always at least one."""
    weight = belief * layout.size + 1e-9
    typical = (weight * belief).sum() / weight.sum()
    kept = belief >= _THRESHOLD * typical
    unmarked = layout.chrome_hint < 0.5
    kept &= unmarked | (belief >= _OVERRULE * typical)
    plain = unmarked & (layout.link_share < 0.5)
    if layout.unlinked.sum() < _SHORT_PAGE:
        kept = _by_markup(layout, unmarked, plain, kept) | (belief > _SURE)
    kept |= plain & layout.is_structured & (layout.share_of_region(kept) > _SURE)
    kept |= unmarked & layout.is_code
    # A <main> or <article> with no chrome in it was marked up with care: take it at its word.
    landmark = layout.size * layout.in_landmark
    if landmark[~unmarked].sum() < _STRAY_CHROME * landmark.sum():
        kept |= plain & layout.is_structured & layout.in_landmark
    kept |= plain & layout.is_structured & layout.body_of(kept, _SURE)
    kept |= unmarked & (plain | layout.is_structured) & _short_gaps(kept, unmarked)
    for _ in range(2):  # a title may stand above a subtitle
        kept[:-1] |= kept[1:] & layout.is_heading[:-1] & unmarked[:-1]
    kept[layout.title] |= (layout.is_heading & plain)[layout.title]
    chosen: list[int] = np.flatnonzero(kept).tolist()
    return chosen


def _by_markup(layout: Layout, unmarked: Flags, plain: Flags, believed: Flags) -> Flags:
    """A page with little prose has no shape to learn from: it is a note, or a list of links."""
    if (plain & ~layout.is_heading).any():
        return plain | (believed & unmarked)
    return unmarked.copy() if unmarked.any() else believed


def _short_gaps(kept: Flags, unmarked: Flags) -> Flags:
    """Runs of dropped blocks that interrupt the text, with no sign of chrome among them."""
    gap = kept.cumsum()
    length = np.bincount(gap, np.where(unmarked, 1, _LONGEST_GAP))[gap]
    short: Flags = (gap > 0) & (gap < gap[-1]) & (length <= _LONGEST_GAP)
    return short
