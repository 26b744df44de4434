"""The family of categorical columns: in each component, a probability for each category."""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.mixtures.em import NO_PAIRS, Place
from epiclust.compiled import helper
from epiclust.machine import require_memory

_LEAST_PROBABILITY = 1e-10


class CategoricalBlock(NamedTuple):
    """Features `edges[j]` up to `edges[j + 1]` flag the categories of column j, all but its first."""

    edges: Ints
    least_probability: float
    probabilities: Floats  # k × categories, first categories included


class Categorical:
    """Each distinct value of a column is a category. `categories` holds them all, column j's from `edges[j]`."""

    pairs = NO_PAIRS

    def __init__(self, rows: Floats) -> None:
        levels = [np.unique(column) for column in rows.T]
        self.categories = np.concatenate(levels)
        self.edges = np.cumsum([0, *map(len, levels)])
        count = len(self.categories)
        require_memory(2 * len(rows) * count, f"{count:,} categories", "Group measurements into a few categories.")
        self.columns = np.hstack([column[:, None] == own[1:] for column, own in zip(rows.T, levels, strict=True)])

    def block(self, place: Place, k: int) -> CategoricalBlock:
        edges = place.column + self.edges - np.arange(len(self.edges))
        return CategoricalBlock(edges, _LEAST_PROBABILITY, np.empty((k, len(self.categories))))


@helper
def maximise_categories(block: CategoricalBlock, sums: Floats, out: Floats) -> bool:
    edges, least, probabilities = block
    for c in range(len(sums)):
        count, chances = sums[c, 0], probabilities[c]
        for j in range(len(edges) - 1):
            shift, rest, scale = j + 1 - edges[0], 1.0, 0.0
            for f in range(edges[j], edges[j + 1]):
                chances[f + shift] = max(sums[c, f] / count, least)
                rest -= sums[c, f] / count
                scale += chances[f + shift]
            rest = max(rest, least)
            scale += rest
            chances[edges[j] + shift - 1] = rest / scale
            out[c, 0] += np.log(rest / scale)
            for f in range(edges[j], edges[j + 1]):
                out[c, f] = np.log(chances[f + shift] / rest)
                chances[f + shift] /= scale
    return True
