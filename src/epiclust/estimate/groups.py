"""Clusters as a reader meets them: numbered, and matched with those of another analysis."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Ints
from epiclust.evidence.agreement import match_clusters

NO_HUE = -1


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


def groups_of(numbers: Ints, hues_to_match: Ints | None = None) -> tuple[Groups, Ints]:
    """The groups, with the residual one last, and each row's. `hues_to_match` has each row's hue elsewhere."""
    count = int(numbers.max())
    listed = [[number] for number in range(1, count + 1)]
    hues = list(range(count)) if hues_to_match is None else match_clusters(hues_to_match, numbers - 1).tolist()
    if (numbers == 0).any():
        listed, hues = [*listed, [0]], [*hues, NO_HUE]
    return Groups(listed, hues), np.where(numbers == 0, count, numbers - 1)
