"""The loadings of a continuum's components."""

from dataclasses import dataclass

from epiclust.arrays import Floats
from epiclust.estimate.variables import Described
from epiclust.evidence.components import Components


@dataclass(frozen=True, kw_only=True)
class Loadings:
    """`values` are features × components, and NaN where hidden. The rest is as in `Components`."""

    names: list[str]
    labels: list[str]
    values: Floats
    unsigned: list[bool]
    explained: Floats
    beyond_noise: int


def loadings_of(components: Components, features: list[str], described: Described) -> Loadings:
    return Loadings(
        names=features,
        labels=described.labels(features),
        values=components.loadings,
        unsigned=components.unsigned,
        explained=components.explained,
        beyond_noise=components.beyond_noise,
    )
