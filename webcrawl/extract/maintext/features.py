"""Numbers that describe each block of a page, for the networks that find the main text.

No number depends on the words of a language, and lengths are weighted so that scripts compare.
"""

from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from webcrawl.extract.maintext.hints import GROUPS
from webcrawl.extract.maintext.outline import Outline

Floats = NDArray[np.float64]
Matrix = NDArray[np.float32]

_KINDS = {"p": 1, "h1": 2, "h2": 3, "h3": 4, "h4": 4, "h5": 4, "h6": 4, "li": 5, "dt": 5}
_KINDS |= {"dd": 5, "tr": 6, "pre": 7}
_KIND_ROWS = np.arange(1, 8)[:, None]
_SENTENCE_ENDS = frozenset('.!?:"”»。！？：」।॥؟۔։።။។')
_GROUP_BITS = np.arange(len(GROUPS))
_CHROME_GROUPS = GROUPS.index("controls")
_LANDMARKS = [GROUPS.index("main tag"), GROUPS.index("article tag")]
_PROSE_LENGTH = 80
_SOME_PROSE = 300  # on a page with less, a banner may well hold most of it
_GENERATIONS = 3


class Layout:
    """The measurements of one outline. Feature matrices have a column for each block."""

    def __init__(self, outline: Outline) -> None:
        texts, linked, tags, _ = zip(*outline.blocks, strict=True)
        self._count = count = len(texts)
        characters = np.fromiter(map(len, texts), float, count)
        self.size: Floats = np.array(
            [len(t if t.isascii() else t.encode(errors="replace")) for t in texts], float
        )
        self.link_share: Floats = np.minimum(np.array(linked, float) / characters, 1)
        self._kinds = np.fromiter(map(_KINDS.get, tags, repeat(0)), int, count) == _KIND_ROWS
        self.is_heading = self._kinds[1:4].any(axis=0)
        self.is_structured = self._kinds[0] | self._kinds[4:].any(axis=0)
        self.is_code = self._kinds[6]
        self.title = int(self._kinds[1].argmax())
        self._sentence = np.array([text[-1] in _SENTENCE_ENDS for text in texts], float)
        first_seen: dict[str, int] = {}
        self._first = np.fromiter(map(first_seen.setdefault, texts, range(count)), int, count)
        self._read_regions(outline)
        self.unlinked = plain = self.size * (1 - self.link_share)
        self._repeat = self._first != np.arange(count)
        prose = np.minimum(plain, 1500) * np.minimum(plain / _PROSE_LENGTH, 1) ** 2
        self._prose = prose * ~self._repeat + 0.01
        self._sums = self._region_sums(
            np.array([self.size, self.size - plain, self._prose, np.ones(count)])
        )
        self._hinted = self._hint_features(self._sums[2] / (self._sums[2, 0] + _SOME_PROSE))
        self.chrome_hint: Floats = self._hinted[:_CHROME_GROUPS].max(axis=0)
        self.in_landmark = np.maximum(*self._hinted[_LANDMARKS]) > 0.7

    def link_density(self, blocks: list[int]) -> float:
        return float(1 - self.unlinked[blocks].sum() / self.size[blocks].sum())

    def share_of_region(self, chosen: NDArray[np.bool_]) -> Floats:
        """For each block, how much of the nearest region around it is chosen."""
        shares: Floats = self._region_sums((self.size * chosen)[None])[0] / self._sums[0]
        return shares[self._ancestors[0]]

    def body_of(self, chosen: NDArray[np.bool_], purity: float) -> NDArray[np.bool_]:
        """The smallest region with nearly all that is chosen, if it holds little else."""
        held = self._region_sums((self.size * chosen)[None])[0]
        fits = (held > 0.9 * held[0]) & (held > purity * self._sums[0])
        return self._inside_best(fits / self._sums[0]) > (0 if fits.any() else 1)

    def _read_regions(self, outline: Outline) -> None:
        """Find each block's nearest ancestors, counting wrappers of the same blocks once."""
        spans = {(0, self._count): 0}
        for start, end, hints in reversed(outline.regions):
            spans[start, end] = spans.get((start, end), 0) | hints
        owner = np.zeros(self._count, int)
        parents = [0] * len(spans)
        for index, (start, end) in enumerate(spans):
            if end - start > 1:
                parents[index] = owner[start]
                owner[start:end] = index
        self._starts, self._ends = np.array(list(zip(*spans, strict=True)))
        self._hints = np.array(list(spans.values()))
        parent = np.array(parents)
        self._ancestors = [owner]
        for _ in range(_GENERATIONS - 1):
            self._ancestors.append(parent[self._ancestors[-1]])

    def features(self) -> Matrix:
        count, size, position = self._count, self.size, np.arange(self._count)
        plain, again, prose, title = self.unlinked, self._repeat, self._prose, self.title
        all_prose = prose.sum()
        length = np.log(size) / 4
        own = np.array([length, self.link_share, self._sentence, np.minimum(plain / 160, 1)])
        region_size, region_links, region_prose, region_blocks = self._sums
        share = region_prose / all_prose
        regions = np.array(
            [
                region_links / region_size,
                region_prose / region_size,
                share,
                np.log(region_blocks) / 4,
            ]
        )
        before = (prose.cumsum() - prose) / all_prose
        rows = [
            own,
            self._kinds,
            *_neighbours(own, 1),
            *(regions.take(ancestor, 1) for ancestor in self._ancestors),
            self._hinted,
            [
                again,
                np.bincount(self._first)[self._first] > 1,
                before,
                before < 0.02,
                before + prose / all_prose > 0.98,
                position < title,
                np.maximum(before[title] - before, 0),
                np.full(count, np.log(all_prose + 100) / 4 - 2),
                self._inside_best(region_prose - 0.6 * region_size),
                self._inside_best(region_prose - region_links - 0.15 * region_size),
                self._inside_best((share > 0.6) / region_size),
            ],
        ]
        return np.concatenate(rows, dtype=np.float32)

    def context(self, belief: Floats) -> Matrix:
        """How a first opinion of all blocks rates the surroundings of each."""
        weight = np.sqrt(self.size)
        believed = belief * self.size
        sums = self._region_sums(np.array([belief * weight, weight, believed, self.size]))
        mean = sums[0] / sums[1]
        total = believed.sum() + 1e-6
        before = (believed.cumsum() - believed) / total
        after = 1 - before - believed / total
        rows = [
            belief,
            *_neighbours(belief, 1),
            *_neighbours(belief, 2),
            *(mean[ancestor] for ancestor in self._ancestors),
            np.minimum(before * 10, 1),
            np.minimum(after * 10, 1),
            self._inside_best(2 * sums[2] - sums[3]),
            np.full(self._count, np.log(total + 100) / 4 - 2),
        ]
        return np.array(rows, np.float32)

    def _region_sums(self, values: Floats) -> Floats:
        running = np.zeros((len(values), self._count + 1))
        values.cumsum(axis=1, out=running[:, 1:])
        sums: Floats = np.subtract(running.take(self._ends, 1), running.take(self._starts, 1))
        return sums

    def _inside_best(self, worth: Floats) -> Floats:
        best = worth.argmax()
        inside = np.zeros(self._count)
        inside[self._starts[best] : self._ends[best]] = 1
        return inside

    def _hint_features(self, share: Floats) -> Floats:
        """Each group's hints on a block's ancestors.

        A name on a region that holds nearly all the prose, as `has-sidebar` on a wrapper, says
        little. A group that marks content counts for more, the more prose it holds.
        """
        region, group = np.nonzero(self._hints[:, None] >> _GROUP_BITS & 1)
        marks_content = group >= GROUPS.index("prose")
        strength = np.where(marks_content, share[region] ** 0.5, 1 - share[region] ** 2)
        strength[(region == 0) & ~marks_content] = 0
        width = self._count + 1
        cells = len(GROUPS) * width
        steps = np.bincount(group * width + self._starts[region], strength, cells)
        steps -= np.bincount(group * width + self._ends[region], strength, cells)
        hinted: Floats = np.minimum(steps.cumsum().reshape(-1, width)[:, :-1], 1.0)
        return hinted


def _neighbours(values: Floats, distance: int) -> tuple[Floats, Floats]:
    previous, following = np.zeros(values.shape), np.zeros(values.shape)
    previous[..., distance:] = values[..., :-distance]
    following[..., :-distance] = values[..., distance:]
    return previous, following
