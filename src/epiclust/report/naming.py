"""Clusters as the page shows them: each with a name from its profile, and a colour."""

import colorsys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.artifacts.estimated import Findings
from epiclust.parameters.presenting import Naming

NOTABLE_SD = 0.3
ALIKE = 0.75
NO_CLUSTER = "#9a9a9a"
# Okabe and Ito's colours, then Tol's muted ones: both sets were designed for colour-blind readers.
PALETTE = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e6d83a"),
    *("#332288", "#882255", "#999933", "#88ccbb", "#5c3a21"),
]
_GOLDEN = 0.618034
_WORDS_IN_NAME = 3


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
    """A cluster that matches one of the primary analysis takes its name, if their profiles are alike."""
    clusters, features = findings[analysis].clusters, findings[analysis].fitting.features
    groups = clusters.groups
    lines, profiles = differences(clusters.profile, features, len(groups))
    names = [_name(profile, lines) for profile in profiles.T]
    if analysis != naming.primary:
        primary = findings[naming.primary].clusters
        their_names = legend_of(naming.primary, findings, naming).names
        theirs = differences(primary.profile, features, len(primary.groups))[1]
        for group, hue in enumerate(groups.hues):
            match = primary.groups.hues.index(hue) if hue in primary.groups.hues else None
            is_unknown = np.isnan(profiles[:, group]).all()
            if match is not None and (is_unknown or _cosine(profiles[:, group], theirs[:, match]) >= ALIKE):
                names[group] = their_names[match]
    for group, numbers in enumerate(groups.numbers):
        names[group] = naming.given[analysis].get(numbers[0], names[group]) if numbers[0] else "residual group"
    return Legend(groups.keys, names, colours_of(groups.hues, naming.colours))


def _cosine(first: Floats, second: Floats) -> float:
    first, second = np.nan_to_num([first, second])
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1.0))


def _name(profile: Floats, lines: pd.DataFrame) -> str:
    """As in "high fruit, vegetables; low sweet drinks". A category is named only where it is common."""
    kinds, labels = lines["kind"].to_numpy(), lines["label"].tolist()
    strength = np.where((kinds == "category") & (profile < 0), 0, np.abs(np.nan_to_num(profile)))
    notable = [position for position in np.argsort(-strength, kind="stable") if strength[position] >= NOTABLE_SD]
    phrases: dict[str, list[str]] = {}
    for position in notable[:_WORDS_IN_NAME]:
        words = ("high", "low") if kinds[position] == "number" else ("more", "fewer")
        phrases.setdefault(words[int(profile[position] < 0)], []).append(_in_sentence(labels[position]))
    if not phrases:
        return "near the average" if len(profile) and not np.isnan(profile).any() else "not described here"
    return "; ".join(f"{word} {_listed(named)}" for word, named in phrases.items())


def _listed(labels: list[str]) -> str:
    """Two or more opening words that all share are said once: "lead in 1997, 2000"."""
    words = [label.split() for label in labels]
    shared = 0
    while shared < min(map(len, words)) - 1 and len({label[shared] for label in words}) == 1:
        shared += 1
    shared = shared if shared > 1 else 0
    return ", ".join([labels[0], *(" ".join(label[shared:]) for label in words[1:])])


def _in_sentence(label: str) -> str:
    """Without a unit in brackets, and without its capital unless it is an abbreviation or a code."""
    short = label.partition(" (")[0] + "".join(label.rpartition(")")[2:] if " (" in label else ())
    return short[0].lower() + short[1:] if short[1:2].islower() else short
