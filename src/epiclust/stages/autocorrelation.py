"""Moran's I of the smoothed rates, the outcomes and the features."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

import pandas as pd

from epiclust.arrays import Floats
from epiclust.artifacts.cleaned import Cleaned
from epiclust.artifacts.disease import Tallies
from epiclust.artifacts.estimated import Description
from epiclust.artifacts.located import Located
from epiclust.artifacts.spatial import Autocorrelation, Field
from epiclust.errors import InputError
from epiclust.parameters.estimating import AutocorrelationParameters
from epiclust.spatial.autocorrelation import FEWEST_PLACES, MOST_PLACES, moran
from epiclust.spatial.neighbours import neighbour_pairs


def run(
    parameters: AutocorrelationParameters,
    *,
    cleaned: Cleaned,
    description: Description,
    located: Located,
    tallies: Tallies | None = None,
) -> Autocorrelation:
    study, placed = description.study, located.places.placed[description.rows]
    rows = description.rows[placed]
    if not FEWEST_PLACES <= len(rows) <= MOST_PLACES:
        return Autocorrelation(rows=rows, ids=[], fields=[], links=0)
    pairs, links = neighbour_pairs(located.places.take(rows).geometries())

    def field(name: str, role: Literal["rate", "outcome", "feature"], label: str, values: Floats) -> Field:
        found = None
        with suppress(InputError):
            found = moran(values, pairs, parameters.seed)
        return Field(name=name, role=role, label=label, values=values, moran=found)

    fields = []
    for tally in tallies.tallies if tallies else ():
        if tallies and tally.places is not None:
            smoothed = pd.Series(tally.places["smoothed_rate"].to_numpy(), tallies.rows).reindex(rows).to_numpy()
            fields.append(replace(field(tally.name, "rate", tally.title, smoothed), series=tally.label, per=tally.per))
    for name in dict.fromkeys([*study.roles.outcomes, *study.features]):
        variable, values = study.described[name]
        if variable.kind != "category" and not variable.is_location:
            column = variable.as_columns(values)[placed, 0]
            fields.append(field(name, "outcome" if name in study.roles.outcomes else "feature", variable.label, column))
    return Autocorrelation(rows=rows, ids=cleaned.ledger["id"].iloc[rows].tolist(), fields=fields, links=links)
