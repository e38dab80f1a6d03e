"""Two small neural networks that rate each block of a page as main text or boilerplate."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources

import numpy as np

from webcrawl.extract.maintext.features import Layout, Matrix
from webcrawl.extract.maintext.regions import Floats

_BLOCKS = 100  # at a time
_FIRST_SHARE = 0.15  # the second network alone is too sure of itself on forums and listings


@dataclass(frozen=True)
class Network:
    """One hidden layer of rectified units. The last column of each matrix is its bias."""

    hidden: Matrix
    output: Matrix

    @cached_property
    def _weights(self) -> Matrix:
        return np.ascontiguousarray(self.hidden[:, :-1].T)

    def rate(self, features: Matrix) -> Floats:
        # For a larger product BLAS starts threads, which would spin on the other workers' cores.
        units = np.empty((features.shape[1], len(self.hidden)), np.float32)
        for at in range(0, len(units), _BLOCKS):
            np.matmul(features.T[at : at + _BLOCKS], self._weights, out=units[at : at + _BLOCKS])
        units += self.hidden[:, -1]
        logits = np.einsum("bu,u->b", np.maximum(units, 0), self.output[:-1]) + self.output[-1]
        belief: Floats = 0.5 + 0.5 * np.tanh(logits / 2, dtype=float)
        return belief


def rate_blocks(layout: Layout, networks: tuple[Network, ...]) -> Floats:
    """For each block, the belief from 0 to 1 that it is main text."""
    first, second = networks
    features = layout.features()
    opinion = first.rate(features)
    revised = second.rate(np.concatenate([features, layout.context(opinion)]))
    return _FIRST_SHARE * opinion + (1 - _FIRST_SHARE) * revised


@cache
def trained_networks() -> tuple[Network, ...]:
    weights = resources.files(__package__).joinpath("weights.json").read_text(encoding="ascii")
    return tuple(
        Network(np.array(layers["hidden"], np.float32), np.array(layers["output"], np.float32))
        for layers in json.loads(weights)
    )
