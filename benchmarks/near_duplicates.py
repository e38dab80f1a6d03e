"""MinHash beside SimHash on real pages: python -m benchmarks.near_duplicates FOLDER..."""

import argparse
import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import numpy as np
import turbohtml

from webcrawl.extract.maintext import main_text
from webcrawl.extract.quality import count_words
from webcrawl.extract.similarity import Sketch, is_near_duplicate, lengthen, sketch, token_hashes

CJK = "\u3040-\u30ff\u4e00-\u9fff"
WORD = re.compile(rf"[{CJK}]{{1,2}}|[^\W{CJK}]+")
FEWEST_WORDS, CHANGED, COPIES = 300, 0.01, 1000
TRULY_ALIKE = 0.7
TEMPLATE = """<title>A mirror</title><div class="top"><a href="/">Mirror</a> <a href="/a">About</a>
</div><div class="cookie-notice">We use cookies to count our visitors. <a href="/ok">Agree</a></div>
<div class="page"><div class="text">{}</div><div class="sidebar"><h3>Popular</h3><ul>
<li><a href="/1">The first of our other pages</a><li><a href="/2">And the second</a></ul></div>
</div><div class="footer">Copied with care. All rights remain with the authors.</div>"""


@dataclass
class Index:
    """As in the store: a band leads to the first document that had it, and to no other."""

    sketch: Callable[[str], Sketch | None]
    matches: Callable[[bytes, bytes], bool]
    first: dict[int, tuple[int, bytes]] = field(default_factory=dict)

    def find(self, found: Sketch | None) -> int | None:
        if found is not None:
            for number, signature in filter(None, map(self.first.get, found.bands)):
                if self.matches(found.signature, signature):
                    return number
        return None

    def add(self, number: int, text: str) -> int | None:
        found = self.sketch(text)
        original = self.find(found)
        if found is not None and original is None:
            for band in found.bands:
                self.first.setdefault(band, (number, found.signature))
        return original


def simhash_index(bits: int, bands: int, band_bytes: int, distance: int) -> Index:
    """Over the same shingles, and the same texts, as MinHash."""

    def simhash(text: str) -> Sketch | None:
        shingles = np.unique(lengthen(lengthen(token_hashes(text), 1), 2))
        if len(shingles) < 140:
            return None
        wide = shingles[:, None] * (np.arange(bits // 64, dtype=np.uint64) * 0x9E3779B97F4A7C16 + 1)
        votes = np.unpackbits((wide ^ wide >> 32).view(np.uint8), axis=1).mean(axis=0)
        signature = np.packbits(votes > 0.5).tobytes()
        keys = [bytes([n]) + signature[n * band_bytes :][:band_bytes] for n in range(bands)]
        return Sketch(signature, tuple(map(int.from_bytes, keys)))

    return Index(
        simhash, lambda a, b: (int.from_bytes(a) ^ int.from_bytes(b)).bit_count() <= distance
    )


def edited_copy(text: str, chance: random.Random) -> str:
    """The text as extracted from another template, with some of its words replaced."""
    words = list(WORD.finditer(text))
    changed = chance.sample(words, round(len(words) * CHANGED))
    for word in sorted(changed, key=re.Match.start, reverse=True):
        text = text[: word.start()] + chance.choice(words)[0] + text[word.end() :]
    paragraphs = (escape(part).replace("\n", "<br>") for part in text.split("\n\n"))
    return main_text(turbohtml.parse(TEMPLATE.format("<p>" + "<p>".join(paragraphs)))).text


def jaccard(a: str, b: str) -> float:
    """Exact, over runs of three words, and independent of the fingerprints."""
    ours, theirs = (
        set(zip(words, words[1:], words[2:], strict=False))
        for words in (WORD.findall(a.lower()), WORD.findall(b.lower()))
    )
    return len(ours & theirs) / max(len(ours | theirs), 1)


def report(name: str, index: Index, texts: list[str], copies: dict[str, dict[int, str]]) -> None:
    start = time.process_time()
    originals = [index.add(number, text) for number, text in enumerate(texts)]
    milliseconds = (time.process_time() - start) / len(texts) * 1000
    merged = [(n, original) for n, original in enumerate(originals) if original is not None]
    false = sum(jaccard(texts[a], texts[b]) < TRULY_ALIKE for a, b in merged)
    cells = [name]
    for group in copies.values():
        found = ((n, index.find(index.sketch(copy))) for n, copy in group.items())
        caught = sum(match is not None and match in (n, originals[n]) for n, match in found)
        cells.append(f"{caught / max(len(group), 1):.1%}")
    cells += [str(len(merged)), f"{false} ({false / len(texts):.3%})", f"{milliseconds:.2f}"]
    print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="searched for HTML files")
    files = [file for top in parser.parse_args().folders for file in sorted(top.rglob("*.html"))]
    extracted = (main_text(turbohtml.parse(f.read_bytes())).text for f in files if f.is_file())
    texts = list(dict.fromkeys(filter(None, extracted)))
    chance = random.Random(0)
    groups: dict[str, list[int]] = {"spaced": [], "Chinese and Japanese": []}
    for number, text in enumerate(texts):
        if count_words(text) >= FEWEST_WORDS:
            is_cjk = len(re.findall(f"[{CJK}]", text)) > len(text) / 3
            groups["Chinese and Japanese" if is_cjk else "spaced"].append(number)
    copies = {
        name: {n: edited_copy(texts[n], chance) for n in chance.sample(ns, min(len(ns), COPIES))}
        for name, ns in groups.items()
    }
    print(f"{len(texts)} different texts, {sum(map(bool, map(sketch, texts)))} long enough\n")
    caught = " | ".join(f"Caught, {name} ({len(group)})" for name, group in copies.items())
    print(f"| Method | {caught} | Merged | Falsely | ms a text |\n{'| --- ' * 6}|")
    report("MinHash", Index(sketch, is_near_duplicate), texts, copies)
    report("SimHash, 64 bits, 3 may differ", simhash_index(64, 4, 2, 3), texts, copies)
    report("SimHash, 256 bits, 40 may differ", simhash_index(256, 8, 2, 40), texts, copies)


if __name__ == "__main__":
    main()
