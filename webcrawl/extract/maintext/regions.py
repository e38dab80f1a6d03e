"""The regions of an outline as arrays: which blocks each holds, and what its names suggest."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from webcrawl.extract.maintext.hints import GROUPS, NAME_HINTS, TAG_HINTS
from webcrawl.extract.maintext.outline import HEADINGS, Outline

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_FIRST_CONTENT_GROUP = GROUPS.index("prose")
_GENERATIONS = 3


class Regions:
    """Outer regions come first, from the whole page on. Wrappers of the same blocks count once."""

    def __init__(self, outline: Outline) -> None:
        self._count = count = len(outline.blocks)
        spans = {(0, count): 0}
        for start, end, tag, classes, name in reversed(outline.regions):
            hints = TAG_HINTS.get(tag, 0)
            if classes:
                hints |= NAME_HINTS[classes]
            if name and not _is_slug(name, tag, classes):
                hints |= NAME_HINTS[name]
            if hints or end - start > 1:
                span = start, end
                spans[span] = spans[span] | hints if span in spans else hints
        edges = np.fromiter(chain.from_iterable(spans), int, 2 * len(spans))
        self.starts, self.ends = edges[::2], edges[1::2]
        self._hints = np.fromiter(spans.values(), int, len(spans))
        owner = np.zeros(count, int)
        parents = [0] * len(spans)
        for index, (start, end) in enumerate(spans):
            parents[index] = owner.item(start)
            if end - start > 1:
                owner[start:end] = index
        self._parents = parent = np.array(parents)
        self.ancestors = [owner]  # for each block its nearest region, then that one's, and so on
        for _ in range(_GENERATIONS - 1):
            self.ancestors.append(parent[self.ancestors[-1]])

    def named(self, group: str) -> NDArray[np.intp]:
        return np.nonzero(self._hints & 1 << GROUPS.index(group))[0]

    def read_boxes_as_notes(self, prose: Floats) -> None:
        """A "sidebar" of prose that stands among paragraphs is a note, as in a book."""
        boxes = self.named("aside")
        boxes = boxes[self._hints[boxes] == 1 << GROUPS.index("aside")]
        if len(boxes):
            paragraphs = np.bincount(self.ancestors[0], prose > 60, len(self.starts))
            is_note = (paragraphs[self._parents[boxes]] > 1) & (
                self.sums(prose[None])[0, boxes] > 60
            )
            self._hints[boxes[is_note]] = 0

    def sums(self, values: Floats) -> Floats:
        """From rows with a value for each block, rows with a total for each region."""
        running = np.zeros((len(values), self._count + 1))
        values.cumsum(axis=1, out=running[:, 1:])
        sums: Floats = np.subtract(running.take(self.ends, 1), running.take(self.starts, 1))
        return sums

    def inside_best(self, worth: Floats) -> Floats:
        best = worth.argmax()
        inside = np.zeros(self._count)
        inside[self.starts[best] : self.ends[best]] = 1
        return inside

    def hints_by_block(self, prose_share: Floats) -> Floats:
        """A row for each group, with the strength of its hints on each block's ancestors.

        A name on a region that holds nearly all the prose, as `with-sidebar` on a wrapper, says
        little. A group that marks content counts for more, the more prose it holds.
        """
        bits = np.unpackbits(self._hints.astype("<u4").view(np.uint8), bitorder="little")
        region, group = np.divmod(bits.view(bool).nonzero()[0], 32)
        share = prose_share[region]
        marks_content = group >= _FIRST_CONTENT_GROUP
        strength = np.where(marks_content, share**0.5, 1 - share**2)
        strength[(region == 0) & ~marks_content] = 0
        width = self._count + 1
        cells = len(GROUPS) * width
        steps = np.bincount(group * width + self.starts[region], strength, cells)
        steps -= np.bincount(group * width + self.ends[region], strength, cells)
        hinted: Floats = np.minimum(steps.cumsum().reshape(-1, width)[:, :-1], 1.0)
        return hinted


def _is_slug(name: str, tag: str, classes: str | None) -> bool:
    """Whether an id repeats a heading, as `cookie-objects` does, and so tells only the topic."""
    is_section = classes == "section" or (tag == "section" and not classes)
    return tag in HEADINGS or tag == "dt" or (is_section and "-" in name)
