"""For the stages that fit clusters and weigh the evidence."""

from dataclasses import dataclass

from epiclust.methods import Options, SomOptions


@dataclass(frozen=True)
class SomParameters:
    options: SomOptions
    seed: int


@dataclass(frozen=True, kw_only=True)
class ClusterParameters:
    method: str
    ks: list[int]
    k_was_given: bool
    options: Options
    som: SomOptions | None
    contiguous: bool
    seed: int


@dataclass(frozen=True, kw_only=True)
class Resampling:
    """This job does every `shards`-th replicate, from number `shard`."""

    bootstraps: int
    nulls: int
    shard: int = 0
    shards: int = 1


@dataclass(frozen=True, kw_only=True)
class EvaluateParameters:
    """`domains` gives the domain of each feature that has one."""

    analysis: str
    resampling: Resampling
    sensitivity: bool
    domains: dict[str, str]
    choose_by: str | None
    fence: float


@dataclass(frozen=True, kw_only=True)
class NearnessParameters:
    """`fixed` are the features that are measured on the map, and so keep their values on a random one."""

    layers: list[str]
    draws: int
    fixed: list[str]
    fence: float
