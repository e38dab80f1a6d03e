"""Two small neural networks that rate each block of a page as main text or boilerplate."""

import json
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from webcrawl.extract.maintext.features import Floats, Layout, Matrix


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer of rectified units. The last column of each matrix is its bias."""

    hidden: Matrix
    output: Matrix

    def rate(self, features: Matrix) -> Floats:
        # einsum keeps clear of BLAS, whose threads would spin on the other workers' cores.
        units = np.einsum("uf,fb->ub", self.hidden[:, :-1], features) + self.hidden[:, -1:]
        logits = np.einsum("u,ub->b", self.output[:-1], np.maximum(units, 0)) + self.output[-1]
        belief: Floats = 0.5 + 0.5 * np.tanh(logits / 2, dtype=float)
        return belief


def rate_blocks(layout: Layout, networks: tuple[Network, ...]) -> Floats:
    """For each block, the belief from 0 to 1 that it is main text."""
    first, second = networks
    features = layout.features()
    return second.rate(np.concatenate([features, layout.context(first.rate(features))]))


@cache
def trained_networks() -> tuple[Network, ...]:
    weights = resources.files(__package__).joinpath("weights.json").read_text(encoding="ascii")
    return tuple(
        Network(np.array(layers["hidden"], np.float32), np.array(layers["output"], np.float32))
        for layers in json.loads(weights)
    )
