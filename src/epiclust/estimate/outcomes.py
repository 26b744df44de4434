"""Outcomes by cluster, and the odds of being a case by exposure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.estimate.profiles import counts_by_level
from epiclust.estimate.regression import Effect, contrast_groups, odds_ratio
from epiclust.estimate.survey import Design
from epiclust.estimate.variables import Described, idle_covariates

# By the measure, and by whether the outcome is yes or no.
MEASURE_NAMES = {
    ("difference", True): "prevalence difference",
    ("difference", False): "difference of means",
    ("ratio", True): "prevalence ratio",
    ("ratio", False): "ratio of means",
    ("odds_ratio", True): "odds ratio",
}
# The cells of a case-control table, by whether the row is a case and whether it is exposed.
CELLS = {"exposed_cases": (1, 1), "unexposed_cases": (1, 0), "exposed_controls": (0, 1), "unexposed_controls": (0, 0)}


@dataclass(frozen=True)
class Model:
    """The rows that a regression uses, and the covariates that vary among them."""

    name: str
    rows: np.ndarray
    covariates: list[str]


@dataclass(frozen=True)
class Regressions:
    """The models of a dataset, which share its design and covariates. Its `case` gets odds ratios."""

    described: Described
    design: Design
    covariates: list[str]
    case: str | None

    def models(self, *variables: str) -> list[Model]:
        """An outcome that only women were asked about cannot be adjusted for sex, and is not said to be."""
        covariates = [name for name in self.covariates if name not in variables]
        present, complete = self._complete(list(variables)), self._complete([*variables, *covariates])
        idle = idle_covariates(self.described.only(complete), covariates) if complete.any() else covariates
        varying = [name for name in covariates if name not in idle]
        crude = Model("crude", present, [])
        return [crude, Model("adjusted", complete, varying)] if varying else [crude]

    def contrasts(self, outcome: str, index: Ints, keys: list[str], reference: int) -> pd.DataFrame:
        """Each group against the reference. A flag's difference is in percentage points."""
        (label,), columns = self.described.expanded([outcome])
        y, is_flag = columns[:, 0], self.described.variable(outcome).kind == "flag"
        measures = ["difference", "ratio"] if np.nanmin(y) >= 0 else ["difference"]
        models, parts = self.models(outcome), []
        for measure in ["odds_ratio"] if outcome == self.case else measures:
            scaled = y * 100 if measure == "difference" and is_flag else y
            for model in models:
                table = self._tidy(model, self._fit(model, scaled, index, reference, measure), y if is_flag else None)
                table = table.assign(variable=outcome, outcome=label, group=range(len(keys)), cluster=keys)
                parts.append(
                    table.assign(measure=measure, measure_name=MEASURE_NAMES[measure, is_flag]).drop(reference)
                )
        return pd.concat(parts, ignore_index=True)

    def exposure_odds(self, exposure: str, weighted: bool) -> pd.DataFrame:
        assert self.case is not None
        (label, _), flags = self.described.expanded([exposure, self.case])
        index, cases = exposure_groups(self.described, exposure), flags[:, 1]
        cells = np.zeros((2, 2), dtype=np.int64)
        cells[:, : index.max() + 1] = counts_by_level(*self.described[self.case], index)[:2]
        parts = []
        for model in self.models(exposure, self.case):
            is_modelled = (model.covariates or weighted) and index.max() == 1
            effect = self._fit(model, cases, index, 0, "odds_ratio")[1] if is_modelled else odds_ratio(cells)
            parts.append(self._tidy(model, [effect], cases))
        table = pd.concat(parts, ignore_index=True).assign(variable=exposure, exposure=label)
        return table.assign(**{name: cells[at] for name, at in CELLS.items()}).astype(dict.fromkeys(CELLS, "Int64"))

    def _complete(self, names: list[str]) -> np.ndarray:
        return np.logical_and.reduce([~np.isnan(self.described[name][1]) for name in names])

    def _fit(self, model: Model, y: Floats, index: Ints, reference: int, measure: str) -> list[Effect]:
        terms, used = self.described.expanded(model.covariates)[1], np.where(model.rows, y, np.nan)
        return contrast_groups(self.design, used, index, reference=reference, covariates=terms, measure=measure)

    def _tidy(self, model: Model, effects: list[Effect], flag: Floats | None) -> pd.DataFrame:
        table = pd.DataFrame(effects).assign(
            model=model.name,
            rows=int(model.rows.sum()),
            events=None if flag is None else int(flag[model.rows].sum()),
            adjusted_for="; ".join(self.described.labels(model.covariates)),
            suppressed=False,
        )
        return table.astype({"events": "Int64"})


def exposure_groups(described: Described, exposure: str) -> Ints:
    """0 for the unexposed, 1 for the exposed and −1 for a gap."""
    return np.nan_to_num(described.expanded([exposure])[1][:, 0], nan=-1).astype(np.int64)
