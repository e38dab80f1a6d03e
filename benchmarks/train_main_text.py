"""Train the main-text networks on the tuning pages: python -m benchmarks.train_main_text."""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from urllib.parse import urlsplit
from zlib import crc32

import numpy as np
import turbohtml

from benchmarks.corpus import (
    Page,
    SnippetPage,
    f1,
    labelled_pages,
    one_line,
    snippet_f1,
    snippet_pages,
    words,
)
from webcrawl.extract import maintext
from webcrawl.extract.declarations import Declarations
from webcrawl.extract.maintext.claims import Claims
from webcrawl.extract.maintext.features import Layout, Matrix
from webcrawl.extract.maintext.network import Network, rate_blocks
from webcrawl.extract.maintext.outline import Block
from webcrawl.extract.maintext.regions import Floats
from webcrawl.extract.maintext.render import as_plain_text
from webcrawl.extract.maintext.selection import choose
from webcrawl.extract.maintext.visible import visible_outline

UNITS, STEPS, BATCH = 16, 1500, 512
LEARNING_RATE, DECAY, DROPOUT = 0.01, 2e-3, 0.3
WANTED_WEIGHT, UNWANTED_WEIGHT, NAMELESS_WEIGHT = 0.2, 0.3, 0.2  # a whole page weighs about 1
TYPE_WEIGHTS = {"product": 3}  # few pages are of this type, and it is the hardest
FOLDS = 4
SHINGLE = 4


@dataclass(frozen=True)
class Example:
    page: Page | SnippetPage
    blocks: list[Block]
    layout: Layout
    features: Matrix
    labels: Floats
    weights: Floats
    is_original: bool

    @property
    def fold(self) -> int:
        """By site, since two pages of one site have much in common."""
        host = urlsplit(self.page.url or "").hostname or self.page.id
        return crc32(host.removeprefix("www.").encode()) % FOLDS


def block_labels(blocks: list[Block], expected: str) -> Floats:
    """The share of each block found in the expected text, whose words are each claimed once."""
    gold = words(expected)
    places = defaultdict(list)
    for size in range(1, SHINGLE + 1):
        for at in range(len(gold) - size + 1):
            places[tuple(gold[at : at + size])].append(at)
    claimed = [False] * len(gold)
    tokens = [words(block[0]) for block in blocks]
    labels = np.zeros(len(blocks))
    for index in sorted(range(len(blocks)), key=lambda i: (-len(tokens[i]), blocks[i][1])):
        own = tokens[index]
        size, at, found = min(SHINGLE, len(own)), 0, 0
        while own and at + size <= len(own):
            run = 0
            for place in places.get(tuple(own[at : at + size]), ()):
                if not any(claimed[place : place + size]):
                    for word, other in zip(own[at:], range(place, len(gold)), strict=False):
                        if claimed[other] or gold[other] != word:
                            break
                        claimed[other] = True
                        run += 1
                    break
            found += run
            at += run or 1
        labels[index] = found / max(len(own), 1)
    return labels


def snippet_labels(blocks: list[Block], layout: Layout, page: SnippetPage) -> tuple[Floats, Floats]:
    """Labels and weights. Only the blocks that hold a snippet have any weight."""
    texts = [one_line(as_plain_text([block])) for block in blocks]
    labels, weights = np.zeros((2, len(blocks)))
    for snippet in page.unwanted:
        places = [place for place, text in enumerate(texts) if snippet in text]
        weights[places] = UNWANTED_WEIGHT / max(len(places), 1) ** 0.5
    for snippet in page.wanted:
        if places := [place for place, text in enumerate(texts) if snippet in text]:
            best = max(places, key=layout.unlinked.__getitem__)
            labels[best], weights[best] = 1, WANTED_WEIGHT
    return labels, weights


