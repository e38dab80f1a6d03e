"""Main text beside trafilatura's, as F1 and CPU time: python -m benchmarks.quality."""

import argparse
import time
from collections import defaultdict
from statistics import mean

import trafilatura
import turbohtml

from benchmarks.corpus import Page, f1, labelled_pages, snippet_f1, snippet_pages
from webcrawl.extract.declarations import Declarations
from webcrawl.extract.facts import declared_facts
from webcrawl.extract.language import identify_language
from webcrawl.extract.maintext import main_text
from webcrawl.extract.quality import quality_signals
from webcrawl.extract.similarity import shingles_of, sketch_of

WARM_UP = "<html><body><article><p>" + "Both extractors load their data first. " * 20
EXTRACTORS = {
    "webcrawl": lambda html: main_text(turbohtml.parse(html, positions=False)).text,
    "trafilatura": lambda html: trafilatura.extract(html) or "",
    "trafilatura, no comments": lambda html: (
        trafilatura.extract(html, include_comments=False) or ""
    ),
}


def print_stage_times(pages: list[Page]) -> None:
    seconds = defaultdict(float)

    def timed(stage, *arguments):
        start = time.process_time()
        result = stage(*arguments)
        seconds[stage.__name__] += time.process_time() - start
        return result

    for page in pages:
        document = turbohtml.parse(page.html, positions=False)
        declared = timed(Declarations, document)
        timed(declared_facts, declared, page.url)
        found = main_text(document, declared=declared)
        timed(identify_language, found.text)
        shingles = timed(shingles_of, found.text)
        timed(quality_signals, found.text, found.link_density, shingles)
        timed(sketch_of, shingles)
    for name, total in seconds.items():
        print(f"{name}: {total / len(pages) * 1000:.2f} ms a page")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="score the pages that trained it")
    is_held_out = not parser.parse_args().tuning
    pages = [page for page in labelled_pages(with_more=True) if page.is_held_out == is_held_out]
    snippets = [page for page in snippet_pages() if page.is_held_out == is_held_out]
    scores = defaultdict(lambda: defaultdict(list))
    seconds = dict.fromkeys(EXTRACTORS, 0.0)
    for extract in EXTRACTORS.values():
        extract(WARM_UP)
    # Taking turns on each page puts all under the same load, with cold processor caches.
    for page in pages:
        for name, extract in EXTRACTORS.items():
            start = time.process_time()
            text = extract(page.html)
            seconds[name] += time.process_time() - start
            for group in (page.type, "all"):
                scores[group][name].append(f1(text, page.main_text))
    print(f"| F1 | Pages | {' | '.join(EXTRACTORS)} |")
    print("| --- " * (len(EXTRACTORS) + 2) + "|")
    for group, by_name in sorted(scores.items()):
        cells = " | ".join(f"{mean(values):.3f}" for values in by_name.values())
        print(f"| {group} | {len(by_name['webcrawl'])} | {cells} |")
    on_snippets = (snippet_f1((e(p.html), p) for p in snippets) for e in EXTRACTORS.values())
    print(f"| snippets | {len(snippets)} | {' | '.join(f'{f:.3f}' for f in on_snippets)} |")
    times = " | ".join(f"{total / len(pages) * 1000:.1f}" for total in seconds.values())
    print(f"| CPU ms a page, with the parse | | {times} |")
    print(f"\ntrafilatura takes {seconds['trafilatura'] / seconds['webcrawl']:.1f} times the CPU")
    print_stage_times(pages)


if __name__ == "__main__":
    main()
