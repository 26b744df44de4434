"""Events in places, and the disease clusters among them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd

    from epiclust.arrays import Floats, Ints
    from epiclust.estimate.count_regression import CountFit
    from epiclust.spatial.scan.clusters import Shard
    from epiclust.spatial.scan.counts import Counts
    from epiclust.spatial.scan.focused import FocusedTest

ScanKind = Literal["space", "space_time", "connected"]
Verdict = Literal["found", "borderline", "uneven", "none"]
SIGNIFICANCE = 0.05
BORDERLINE = 0.1


@dataclass(frozen=True, kw_only=True)
class Tally:
    """One rate, a `series` of rates that differ in their year alone, or `cases` among controls.

    `counts` has suppressed values in the middle of their intervals and then, if there are any, at the low and the high
    ends. `places` has a rate's figures for each place. `label` is `title` without the year.
    """

    name: str
    kind: Literal["rate", "series", "cases"]
    label: str
    title: str
    per: float
    years: list[int]
    counts: "list[Counts]"
    adjusted_for: list[str]
    places: "pd.DataFrame | None"
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Regression:
    """The fit's first term is the exposure. `asked` is the position of the entry that asked for it."""

    asked: int
    outcome: str
    exposure: str
    adjusted_for: list[str]
    fit: "CountFit"


@dataclass(frozen=True, kw_only=True)
class Tallies:
    """Of the `rows` that pass the filters, as positions in the input. `centres` is NaN for a row without a place."""

    rows: "Ints"
    id_name: str
    ids: list[str]
    names: list[str]
    centres: "Floats | None"
    tallies: list[Tally]
    regressions: list[Regression]


@dataclass(frozen=True)
class Simulated:
    """One shard of every scan, in the order in which the scans are listed."""

    shards: "list[Shard]"


@dataclass(frozen=True, kw_only=True)
class Leading:
    """The most likely cluster. `names` are those of its places, by their excess of cases."""

    places: int
    names: list[str]
    years: tuple[int, int] | None
    observed: float
    expected: float
    p_at_bounds: list[float]


@dataclass(frozen=True, kw_only=True)
class Alarm:
    """One scan in brief. `clusters` counts those that survive overdispersion."""

    name: str
    title: str
    kind: ScanKind
    model: str
    direction: str
    max_share: float
    simulations: int
    verdict: Verdict
    p: float
    p_overdispersed: float
    clusters: int | None
    leading: Leading | None


@dataclass(frozen=True, kw_only=True)
class Scanned:
    """`ranks` has the rank of each row's cluster in `table`, or 0. `dispersion` is the variance over the model's."""

    alarm: Alarm
    table: "pd.DataFrame"
    ranks: "Ints"
    dispersion: float


@dataclass(frozen=True, kw_only=True)
class SourceTest:
    name: str
    layer: str
    half_distance: float
    test: "FocusedTest"


@dataclass(frozen=True, kw_only=True)
class Scans:
    scans: list[Scanned]
    alarms: list[Alarm]
    sources: list[SourceTest]
