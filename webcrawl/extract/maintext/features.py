"""Numbers that describe each block of a page, for the networks that find the main text.

Lengths are in bytes of UTF-8, so that scripts compare.
"""

from collections.abc import Sequence
from itertools import repeat
from operator import contains, itemgetter

import numpy as np
from numpy.typing import NDArray

from webcrawl.extract.maintext.claims import Claims
from webcrawl.extract.maintext.comments import reader_comments
from webcrawl.extract.maintext.hints import GROUPS, HEADING_KINDS, SECTION_KINDS
from webcrawl.extract.maintext.outline import FIRST_ROW, Outline
from webcrawl.extract.maintext.regions import Flags, Floats, Regions

Matrix = NDArray[np.float32]

_KINDS = {"p": 1, "h1": 2, "h2": 3, "h3": 4, "h4": 4, "h5": 4, "h6": 4, "li": 5, "dt": 5}
_KINDS |= {"dd": 5, "tr": 6, FIRST_ROW: 6, "pre": 7}
_KIND_ROWS = np.arange(1, 8)[:, None]
_ENDINGS = dict.fromkeys('.!?"”»。！？」।॥؟۔։።။។', 1) | dict.fromkeys(":：", 2)
_ENDINGS |= dict.fromkeys("…]→›>", 3)  # a teaser trails off
_CHROME_GROUPS, _HEADER = GROUPS.index("controls"), GROUPS.index("header")
_TRIMMINGS = [*map(GROUPS.index, ("controls", "byline", "caption", "reviews", "teaser"))]
_LANDMARKS = [GROUPS.index("main tag"), GROUPS.index("article tag")]
_SECTION_BITS = 1 << np.arange(len(SECTION_KINDS))[:, None]
_PROSE_LENGTH = 80
_SOME_PROSE = 300  # on a page with less, a banner may well hold most of it


