"""What a scan looks for, and what each shape of zone must offer it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError, listing
from epiclust.spatial.scan.counts import Counts
from epiclust.spatial.scan.likelihood import Totals

Direction = Literal["high", "low", "both"]
Shape = Literal["circles", "connected"]
_SIGNS = {"high": (1.0,), "low": (-1.0,), "both": (1.0, -1.0)}


@dataclass(frozen=True, kw_only=True)
class Search:
    """`max_share` is of the expected cases (Poisson) or of those tested (Bernoulli), and `max_duration` is a share
    of the periods. `max_places` limits connected zones only."""

    shape: Shape = "circles"
    direction: Direction = "high"
    max_share: float = 0.5
    max_duration: float = 0.5
    max_places: int = 15

    def __post_init__(self) -> None:
        if self.shape not in ("circles", "connected"):
            raise InputError(f"There is no shape '{self.shape}'. Use 'circles' or 'connected'.")
        if self.direction not in _SIGNS:
            raise InputError(f"There is no direction '{self.direction}'. Use one of {listing(_SIGNS)}.")
        if not 0 < self.max_share <= 0.5:
            raise InputError(f"`max_share` is {self.max_share}. Give a share above 0 and up to 0.5.")
        if not 0 < self.max_duration <= 1:
            raise InputError(f"`max_duration` is {self.max_duration}. Give a share above 0 and up to 1.")
        if self.max_places < 1:
            raise InputError(f"`max_places` is {self.max_places}. Give 1 or more.")

    def longest(self, periods: int) -> int:
        return max(1, int(self.max_duration * periods + 1e-9))

    def sizes(self, counts: Counts) -> Floats:
        """Each place's size, as a share of the largest zone allowed."""
        sizes = (counts.tested if counts.model == "bernoulli" else counts.expected).sum(axis=1)
        return sizes / ((sizes.sum() or 1) * self.max_share * (1 + 1e-10))

    def totals(self, cases: float, counts: Counts) -> list[Totals]:
        """One for each direction that is searched."""
        return [Totals(float(cases), float(counts.tested.sum()), sign) for sign in _SIGNS[self.direction]]


@dataclass(frozen=True)
class Zone:
    """`places` starts at the centre. The periods run from `start` up to but not including `stop`."""

    ratio: float
    places: Ints
    start: int
    stop: int


class Zones(Protocol):
    """All the zones of one shape, in `blocks` groups that can be searched apart."""

    blocks: int

    def best_in(self, block: int, taken: np.ndarray) -> Zone:
        """The most likely zone that has no place marked in `taken`. Its ratio is 0 if there is none."""

    def maxima(self, draw: Callable[[int], Floats], numbers: Sequence[int], expected: Floats) -> Floats:
        """The highest ratio on each of the numbered maps. They and `expected` are places × periods."""
