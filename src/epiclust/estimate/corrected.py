"""A mixture's outcomes by class, corrected for uncertain membership, as one tidy table."""

from functools import partial

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.estimate.outcomes import Model
from epiclust.estimate.regression import Effect
from epiclust.estimate.study import Study
from epiclust.estimate.survival_tables import models_of, ratio_rows
from epiclust.estimate.three_step import Membership, corrected_contrasts, corrected_hazard_ratios, corrected_means


def corrected_outcomes(
    study: Study, posteriors: Floats, keys: list[str], *, features: list[str], reference: int
) -> pd.DataFrame | None:
    """`posteriors` has a column for each of `keys`. `is_survival` says whether `variable` names a time to an event."""
    membership, regressions, parts = Membership.of(study.design, posteriors), study.regressions, []
    compare = partial(corrected_contrasts, study.design, membership=membership, reference=reference)
    for name in study.tested_outcomes(features):
        if study.described.variable(name).kind != "category":
            both = [_means(study, name, membership, keys), regressions.contrasts(name, keys, compare)]
            parts += [table.assign(is_survival=False) for table in both]
    for endpoint in study.tested_endpoints(features):
        for model in models_of(study, endpoint):
            terms = regressions.terms(model)
            found = corrected_hazard_ratios(study.design, endpoint.follow_up, membership, reference, covariates=terms)
            parts.append(ratio_rows(study, endpoint, model, found, keys).assign(is_survival=True))
    return pd.concat(parts, ignore_index=True).drop(columns="events") if parts else None


def _means(study: Study, name: str, membership: Membership, keys: list[str]) -> pd.DataFrame:
    (label,), columns = study.described.expanded([name])
    y, is_flag = columns[:, 0], study.described.variable(name).kind == "flag"
    found = corrected_means(study.design, y, membership)
    figures = np.column_stack([found.mean, found.low, found.high, found.se * np.nan, found.se]) * (
        100 if is_flag else 1
    )
    table = study.regressions.tidy(Model("crude", ~np.isnan(y), []), [Effect(*row) for row in figures.tolist()], None)
    measure = "percent" if is_flag else "mean"
    return table.assign(
        variable=name, outcome=label, group=range(len(keys)), cluster=keys, measure=measure, measure_name=measure
    )
