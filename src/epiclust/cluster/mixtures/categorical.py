"""The family of categorical columns: in each component, a probability for each category."""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.mixtures.em import NO_PAIRS, Place
from epiclust.cluster.mixtures.gaps import Presence, add_constant, weight_present
from epiclust.compiled import helper
from epiclust.machine import require_memory

_LEAST_PROBABILITY = 1e-10


class CategoricalBlock(NamedTuple):
    """Features `edges[j]` up to `edges[j + 1]` flag the categories of column j, all but its first."""

    edges: Ints
    present: Ints
    least_probability: float
    probabilities: Floats  # k × categories, first categories included


class Categorical:
    """Each distinct value of a column is a category. `categories` holds them all, column j's from `edges[j]`.

    `free` counts the parameters of one component.
    """

    pairs = NO_PAIRS

    def __init__(self, rows: Floats) -> None:
        self._presence = Presence(rows)
        levels = [np.unique(column[~np.isnan(column)]) for column in rows.T]
        self.categories = np.concatenate([np.empty(0), *levels])
        self.edges = np.cumsum([0, *map(len, levels)])
        count = len(self.categories)
        require_memory(2 * len(rows) * count, f"{count:,} categories", "Group measurements into a few categories.")
        self.free = count - len(levels)
        indicators = [column[:, None] == own[1:] for column, own in zip(rows.T, levels, strict=True)]
        self.columns = np.hstack([*indicators, self._presence.flags])

    def block(self, place: Place, k: int) -> CategoricalBlock:
        edges = place.column + self.edges - np.arange(len(self.edges))
        present = self._presence.features(place.column + self.free)
        return CategoricalBlock(edges, present, _LEAST_PROBABILITY, np.empty((k, len(self.categories))))


@helper
def maximise_categories(block: CategoricalBlock, sums: Floats, out: Floats) -> bool:
    edges, present, least, probabilities = block
    for c in range(len(sums)):
        chances = probabilities[c]
        for j in range(len(edges) - 1):
            count = weight_present(sums[c], present[j])
            shift = j + 1 - edges[0]
            rest = 1.0
            scale = 0.0
            for f in range(edges[j], edges[j + 1]):
                chances[f + shift] = max(sums[c, f] / count, least)
                rest -= sums[c, f] / count
                scale += chances[f + shift]
            rest = max(rest, least)
            scale += rest
            chances[edges[j] + shift - 1] = rest / scale
            add_constant(out[c], present[j], np.log(rest / scale))
            for f in range(edges[j], edges[j + 1]):
                out[c, f] = np.log(chances[f + shift] / rest)
                chances[f + shift] /= scale
    return True
