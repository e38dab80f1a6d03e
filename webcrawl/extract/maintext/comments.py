"""Find the readers' comments below an article, which may be far longer than the article is."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from webcrawl.extract.maintext.regions import Flags, Floats, Regions

_NAMES = "comments|responses|thoughts on|kommentare|commentaires|comentarios|commenti|reacties"
_COUNT = re.compile(rf"\d+ (?:{_NAMES})\b|(?:{_NAMES}) \(\d+\)", re.IGNORECASE)
_SHORTEST_ARTICLE, _MOST_SECTIONS = 100, 200


def reader_comments(
    texts: Sequence[str], headings: Flags, regions: Regions, prose: Floats
) -> Flags:
    """The blocks of a comment section that follows some prose.

    A section is known by a heading that counts its comments, or by its name and theirs. A manual's
    chapter called "Comments" has neither, and a forum's posts follow no other prose.
    """
    found = np.zeros(len(texts), bool)
    named = regions.named("comments")
    starts, ends = regions.starts[named], regions.ends[named]
    counts = [place for place in headings.nonzero()[0].tolist() if _COUNT.match(texts[place])]
    if not (len(named) or counts):
        return found
    articles = regions.starts[regions.named("article tag")][:_MOST_SECTIONS].tolist()
    for start, end in islice(zip(starts.tolist(), ends.tolist(), strict=True), _MOST_SECTIONS):
        if not found[start] and end - start > 1:
            parts = (starts >= start) & (ends <= end)
            is_one_of_many = np.any((starts == end) | (ends == start))
            has_items = np.count_nonzero(parts) > 2 or sum(start <= at < end for at in articles) > 1
            found[start:end] = is_one_of_many or has_items
    for place in counts if len(counts) <= 2 else ():  # more are those of a listing's articles
        for ancestor in regions.ancestors:
            found[place : regions.ends[ancestor[place]]] = True
            if prose[found].sum() > _SHORTEST_ARTICLE:
                break
    found &= (prose * ~found).cumsum() >= _SHORTEST_ARTICLE
    return found
