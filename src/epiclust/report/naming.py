"""Clusters as the page shows them: each with a name from its profile, and a colour."""

import colorsys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.artifacts.estimated import Findings
from epiclust.parameters.presenting import Naming
from epiclust.report.cluster_names import names_of

NO_CLUSTER = "#9a9a9a"
# Okabe and Ito's colours, then Tol's muted ones: both sets were designed for colour-blind readers.
PALETTE = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e6d83a"),
    *("#332288", "#882255", "#999933", "#88ccbb", "#5c3a21"),
]
_GOLDEN = 0.618034


@dataclass(frozen=True)
class Legend:
    keys: list[str]
    names: list[str]
    colours: list[str]

    @property
    def titles(self) -> list[str]:
        return [f"{key}  {name}" for key, name in zip(self.keys, self.names, strict=True)]


def colours_of(hues: Sequence[int], chosen: Sequence[str] = ()) -> list[str]:
    palette = [*chosen, *PALETTE[len(chosen) :]]

    def beyond(hue: int) -> str:
        parts = colorsys.hls_to_rgb(hue * _GOLDEN % 1, 0.35 + 0.15 * (hue % 3), 0.55)
        return "#" + "".join(f"{round(255 * part):02x}" for part in parts)

    return [NO_CLUSTER if hue < 0 else palette[hue] if hue < len(palette) else beyond(hue) for hue in hues]


def differences(profile: pd.DataFrame, features: list[str], groups: int) -> tuple[pd.DataFrame, Floats]:
    """The lines of the features' profile, and lines × groups of standardised differences, sketched where hidden."""
    rows = profile[profile["variable"].isin(features) & (profile["group"] < groups)]
    rows = rows.sort_values("variable", key=lambda column: column.map(features.index), kind="stable")
    values = rows["standardised_difference"].fillna(rows.get("sketch", np.nan))
    return rows.iloc[::groups], values.to_numpy().reshape(-1, groups)


def legend_of(analysis: str, findings: Mapping[str, Findings], naming: Naming) -> Legend:
    """Names come from the analysis's own profile, unless the config gives them."""
    clusters, given = findings[analysis].clusters, naming.given[analysis]
    groups = clusters.groups
    names = names_of(clusters.profile, findings[analysis].fitting.features, clusters.sizes)
    for group, numbers in enumerate(groups.numbers):
        names[group] = given.get(numbers[0], names[group]) if numbers[0] else "residual group"
    return Legend(groups.keys, names, colours_of(groups.hues, naming.colours))
