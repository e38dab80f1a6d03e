"""The quality score as a predictor of FineWeb's filters: python -m benchmarks.fineweb.

Needs `pip install datatrove spacy regex tokenizers`.
"""

import time

import numpy as np
from datatrove.data import Document
from datatrove.pipeline import filters

from benchmarks.corpus import labelled_pages
from webcrawl.extract.page import Needs, extract


def main() -> None:
    chain = [
        filters.GopherRepetitionFilter(),
        filters.GopherQualityFilter(),
        filters.C4QualityFilter(filter_no_terminal_punct=False),
        filters.FineWebQualityFilter(),
    ]
    scores: dict[bool, list[float]] = {True: [], False: []}
    seconds = 0.0
    for page in (page for page in labelled_pages(with_more=True) if page.is_held_out):
        found = extract(page.url, page.html.encode(), None, "text/html", Needs(links=False))
        if found.about.get("language") == "en":
            document, start = Document(found.text, page.id), time.process_time()
            is_kept = all(step.filter(document) is True for step in chain)
            seconds += time.process_time() - start
            scores[is_kept].append(found.about["quality"])
    kept, rejected = np.array(scores[True]), np.array(scores[False])
    auc = np.mean(kept[:, None] > rejected) + np.mean(kept[:, None] == rejected) / 2
    count = len(kept) + len(rejected)
    print(f"The filters reject {len(rejected)} of {count}, at {seconds / count * 1000:.0f} ms each")
    print(f"AUC {auc:.3f}")
    print(f"Under 0.5: {np.mean(rejected < 0.5):.0%} of those, {np.mean(kept < 0.5):.0%} of others")


if __name__ == "__main__":
    main()
