"""For the stages that fit clusters and weigh the evidence."""

from dataclasses import dataclass

from epiclust.methods import Options, SomOptions

ALPHA = 0.05
# With fewer, p cannot reach `ALPHA`.
FEWEST_NULLS = round(1 / ALPHA) - 1


@dataclass(frozen=True)
class SomParameters:
    options: SomOptions
    seed: int


@dataclass(frozen=True)
class GroupsParameters:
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
    bootstrap_every_k: bool = False


@dataclass(frozen=True)
class Weighing:
    resampling: Resampling
    choose_by: str | None = None


@dataclass(frozen=True, kw_only=True)
class EvaluateParameters:
    """`domains` gives the domain of each feature that has one."""

    analysis: str
    weighing: Weighing
    may_look_further: bool
    sensitivity: bool
    domains: dict[str, str]
    fence: float


@dataclass(frozen=True, kw_only=True)
class NearnessParameters:
    """`fixed` are the features that are measured on the map, and so keep their values on a random one."""

    layers: list[str]
    draws: int
    fixed: list[str]
    fence: float