def examples_of(page: Page | SnippetPage) -> list[Example]:
    """The page, and the page without its class names, since many sites have no telling ones."""
    document = turbohtml.parse(page.html)
    claims, body = Claims.of(Declarations(document)), document.find("body")
    if body is None or not (outline := visible_outline(body)).blocks:
        return []
    blocks, layout = outline.blocks, Layout(outline, claims)
    if isinstance(page, SnippetPage):
        labels, weights = snippet_labels(blocks, layout, page)
    else:
        labels, size = block_labels(blocks, page.main_text), layout.size
        weights = 1.4 * size / (size @ labels + 0.4 * size.sum() + 500)
        weights *= TYPE_WEIGHTS.get(page.type, 1) * bool(page.main_text)
    outline.regions = [(*region[:3], None, None) for region in outline.regions]
    nameless = Layout(outline, claims)
    return [
        Example(page, blocks, layout, layout.features(), labels, weights, True),
        Example(
            page, blocks, nameless, nameless.features(), labels, weights * NAMELESS_WEIGHT, False
        ),
    ]


def fit(features: list[Matrix], examples: list[Example]) -> Network:
    """Adam on the cross-entropy, drawing blocks by their weight."""
    random = np.random.default_rng(0)
    inputs = np.concatenate(features, axis=1).T
    labels = np.concatenate([example.labels for example in examples])
    weights = np.concatenate([example.weights for example in examples])
    centre = np.average(inputs, axis=0, weights=weights)
    inputs = np.column_stack([inputs - centre, np.ones(len(inputs))])
    layers = [random.normal(0, 0.2, (UNITS, inputs.shape[1])), random.normal(0, 0.2, UNITS + 1)]
    moments = [[np.zeros_like(layer), np.zeros_like(layer)] for layer in layers]
    batches = random.choice(len(inputs), (STEPS, BATCH), p=weights / weights.sum())
    for step, batch in enumerate(batches, 1):
        hidden, output = layers
        x = inputs[batch]
        x[:, :-1] *= (random.random((BATCH, len(centre))) > DROPOUT) / (1 - DROPOUT)
        units = np.column_stack([np.maximum(x @ hidden.T, 0), np.ones(BATCH)])
        error = (0.5 + 0.5 * np.tanh(units @ output / 2) - labels[batch]) / BATCH
        slopes = [(np.outer(error, output[:-1]) * (units[:, :-1] > 0)).T @ x, error @ units]
        rate = LEARNING_RATE * (1 - step / STEPS) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for layer, slope, (first, second) in zip(layers, slopes, moments, strict=True):
            slope += DECAY * layer
            first += 0.1 * (slope - first)
            second += 0.001 * (slope**2 - second)
            layer -= rate * first / (np.sqrt(second) + 1e-8)
    hidden, output = layers
    hidden[:, -1] -= hidden[:, :-1] @ centre
    return Network(hidden.astype(np.float32), output.astype(np.float32))


def train(examples: list[Example]) -> tuple[Network, Network]:
    first = fit([example.features for example in examples], examples)
    informed = [
        np.concatenate([example.features, example.layout.context(first.rate(example.features))])
        for example in examples
    ]
    return first, fit(informed, examples)


def cross_validate(examples: list[Example]) -> None:
    scores, snippets = defaultdict(list), []
    for fold in range(FOLDS):
        networks = train([example for example in examples if example.fold != fold])
        for example in (example for example in examples if example.fold == fold):
            kept = choose(example.layout, rate_blocks(example.layout, networks))
            text, page = as_plain_text([example.blocks[index] for index in kept]), example.page
            if isinstance(page, Page):
                for group in ("all", page.type) if example.is_original else ("no names",):
                    scores[group].append(f1(text, page.main_text))
            elif example.is_original:
                snippets.append((text, page))
    scores["snippets"] = [snippet_f1(snippets)]
    print(", ".join(f"{group} {mean(values):.3f}" for group, values in sorted(scores.items())))


def save(networks: tuple[Network, Network]) -> None:
    def row(values: Matrix) -> str:
        return json.dumps([round(float(value), 3) for value in values], separators=(",", ":"))

    entries = [
        '{"hidden": [\n' + ",\n".join(map(row, n.hidden)) + f'\n], "output":\n{row(n.output)}}}'
        for n in networks
    ]
    Path(maintext.__file__).with_name("weights.json").write_text("[" + ",\n".join(entries) + "]\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cross-validate", action="store_true", help="print F1 and save nothing")
    arguments = parser.parse_args()
    pages = [*labelled_pages(with_more=True), *snippet_pages()]
    examples = [example for page in pages if not page.is_held_out for example in examples_of(page)]
    if arguments.cross_validate:
        cross_validate(examples)
    else:
        save(train(examples))


if __name__ == "__main__":
    main()
