"""How well each outcome is predicted with and without the clusters, as one tidy table."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.estimate.follow_up import FollowUp
from epiclust.estimate.outcomes import Model
from epiclust.estimate.prediction import added_value
from epiclust.estimate.study import Study
from epiclust.estimate.survival_tables import models_of

# Forty models are fitted for each outcome, so these keep the comparison from outlasting the clustering.
MOST_ROWS = 50_000
MOST_COLUMNS = 200


def added_values(
    study: Study, index: Ints, features: list[str], transformed: Mapping[str, Floats], seed: int
) -> pd.DataFrame | None:
    """A row for each set of `predictors`, and for each gain of one set `over` another."""
    described, regressions = study.described, study.regressions
    targets: list[tuple[str, str, Floats | FollowUp, Model]] = []
    for name in study.tested_outcomes(features):
        if described.variable(name).kind != "category":
            (label,), values = described.expanded([name])
            targets.append((name, label, values[:, 0], regressions.models(name)[-1]))
    targets += [
        (one.name, one.label, one.follow_up, models_of(study, one)[-1]) for one in study.tested_endpoints(features)
    ]
    if not targets:
        return None
    columns = np.column_stack(
        [transformed[name] if name in transformed else described.expanded([name])[1] for name in features]
    )
    if columns.shape[1] > MOST_COLUMNS:
        return None
    sampled = np.where(np.random.default_rng(seed).permutation(len(index)) < MOST_ROWS, index, -1)
    rows = []
    for name, label, outcome, model in targets:
        found = added_value(study.design, outcome, sampled, columns, covariates=regressions.terms(model), seed=seed)
        about = {
            "variable": name,
            "is_survival": isinstance(outcome, FollowUp),
            "outcome": label,
            "measure": found.measure.value,
            "rows": int(found.counts.rows.sum()),
            "has_covariates": bool(model.covariates),
            "suppressed": False,
        }
        rows += [about | {"predictors": one.value, "over": ""} | asdict(how) for one, how in found.performance.items()]
        rows += [
            about | {"predictors": a.value, "over": b.value} | asdict(gain) for (a, b), gain in found.gains.items()
        ]
    return pd.DataFrame(rows) if rows else None
