"""Clusters as a reader meets them: numbered, and matched with those of another analysis."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Ints
from epiclust.evidence.agreement import match_clusters, overlap

NO_HUE = -1
_LEAST_KAPPA = 0.5


@dataclass(frozen=True)
class Groups:
    """A group holds the cluster `numbers`, several if it was pooled. Matching groups share a `hue`, and so a colour."""

    numbers: list[list[int]]
    hues: list[int]

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def keys(self) -> list[str]:
        return ["+".join(map(str, numbers)) for numbers in self.numbers]

    def position(self, number: int) -> int | None:
        return next((group for group, numbers in enumerate(self.numbers) if number in numbers), None)


def _matched_hues(theirs: Ints, labels: Ints) -> list[int]:
    """A cluster takes its best match's hue only if they share rows well beyond chance, by Cohen's kappa."""
    table, size = overlap(labels, theirs), len(labels)
    hues, fresh = [], int(theirs.max()) + 1
    for label, match in enumerate(match_clusters(theirs, labels).tolist()):
        if match <= theirs.max():
            own, other = table[label + 1].sum(), table[:, match + 1].sum()
            beyond_chance = 2 * (size * table[label + 1, match + 1] - own * other)
            if beyond_chance >= _LEAST_KAPPA * (own * (size - other) + other * (size - own)):
                hues.append(match)
                continue
        hues.append(fresh)
        fresh += 1
    return hues


def groups_of(numbers: Ints, hues_to_match: Ints | None = None) -> tuple[Groups, Ints]:
    """The groups, with the residual one last, and each row's. `hues_to_match` has each row's hue elsewhere."""
    count = int(numbers.max())
    listed = [[number] for number in range(1, count + 1)]
    hues = list(range(count)) if hues_to_match is None else _matched_hues(hues_to_match, numbers - 1)
    if (numbers == 0).any():
        listed, hues = [*listed, [0]], [*hues, NO_HUE]
    return Groups(listed, hues), np.where(numbers == 0, count, numbers - 1)
