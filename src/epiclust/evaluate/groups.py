"""Clusters as a reader meets them: numbered, named, coloured and, where privacy needs it, pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.evaluate.agreement import match_clusters
from epiclust.evaluate.privacy import groups_to_pool
from epiclust.evaluate.variables import Described

NOTABLE_SD = 0.3
ALIKE = 0.75
NO_HUE = -1
_WORDS_IN_NAME = 3


@dataclass(frozen=True)
class Groups:
    """`index` gives each row's group. A group holds the cluster `numbers`; its `hue` picks its colour."""

    index: Ints
    numbers: list[list[int]]
    names: list[str]
    hues: list[int]

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.index, minlength=len(self.names))

    @property
    def keys(self) -> list[str]:
        return ["+".join(map(str, numbers)) for numbers in self.numbers]

    @property
    def titles(self) -> list[str]:
        return [f"{key}  {name}" for key, name in zip(self.keys, self.names, strict=True)]

    def position(self, number: int) -> int | None:
        return next((group for group, numbers in enumerate(self.numbers) if number in numbers), None)

    def pooled(self) -> "Groups":
        """The same groups if none is small, and otherwise with the small ones in one last group."""
        pool = groups_to_pool(self.sizes)
        if not pool.any():
            return self
        kept = np.flatnonzero(~pool)
        index = np.where(pool, len(kept), np.cumsum(~pool) - 1)[self.index]
        together = sorted(number for group in np.flatnonzero(pool) for number in self.numbers[group])
        return Groups(
            index,
            [*(self.numbers[group] for group in kept), together],
            [*(self.names[group] for group in kept), "pooled for privacy"],
            [*(self.hues[group] for group in kept), NO_HUE],
        )


def standardised_means(columns: Floats, weights: Floats, index: Ints) -> Floats:
    """Groups × columns: each group's mean minus the overall mean, in overall standard deviations."""
    means = np.empty((index.max() + 1, columns.shape[1]))
    for position, column in enumerate(columns.T):
        present = weights * ~np.isnan(column)
        centred = np.nan_to_num(column - np.average(np.nan_to_num(column), weights=present))
        deviation = np.sqrt(np.average(centred**2, weights=present)) or 1.0
        with np.errstate(invalid="ignore"):
            means[:, position] = np.bincount(index, present * centred) / np.bincount(index, present) / deviation
    return means


def name_groups(
    numbers: Ints,
    described: Described,
    features: list[str],
    weights: Floats,
    given: Mapping[str, str],
    primary: Groups | None = None,
) -> Groups:
    """Name each cluster from its profile. One that matches a cluster of `primary` takes its colour and name."""
    count = int(numbers.max())
    index = np.where(numbers == 0, count, numbers - 1)
    labels, columns = described.expanded(features)
    is_number = np.array(
        [described[name][0].kind == "number" for name in features for _ in described[name][0].row_labels]
    )
    is_level = np.array(
        [described[name][0].kind == "category" for name in features for _ in described[name][0].row_labels]
    )
    profiles = standardised_means(columns, weights, index)
    names = [_name(profile, labels, is_number, is_level) for profile in profiles[:count]]
    hues = list(range(count))
    if primary is not None:
        theirs = standardised_means(columns, weights, primary.index)
        clustered = np.array(primary.hues)[primary.index]
        hues = match_clusters(clustered, numbers - 1).tolist()
        for group, hue in enumerate(hues):
            if hue <= clustered.max() and _cosine(profiles[group], theirs[hue]) >= ALIKE:
                names[group] = primary.names[hue]
    names = [given.get(str(group + 1), name) for group, name in enumerate(names)]
    residual = int((numbers == 0).any())
    return Groups(
        index,
        [[number] for number in range(1, count + 1)] + [[0]] * residual,
        names + ["residual group"] * residual,
        hues + [NO_HUE] * residual,
    )


def _cosine(first: Floats, second: Floats) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1.0))


def _name(profile: Floats, labels: Sequence[str], is_number: np.ndarray, is_level: np.ndarray) -> str:
    """As in "high fruit, vegetables; low sweet drinks". A category is named only where it is common."""
    strength = np.where(is_level & (profile < 0), 0, np.abs(profile))
    notable = [position for position in np.argsort(-strength, kind="stable") if strength[position] >= NOTABLE_SD]
    phrases: dict[str, list[str]] = {}
    for position in notable[:_WORDS_IN_NAME]:
        words = ("high", "low") if is_number[position] else ("more", "fewer")
        phrases.setdefault(words[int(profile[position] < 0)], []).append(_in_sentence(labels[position]))
    return "; ".join(f"{word} {_listed(named)}" for word, named in phrases.items()) or "near the average"


def _listed(labels: list[str]) -> str:
    """Two or more opening words that all share are said once: "lead in 1997, 2000"."""
    words = [label.split() for label in labels]
    shared = 0
    while shared < min(map(len, words)) - 1 and len({label[shared] for label in words}) == 1:
        shared += 1
    shared *= shared > 1
    return ", ".join([labels[0], *(" ".join(label[shared:]) for label in words[1:])])


def _in_sentence(label: str) -> str:
    """Without a unit in brackets, and without its capital unless it is an abbreviation or a code."""
    short = label.partition(" (")[0] + "".join(label.rpartition(")")[2:] if " (" in label else ())
    return short[0].lower() + short[1:] if short[1:2].islower() else short
