"""Repeating an analysis on other data: the rows that the checks use, and the fits that they make."""

from dataclasses import replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.cluster.rows import canonical_order, distinct_rows
from epiclust.errors import InputError
from epiclust.evidence.indices import seeded_rows
from epiclust.evidence.marginals import FEW_LEVELS
from epiclust.evidence.sample import Sample
from epiclust.evidence.strays import fit_around_strays
from epiclust.methods import Options

MOST_ROWS = 4000


def is_constrained(procedure: Procedure) -> bool:
    return procedure.options.get("neighbours") is not None


def working_sample(procedure: Procedure, sample: Sample) -> tuple[Procedure, Sample, Ints]:
    """The procedure and the sample for at most `MOST_ROWS` rows in canonical order, and those rows.

    Dropping rows would cut a graph of neighbours, so a constrained analysis keeps them all.
    """
    design = [codes for codes in (sample.strata, sample.units) if codes is not None]
    key = np.column_stack([sample.x, *design]) if design else sample.x
    if is_constrained(procedure):
        rows = canonical_order(key)
        neighbours = np.argsort(rows)[np.asarray(procedure.options["neighbours"], dtype=np.int64)]
        procedure = replace(procedure, options=procedure.options | {"neighbours": neighbours})
    else:
        rows = seeded_rows(key, sample.weights, MOST_ROWS, procedure.seed)
        if len(rows) < np.count_nonzero(sample.weights) and "threshold" in procedure.options:
            # Heights grow with the number of rows, so a sample's tree is cut at the same k instead.
            procedure = replace(procedure, options=procedure.options | {"threshold": None})
    strata, units = (None if codes is None else codes[rows] for codes in (sample.strata, sample.units))
    return (
        procedure,
        Sample(sample.x[rows], rescaled(sample.weights[rows]), strata, units, sample.blocks),
        rows,
    )


def merge_copies(x: Floats, weights: Floats) -> Floats:
    """The weights, moved to the first of each set of identical rows if those are copies and not chance ties.

    People who all carry their tract's figures are as many points as there are tracts, and would otherwise
    look like tight clusters. Rows are copies if most recur, and shuffled measurements would recur far less.
    """
    place = distinct_rows(x, weights)[2]
    _, first, counts = np.unique(place, return_index=True, return_counts=True)
    measured = x[:, [len(np.unique(column)) > FEW_LEVELS for column in x.T]]
    if np.median(counts) < 2 or measured.shape[1] < 2:
        return weights
    shuffled = np.random.default_rng(0).permuted(measured, axis=0)
    if len(distinct_rows(shuffled, weights)[0]) < 1.5 * len(first):
        return weights
    return np.bincount(first[place], weights, len(x)).astype(np.float64)


def rescaled(weights: Floats) -> Floats:
    return weights * (len(weights) / weights.sum())


def refit(procedure: Procedure, fits: dict[int, Fit], x: Floats, weights: Floats) -> dict[int, Ints]:
    """Labels of `x` for each k of `fits`, under that fit's `resample_options`. A failed k is left out."""
    groups: dict[str, list[int]] = {}
    for k in sorted(fits):
        groups.setdefault(repr(fits[k].resample_options), []).append(k)
    labels: dict[int, Ints] = {}
    for ks in groups.values():
        labels |= _fit_what_can_be(procedure, ks, fits[ks[0]].resample_options, x, weights)
    return labels


def _fit_what_can_be(
    procedure: Procedure, ks: list[int], options: Options, x: Floats, weights: Floats
) -> dict[int, Ints]:
    if not ks:
        return {}
    try:
        fits = fit_around_strays(replace(procedure, ks=tuple(ks), options=procedure.options | options), x, weights)
    except InputError:
        return _fit_what_can_be(procedure, ks[:-1], options, x, weights)
    if procedure.options.get("threshold") is not None:
        # A tree cut at a height finds its own number of clusters each time.
        return {ks[0]: next(iter(fits.values())).labels}
    return {k: fit.labels for k, fit in fits.items()}