class Layout:
    """The measurements of one outline. Feature matrices have a column for each block."""

    def __init__(self, outline: Outline, claims: Claims) -> None:
        texts, linked, tags, prefixes = zip(*outline.blocks, strict=True)
        self._count = count = len(texts)
        self._texts, self._prefixes, self.claims = texts, prefixes, claims
        self._regions = regions = Regions(outline)
        self.size: Floats = np.array(
            [len(t if t.isascii() else t.encode(errors="replace")) for t in texts], float
        )
        self._characters = characters = np.fromiter(map(len, texts), float, count)
        self.link_share: Floats = np.minimum(np.array(linked, float) / characters, 1)
        self.unlinked = plain = self.size * (1 - self.link_share)
        self._kinds = np.fromiter(map(_KINDS.get, tags, repeat(0)), int, count) == _KIND_ROWS
        self.is_heading = self._kinds[1:4].any(axis=0)
        self.is_structured = self._kinds[0] | self._kinds[4:].any(axis=0)
        self.is_code = self._kinds[6]
        self.title = int(self._kinds[1].argmax())
        self._widgets = np.zeros((len(outline.widgets), count + 1))  # before each block
        for row, places in zip(self._widgets, outline.widgets.values(), strict=True):
            if places:
                row[places] = 1
        first_seen: dict[str, int] = {}
        self._first = np.fromiter(map(first_seen.setdefault, texts, range(count)), int, count)
        self._repeat = self._first != np.arange(count)

        prose = np.minimum(plain, 1500) * np.minimum(plain / _PROSE_LENGTH, 1) ** 2 * ~self._repeat
        regions.read_boxes_as_notes(prose)
        self.is_comment = reader_comments(texts, self.is_heading, regions, prose)
        self.is_comment &= not claims.kinds["thread"]
        self._prose = np.where(self.is_comment, 0, prose) + 0.01
        images, inputs, buttons, _ = self._widgets[:, :-1]
        by_size = [self.size, self.size - plain, self._prose, self._kinds[0] * self.size]
        by_count = [np.ones(count), images, np.maximum(inputs, buttons), self.is_heading]
        self._sums = regions.sums(np.array([*by_size, *by_count]))
        self._hinted = regions.hints_by_block(self._sums[2] / (self._sums[2, 0] + _SOME_PROSE))
        landmark = np.maximum(*self._hinted[_LANDMARKS])
        chrome = self._hinted[:_CHROME_GROUPS] >= 0.5
        chrome[_HEADER] &= ~(self.is_heading & (landmark > 0.01))  # an article's title is in one
        self.is_chrome: Flags = np.logical_or.reduce(chrome)
        self.is_trimming: Flags = self._hinted[_TRIMMINGS].max(axis=0) >= 0.5
        self.in_landmark = landmark > 0.7

    def link_density(self, blocks: list[int]) -> float:
        chosen = np.array(blocks)
        return float(1 - self.unlinked[chosen].sum() / self.size[chosen].sum())

    def body_of(self, chosen: Flags, purity: float) -> Flags:
        """The smallest region with nearly all that is chosen, if it holds little else."""
        held = self._regions.sums((self.size * chosen)[None])[0]
        fits = (held > 0.9 * held[0]) & (held > purity * self._sums[0])
        return self._regions.inside_best(fits / self._sums[0]) > (0 if fits.any() else 1)

    def features(self) -> Matrix:
        count, prose, title, regions = self._count, self._prose, self.title, self._regions
        last_characters = map(itemgetter(-1), self._texts)
        endings = np.fromiter(map(_ENDINGS.get, last_characters, repeat(0)), int, count)
        is_sentence, wordiness = (endings == 1) | (endings == 2), np.minimum(self.unlinked / 160, 1)
        own = np.array([np.log(self.size) / 4, self.link_share, is_sentence, wordiness])
        all_prose = prose.sum()
        region_size, region_links, region_prose, _, region_blocks = self._sums[:5]
        share = region_prose / all_prose
        of_regions = np.array(
            [
                share,
                np.log(region_blocks) / 4,
                *self._sums[1:3] / region_size,
                self._sums[3] / region_size,
                *self._sums[5:] / region_blocks,
            ]
        )
        before = (prose.cumsum() - prose) / all_prose
        rows = [
            own,
            self._kinds,
            *_neighbours(own, 1),
            *(of_regions.take(ancestor, 1) for ancestor in regions.ancestors[:2]),
            of_regions[:4].take(regions.ancestors[2], 1),
            self._hinted,
            self._widgets[:, :-1],
            self._widgets[:, 1:],
            _claim_features(self._texts, self._characters, self.claims),
            _section_features(self._texts, self.is_heading),
            [
                endings == 2,
                endings == 3,
                np.fromiter(map(bool, self._prefixes), bool, count),
                self.is_comment,
                self._repeat,
                np.bincount(self._first)[self._first] > 1,
                before,
                before < 0.02,
                before + prose / all_prose > 0.98,
                np.arange(count) < title,
                np.maximum(before[title] - before, 0),
                np.full(count, np.log(all_prose + 100) / 4 - 2),
                regions.inside_best(region_prose - 0.6 * region_size),
                regions.inside_best(region_prose - region_links - 0.15 * region_size),
                regions.inside_best((share > 0.6) / region_size),
            ],
        ]
        return np.concatenate(rows, dtype=np.float32)

    def context(self, belief: Floats) -> Matrix:
        """How a first opinion of all blocks rates the surroundings of each."""
        weight = np.sqrt(self.size)
        believed = belief * self.size
        sums = self._regions.sums(np.array([belief * weight, weight, believed, self.size]))
        mean = sums[0] / sums[1]
        total = believed.sum() + 1e-6
        before = (believed.cumsum() - believed) / total
        after = 1 - before - believed / total
        rows = [
            belief,
            *_neighbours(belief, 1),
            *_neighbours(belief, 2),
            *(mean[ancestor] for ancestor in self._regions.ancestors),
            np.minimum(before * 10, 1),
            np.minimum(after * 10, 1),
            self._regions.inside_best(2 * sums[2] - sums[3]),
            np.full(self._count, np.log(total + 100) / 4 - 2),
        ]
        return np.array(rows, np.float32)


def _claim_features(texts: Sequence[str], lengths: Floats, claims: Claims) -> Floats:
    """Which blocks are the declared headline and summary, or follow them; the page's kind."""
    headline, summary = claims.headline, claims.summary_start
    shortest = max(len(headline) / 3, 8)
    rows = np.zeros((4 + len(claims.kinds), len(texts)))
    for place in (lengths > shortest).nonzero()[0].tolist():
        if texts[place][:60] in headline:
            rows[0, place] = 1
    if len(summary) > 20:
        rows[1] = np.fromiter(map(contains, texts, repeat(summary)), bool, len(texts))
    follows = np.maximum.accumulate(rows[:2], axis=1)
    rows[2:4] = np.where(follows[:, -1:], follows, 0.5)
    rows[4:] = [[is_so] for is_so in claims.kinds.values()]
    return rows


def _section_features(texts: Sequence[str], is_heading: Flags) -> Flags:
    """Which of SECTION_KINDS the last heading is of."""
    kinds = [HEADING_KINDS[texts[place][:60]] for place in is_heading.nonzero()[0].tolist()]
    flags: Flags = np.array([0, *kinds])[is_heading.cumsum()] & _SECTION_BITS != 0
    return flags


def _neighbours(values: Floats, distance: int) -> tuple[Floats, Floats]:
    previous, following = np.zeros(values.shape), np.zeros(values.shape)
    previous[..., distance:] = values[..., :-distance]
    following[..., :-distance] = values[..., distance:]
    return previous, following
