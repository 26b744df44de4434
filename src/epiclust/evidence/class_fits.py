"""What is known of a mixture at each k."""

from dataclasses import dataclass

LEVEL = 0.05
MOST_DRAWS = 99
MOST_ROWS = 10_000
STARTS = 20


@dataclass(frozen=True, kw_only=True)
class RatioTest:
    """The bootstrap test of k classes against k − 1. Where the data lay far beyond every draw, `p` `is_bound` only."""

    draws: int
    p: float
    is_bound: bool


@dataclass(frozen=True, kw_only=True)
class Restarts:
    """Of `STARTS` new starts, how many `reached` the fit's likelihood, and how many ended `higher`."""

    reached: int
    higher: int


@dataclass(frozen=True, kw_only=True)
class ClassFit:
    """`uncertainty` is what ICL adds to BIC. The smallest class has a share in the model, and rows that it labels."""

    k: int
    model: str | None
    loglik: float
    parameters: int
    uncertainty: float
    entropy: float | None
    smallest_share: float | None
    smallest_rows: int | None
    restarts: Restarts | None
    test: RatioTest | None


@dataclass(frozen=True)
class ClassTable:
    """`size` is the n of BIC. If it `is_sampled`, the restarts and the tests used `MOST_ROWS` of the rows."""

    fits: list[ClassFit]
    size: float
    is_sampled: bool
