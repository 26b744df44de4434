"""Another dataset's clusters, carried over to these rows and set beside the original."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from epiclust.arrays import Ints
from epiclust.estimate.clusters import ByCluster
from epiclust.estimate.contrasts import compare_groups
from epiclust.estimate.profiles import profile
from epiclust.estimate.study import Study
from epiclust.estimate.survey import estimate_shares
from epiclust.estimate.survival_tables import hazards
from epiclust.evidence.agreement import adjusted_rand

UNASSIGNED = -1


@dataclass(frozen=True, kw_only=True)
class Replication:
    """`compared` has a row for each `line`, `cluster` and `sample`, which is "original" or "here".

    `overlap` and `transitions` count rows by their carried-over `cluster`, and by their `fresh` or `earlier` one.
    """

    original: str
    compared: pd.DataFrame
    assigned: int
    unassigned: int
    agreement: float
    overlap: pd.DataFrame
    transitions: pd.DataFrame


def replicate(
    study: Study, name: str, original: ByCluster, *, features: list[str], carried: Ints, fresh: Ints, earlier: Ints
) -> Replication:
    """The arrays are each row's cluster number: by the original's model, by a fit here, and in the original.

    `features` are the original's. An outcome is compared only if the original tested it too.
    """
    known = carried != UNASSIGNED
    numbers = np.unique(carried[known])
    index = np.where(known, np.searchsorted(numbers, carried), -1)
    keys = list(map(str, numbers))
    shares = estimate_shares(study.design, (carried[:, None] == numbers).astype(np.float32), np.where(known, 0, -1))
    sizes = pd.DataFrame(100 * np.vstack([shares.mean, shares.low, shares.high]).T, columns=["percent", "low", "high"])
    ratios = []
    if (reference := original.groups.keys[original.reference]) in keys and len(keys) > 1:
        position = keys.index(reference)
        compare = partial(compare_groups, study.design, groups=index, reference=position)
        for variable in map(study.described.variable, study.outcomes):
            if variable.kind != "category":
                ratios.append(study.regressions.contrasts(variable.name, keys, compare))
        ratios += [hazards(study, one, index, keys, position).ratios for one in study.endpoints]
    described = study.profiled([feature for feature in features if feature in study.features])
    here = _lines(sizes.assign(cluster=keys), profile(study.described, described, study.design, index, keys), ratios)
    their_ratios = [
        table for table in (original.contrasts, *(one.ratios for one in original.survival)) if table is not None
    ]
    theirs = _lines(original.sizes, original.profile, their_ratios)
    both = pd.concat([theirs.assign(sample="original"), here.assign(sample="here")], ignore_index=True)
    rows = pd.DataFrame({"cluster": carried, "fresh": fresh, "earlier": earlier})[known]
    return Replication(
        original=name,
        compared=both[both.groupby("line")["sample"].transform("nunique") == 2],
        assigned=int(known.sum()),
        unassigned=int((~known).sum()),
        agreement=adjusted_rand(carried[known], fresh[known]),
        overlap=_counted(rows[["cluster", "fresh"]]),
        transitions=_counted(rows.loc[rows["earlier"] != UNASSIGNED, ["earlier", "cluster"]]),
    )


def _counted(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.value_counts().sort_index().reset_index(name="rows")


def _lines(sizes: pd.DataFrame, means: pd.DataFrame, ratios: list[pd.DataFrame]) -> pd.DataFrame:
    """A line says all that two figures must share to be compared, down to their covariates."""
    parts = [
        sizes.assign(line="Share of rows (%)", estimate=sizes["percent"]),
        means.assign(line=means["label"] + ", " + means["measure"], estimate=means["mean"]),
    ]
    for table in ratios:
        adjusted = (", adjusted for " + table["adjusted_for"]).where(table["adjusted_for"] != "", "")
        against = table["outcome"] + ", " + table["measure_name"] + " against cluster " + table["reference"]
        parts.append(table.assign(line=against + adjusted))
    return pd.concat([part[["line", "cluster", "estimate", "low", "high"]] for part in parts])
