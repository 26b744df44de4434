"""The survey design, with the weight that suits the features."""

from collections.abc import Sequence

import pandas as pd

from epiclust.commands.init.columns import Column
from epiclust.commands.init.sources import Source
from epiclust.commands.init.vocabulary import is_called
from epiclust.prepare.joins import Joined
from epiclust.prepare.weights import weight_columns

_PARTS = {"strata": r"sdmvstra|strat(a|um)|ststr", "units": r"sdmvpsu|psu"}
_ALL_BUT_A_FEW = 0.995


def survey_of(joined: Joined, features: Sequence[Column], tables: Sequence[Source]) -> dict[str, str]:
    """The weight is that of the smallest sample that a feature comes from."""
    frame = joined.frame
    # A weight for four years is for two cycles together.
    weights = [name for name in weight_columns(joined) if "4yr" not in name.lower()]
    if not weights:
        return {}
    sizes = (frame[weights] > 0).sum()
    complete = pd.concat([feature.values.notna() for feature in features], axis=1).all(axis=1)
    suitable = [name for name in weights if (frame.loc[complete, name] > 0).mean() >= _ALL_BUT_A_FEW]
    for source in tables:
        own = [name for name in weights if name in source.table.frame]
        if own and any(feature.file == source.table.file for feature in features):
            suitable.append(sizes[own].idxmax())
    survey = {"weight": sizes[suitable].idxmin() if suitable else sizes.idxmax()}
    weighted = frame[survey["weight"]] > 0
    for part, pattern in _PARTS.items():
        known = [name for name in frame if is_called(name, pattern) and frame.loc[weighted, name].notna().all()]
        if known:
            survey[part] = known[0]
    return survey
