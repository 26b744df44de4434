"""Synthetic people with measurements, categories and counts, and a plain EM written with SciPy's densities."""

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import norm, poisson
from support import entry


def people(rows=500, apart=1.0, seed=0):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    regions = np.array([[0.7, 0.2, 0.1], [0.2, 0.6, 0.2], [0.1, 0.2, 0.7]])
    frame = pd.DataFrame(
        {
            "bmi": rng.normal(24 + 6 * apart * group, 2 + group / 2),
            "pressure": rng.normal(120 + 25 * apart * (group == 1), 10),
            "smokes": rng.random(rows) < np.array([0.1, 0.5, 0.8])[group],
            "region": [rng.choice(["east", "north", "west"], p=regions[one]) for one in group],
            "visits": rng.poisson(np.array([1, 3, 9])[group]),
        }
    )
    return frame, group


def plain_em(frame, weights, group):
    shares = np.eye(3)[group]
    for _ in range(150):
        weighted = shares * weights[:, None]
        logs = np.tile(np.log(weighted.sum(axis=0) / weights.sum()), (len(frame), 1))
        for name, column in frame.items():
            known = column.notna().to_numpy()
            own = weighted[known] / weighted[known].sum(axis=0)
            if name in ("smokes", "region"):
                flags = pd.get_dummies(column[known]).to_numpy(float)
                logs[known] += np.log(flags @ (flags.T @ own))
                continue
            values = column[known].to_numpy(float)[:, None]
            mean = (own * values).sum(axis=0)
            spread = np.sqrt((own * (values - mean) ** 2).sum(axis=0))
            logs[known] += poisson.logpmf(values, mean) if name == "visits" else norm.logpdf(values, mean, spread)
        shares = np.exp(logs - logsumexp(logs, axis=1, keepdims=True))
    return weights @ logsumexp(logs, axis=1), shares


def study(folder, frame, **settings):
    analyses = {"main": {"method": "mixed", "k": [2, 3, 4]}}
    table = frame.rename_axis("id").reset_index()
    return entry(folder, table, **{"features": list(frame), "analyses": analyses} | settings)
