"""Train the main-text networks on the tuning half: python -m benchmarks.train_main_text."""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
import turbohtml

from benchmarks.corpus import Page, f1, labelled_pages, words
from webcrawl.extract import maintext
from webcrawl.extract.maintext.features import Floats, Layout, Matrix
from webcrawl.extract.maintext.network import Network, rate_blocks
from webcrawl.extract.maintext.outline import Block, Outline
from webcrawl.extract.maintext.selection import choose
from webcrawl.extract.maintext.visible import visible_outline

UNITS, STEPS, BATCH = 16, 2000, 512
LEARNING_RATE, DECAY, DROPOUT = 0.01, 2e-3, 0.25
FOLDS = 5
SHINGLE = 4


@dataclass(frozen=True)
class Example:
    page: Page
    outline: Outline
    layout: Layout
    features: Matrix
    labels: Floats
    weights: Floats
    is_original: bool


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


def examples_of(page: Page) -> list[Example]:
    """The page, and the page without its class names, since many sites have no telling ones."""
    examples = []
    for is_original in (True, False):
        body = turbohtml.parse(page.html).find("body")
        if not is_original:
            for element in body.iter_elements():
                element.attrs.pop("class", None)
                element.attrs.pop("id", None)
        outline = visible_outline(body)
        if outline.blocks and page.main_text:
            layout = Layout(outline)
            labels = block_labels(outline.blocks, page.main_text)
            size = layout.size + 20
            weights = size / (size @ labels + 0.1 * size.sum() + 500) * (1 if is_original else 0.3)
            examples.append(
                Example(page, outline, layout, layout.features(), labels, weights, is_original)
            )
    return examples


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


def cross_validate(pages: list[list[Example]]) -> None:
    scores = defaultdict(list)
    for fold in range(FOLDS):
        networks = train([e for n, page in enumerate(pages) if n % FOLDS != fold for e in page])
        for example in (e for page in pages[fold::FOLDS] for e in page):
            belief = rate_blocks(example.layout, networks)
            kept = choose(example.layout, belief)
            text = "\n".join(example.outline.blocks[index][0] for index in kept)
            for group in ("all", example.page.type) if example.is_original else ("no names",):
                scores[group].append(f1(text, example.page.main_text))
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
    pages = [examples_of(page) for page in labelled_pages() if page.half == "tuning"]
    if arguments.cross_validate:
        cross_validate(pages)
    else:
        save(train([example for page in pages for example in page]))


if __name__ == "__main__":
    main()
