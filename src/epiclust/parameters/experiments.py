"""For the simulation studies and the timed comparison."""

from dataclasses import dataclass

from epiclust.methods import SomOptions


@dataclass(frozen=True, kw_only=True)
class SimulatedDesign:
    separation: float
    variables: int
    clusters: int
    sizes: tuple[int, int]
    orientation: str
    methods: list[str]
    starts: int


@dataclass(frozen=True, kw_only=True)
class SimulateParameters:
    """The replicates from `first` up to `stop`."""

    geometry: str
    first: int
    stop: int
    design: SimulatedDesign
    seed: int


@dataclass(frozen=True, kw_only=True)
class SimulationSummaryParameters:
    name: str
    geometries: list[str]
    replicates: int
    design: SimulatedDesign
    seed: int


@dataclass(frozen=True, kw_only=True)
class TimingParameters:
    """Single rows are drawn only if they `are_places`."""

    dataset: str
    k: int
    som: SomOptions
    synthetic: bool
    are_places: bool
    seed: int
