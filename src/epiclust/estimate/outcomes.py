"""Outcomes by cluster, and the odds of being a case by exposure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.estimate.contrasts import compare_groups
from epiclust.estimate.inference import Contrasts
from epiclust.estimate.multinomial import compare_categories
from epiclust.estimate.profiles import counts_by_level
from epiclust.estimate.regression import Effect, odds_ratio
from epiclust.estimate.survey import Design
from epiclust.estimate.variables import Described, Variable, idle_covariates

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
    odds_ratios: bool

    def models(self, *variables: str) -> list[Model]:
        return self.models_among(self._complete(list(variables)), variables)

    def models_among(self, present: np.ndarray, variables: Sequence[str]) -> list[Model]:
        """An outcome that only women were asked about cannot be adjusted for sex, and is not said to be."""
        covariates = [name for name in self.covariates if name not in variables]
        complete = present & self._complete(covariates)
        idle = idle_covariates(self.described.only(complete), covariates) if complete.any() else covariates
        varying = [name for name in covariates if name not in idle]
        crude = Model("crude", present, [])
        return [crude, Model("adjusted", complete, varying)] if varying else [crude]

    def terms(self, model: Model) -> Floats:
        """The covariates' columns, with gaps in the rows that the model leaves out."""
        return np.where(model.rows[:, None], self.described.expanded(model.covariates)[1], np.nan)

    def measures(self, outcome: str) -> list[str]:
        variable, values = self.described[outcome]
        if outcome == self.case:
            return ["odds_ratio"]
        if variable.kind == "flag":
            return ["difference", "ratio", "odds_ratio"] if self.odds_ratios else ["difference", "ratio"]
        return ["difference", "ratio"] if np.nanmin(values) >= 0 else ["difference"]

    def contrasts(self, outcome: str, keys: list[str], compare: Callable[..., Contrasts]) -> pd.DataFrame:
        """Each group against the reference, by `compare(y, measure=, covariates=)`.

        A flag's difference is in percentage points.
        """
        (label,), columns = self.described.expanded([outcome])
        y, is_flag = columns[:, 0], self.described.variable(outcome).kind == "flag"
        models, parts = self.models(outcome), []
        for measure in self.measures(outcome):
            for model in models:
                found = compare(y, measure=measure, covariates=self.terms(model))
                table = self.by_group(model, found, keys, y if is_flag else None)
                if measure == "difference" and is_flag:
                    table[["estimate", "low", "high", "se"]] *= 100
                names = {"measure": measure, "measure_name": MEASURE_NAMES[measure, is_flag]}
                parts.append(table.assign(variable=outcome, outcome=label, level=int(is_flag), **names))
        return pd.concat(parts, ignore_index=True).assign(base=lambda table: table["level"])

    def category_contrasts(self, variable: Variable, index: Ints, keys: list[str], reference: int) -> pd.DataFrame:
        """The odds of each of the variable's levels against a base level, which is the same in every model."""
        values = self.described[variable.name][1]
        categories, base, parts = np.where(np.isnan(values), -1, variable.positions(values)), None, []
        for model in self.models(variable.name):
            found = compare_categories(
                self.design, categories, index, reference, base=base, covariates=self.terms(model)
            )
            base = found.base
            for level, ratios in found.odds_ratios.items():
                table = self.by_group(model, replace(ratios, test=found.test), keys, None)
                label = f"{variable.row_labels[level]}, against {variable.levels[base].name}"
                parts.append(table.assign(outcome=label, level=level, base=base))
        table = pd.concat(parts).sort_values("level", kind="stable", ignore_index=True)
        return table.assign(variable=variable.name, measure="odds_ratio", measure_name="odds ratio")

    def by_group(self, model: Model, found: Contrasts, keys: list[str], flag: Floats | None) -> pd.DataFrame:
        """A row for each group but the reference. `global_p` is for all the groups together."""
        table = self.tidy(model, _effects(found), flag).assign(
            group=range(len(keys)),
            cluster=keys,
            reference=keys[found.reference],
            status=[status.value for status in found.status],
            global_p=found.test.adjusted_p,
        )
        return table.drop(found.reference)

    def exposure_odds(self, exposure: str, weighted: bool) -> pd.DataFrame:
        assert self.case is not None
        (label, _), flags = self.described.expanded([exposure, self.case])
        index, cases = exposure_groups(self.described, exposure), flags[:, 1]
        cells = np.zeros((2, 2), dtype=np.int64)
        cells[:, : index.max() + 1] = counts_by_level(*self.described[self.case], index)[:2]
        parts = []
        for model in self.models(exposure, self.case):
            is_modelled = (model.covariates or weighted) and index.max() == 1
            if is_modelled:
                found = compare_groups(self.design, cases, index, 0, measure="odds_ratio", covariates=self.terms(model))
            effect = _effects(found)[1] if is_modelled else odds_ratio(cells)
            parts.append(self.tidy(model, [effect], cases))
        table = pd.concat(parts, ignore_index=True).assign(variable=exposure, exposure=label)
        return table.assign(**{name: cells[at] for name, at in CELLS.items()}).astype(dict.fromkeys(CELLS, "Int64"))

    def _complete(self, names: list[str]) -> np.ndarray:
        return np.logical_and.reduce([~np.isnan(self.described[name][1]) for name in names])

    def tidy(self, model: Model, effects: list[Effect], flag: Floats | None) -> pd.DataFrame:
        table = pd.DataFrame(effects).assign(
            model=model.name,
            rows=int(model.rows.sum()),
            events=None if flag is None else int(flag[model.rows].sum()),
            adjusted_for="; ".join(self.described.labels(model.covariates)),
            suppressed=False,
        )
        return table.astype({"events": "Int64"})


def _effects(found: Contrasts) -> list[Effect]:
    return [
        Effect(*row) for row in np.column_stack([found.estimate, found.low, found.high, found.p, found.se]).tolist()
    ]


def exposure_groups(described: Described, exposure: str) -> Ints:
    """0 for the unexposed, 1 for the exposed and −1 for a gap."""
    return np.nan_to_num(described.expanded([exposure])[1][:, 0], nan=-1).astype(np.int64)
