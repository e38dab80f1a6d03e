"""How many real pages are judged not to be pages, and what judging adds to extraction.

WEBCRAWL_TEST_DATA=... python -m benchmarks.judging

It also reads the manuals of Debian's python3.11-doc and postgresql-doc-15, if they are installed.
"""

import json
import lzma
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.corpus import NO_DATA, pages_file
from webcrawl.extract.page import Needs, extract
from webcrawl.model.http import Exchange
from webcrawl.model.signs import Judgement
from webcrawl.policy.judging import Reply, judge, short_words
from webcrawl.policy.urls import resolve

_MANUALS = ("/usr/share/doc/python3.11/html", "/usr/share/doc/postgresql-doc-15/html")
_TYPE = "text/html; charset=utf-8"


def real_pages() -> Iterator[tuple[str, str, bytes]]:
    """The source, URL and body of each."""
    if (first := pages_file()) is None:
        raise SystemExit(NO_DATA)
    for path in sorted(first.parent.glob("*.jsonl.xz")):
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                url = resolve(row["url"] or "") or f"https://example.org/{row['id']}"
                yield path.name, url, row["html"].encode(errors="replace")
    for folder in map(Path, _MANUALS):
        for path in sorted(folder.rglob("*.html")):
            url = f"https://example.org/{path.relative_to(folder)}"
            yield folder.parent.name, url, path.read_bytes()


def judgement_on(url: str, body: bytes, *, is_redirected_seed: bool = False) -> Judgement | None:
    page = extract(url, body, _TYPE, "text/html", Needs(signs=short_words(is_redirected_seed)))
    seed = "https://old.example.net/" if is_redirected_seed else None
    return judge(Reply(Exchange(url, 200), page.signs, is_redirected_seed, seed))


def main() -> None:
    pages, judged, seconds = Counter(), Counter(), Counter()
    for source, url, body in real_pages():
        pages[source] += 1
        for name in ("judged", "plain") if pages.total() % 2 else ("plain", "judged"):
            started = time.process_time()
            if name == "plain":
                extract(url, body, _TYPE, "text/html", Needs())
            else:
                as_link = judgement_on(url, body)
            seconds[source, name] += time.process_time() - started
        # More rules apply to a page that a seed has redirected to.
        if found := as_link or judgement_on(url, body, is_redirected_seed=True):
            judged[source] += 1
            print(f"{found.reason:16}{'' if as_link else 'as a seed: '}{url}  ({found.evidence})")
    for source, count in pages.items():
        added = seconds[source, "judged"] / seconds[source, "plain"] - 1
        print(f"{source:22}{judged[source]:3} of {count:5}; extraction takes {added:+.1%}")
    print(f"{judged.total()} of {pages.total()}: {judged.total() / pages.total():.2%}")


if __name__ == "__main__":
    main()
