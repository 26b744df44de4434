"""Chooses k, weighs the evidence, finds the outliers and saves the model of one analysis."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError
from epiclust.evaluate.agreement import adjusted_rand, match_clusters
from epiclust.evaluate.evidence import resample, weigh
from epiclust.evaluate.outliers import Outliers, drivers, find_outliers, numbers_by_size, throughout
from epiclust.evaluate.refit import Sample, working_sample
from epiclust.evaluate.sensitivity import sensitivity
from epiclust.evaluate.strays import fit_around_strays
from epiclust.methods import METHODS
from epiclust.names import find
from epiclust.prepare.coding import apply_coding, fit_coding
from epiclust.read.models import write_model
from epiclust.stages.stored_fits import load_fits, load_sample
from epiclust.stages.task import Task

_OTHER_CODINGS = {
    "z-scores": {"scale": "zscore", "transform": "none"},
    "range scaling": {"scale": "range", "transform": "none"},
    "ranks": {"scale": "zscore", "transform": "rank"},
    "risk flags": {"scale": "risk"},
}
_MOST_LEFT_OUT = 40
_MOST_UNTRAINED = 10_000
_POINTS_IN_AN_INTERVAL = 17


def run(task: Task) -> None:
    (procedure, fits), sample, settings = load_fits(task), load_sample(task), task.settings
    shards = [resample(procedure, sample, fits, **settings["resampling"])]
    shards += [task.read(role, "resampled") for role in task.inputs if role.startswith("shard_")]
    evidence = weigh(procedure, sample, fits, shards, settings["choose_by"])
    k, coding = evidence["k"], task.read("transform", "coding")
    fit, at_k = fits[k], replace(procedure, ks=(k,))
    numbers = numbers_by_size(fit.labels)
    by_number = np.argsort(numbers[:-1])
    outliers = find_outliers(procedure, fit.model, sample.x, fit.labels, settings["fence"])
    at_the_middle = int(outliers.flagged.sum())
    outliers = _whatever_was_suppressed(task, outliers, procedure, fit, coding)
    untrained = None
    if _has_untrained(at_k, sample):
        untrained = fit_around_strays(replace(at_k, som=None), sample.x, sample.weights).get(k)
    assert sample.blocks is not None
    task.save(
        "partition",
        numbers=numbers[fit.labels],
        distances=outliers.distances,
        outliers=outliers.flagged,
        drivers=drivers(outliers.parts, sample.blocks),
        fences=outliers.fences[by_number],
        probabilities=None if fit.probabilities is None else fit.probabilities[:, by_number],
        untrained=untrained and numbers_by_size(untrained.labels)[untrained.labels],
    )
    chosen = next(row for row in evidence["by_k"] if row["k"] == k)
    about = {
        "method": procedure.method,
        "via_som": procedure.som is not None,
        "clusters": len(by_number),
        "features": list(coding["levels"]),
        "evidence": evidence,
        "jaccard": [chosen["jaccard"][label] for label in by_number] if chosen["jaccard"] else None,
        "scores": {name: value for name, value in fit.scores.items() if name != "table"},
        "sensitivity": _sensitivity(task, procedure, sample, k, fit, coding)
        if settings["sensitivity"] and k > 1
        else [],
        "bounds": _at_bounds(task, at_k, sample, fit, outliers, coding),
        "doubtful_outliers": at_the_middle - int(outliers.flagged.sum()),
        "untrained_ari": untrained and adjusted_rand(fit.labels, untrained.labels),
        "coding": {key: coding[key] for key in ("settings", "codes")},
    }
    task.write("evaluation", about)
    options = {name: value for name, value in procedure.options.items() if name != "neighbours"}
    description = {
        "recipe": task.read("clean", "recipe"),
        "procedure": asdict(replace(at_k, options=options)),
        "codes": coding["codes"],
    }
    arrays = {f"model_{name}": array for name, array in fit.model.items()} | dict(task.load("clean", "recipe"))
    write_model(
        task.path("model.npz"),
        description | {"analysis": task.output.name.rpartition("-")[0]},
        arrays | {"numbers": numbers, "fences": outliers.fences},
    )


def _whatever_was_suppressed(
    task: Task, outliers: Outliers, procedure: Procedure, fit: Fit, coding: dict[str, Any]
) -> Outliers:
    """A row is an outlier only if it is one from one end of its suppressed values' intervals to the other."""
    stored = task.load("clean", "features")
    if "low" not in stored or not outliers.flagged.any():
        return outliers
    low, high = (stored[bound][outliers.flagged][:, coding["positions"]] for bound in ("low", "high"))
    versions = [apply_coding(values, coding["codes"])[0] for values in np.linspace(low, high, _POINTS_IN_AN_INTERVAL)]
    return throughout(outliers, procedure, fit.model, [x for x in versions if np.isfinite(x).all()])


def _has_untrained(procedure: Procedure, sample: Sample) -> bool:
    """A map is how trees and mixtures reach data too large for them, so those are refitted on small data only."""
    return procedure.som is not None and (METHODS[procedure.method].scales or len(sample.x) <= _MOST_UNTRAINED)


def _coded(values: Floats, sample: Sample, coding: dict[str, Any], changes: dict[str, Any]) -> Floats:
    return apply_coding(values, fit_coding(values, sample.weights, coding["levels"], coding["settings"] | changes))[0]


def _sensitivity(
    task: Task, procedure: Procedure, sample: Sample, k: int, fit: Fit, coding: dict[str, Any]
) -> list[dict[str, Any]]:
    names, domains = list(coding["levels"]), task.settings["domains"]
    members: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if len(names) <= _MOST_LEFT_OUT:
            members[name] = [position]
        if declared := find(name, domains):
            members.setdefault(f"domain: {domains[declared]}", []).append(position)
    leave_out = {
        name: np.flatnonzero(np.isin(np.asarray(sample.blocks), positions))
        for name, positions in members.items()
        if name in names or len(positions) > 1
    }
    values = task.load("clean", "features")["values"][:, coding["positions"]]
    # Only the rows that the comparison uses are recoded.
    rows = working_sample(procedure, sample)[2]
    part, recodings = Sample(sample.x[rows], sample.weights[rows]), {}
    for name, changes in _OTHER_CODINGS.items() if coding["settings"]["needs"] == "scaled" else ():
        if coding["settings"] | changes != coding["settings"]:
            try:
                recoded = _coded(values[rows], part, coding, changes)
            except InputError:
                continue
            recodings[name] = np.zeros((len(values), recoded.shape[1]))
            recodings[name][rows] = recoded
    return sensitivity(procedure, sample, k, fit, leave_out=leave_out, recodings=recodings)


def _at_bounds(
    task: Task, procedure: Procedure, sample: Sample, fit: Fit, outliers: Outliers, coding: dict[str, Any]
) -> list[dict[str, Any]]:
    """What changes when every suppressed value is put at the lower, and then the upper, end of its interval."""
    stored, results = task.load("clean", "features"), []
    for bound in ("low", "high") if "low" in stored else ():
        x = _coded(stored[bound][:, coding["positions"]], sample, coding, {})
        for refit in fit_around_strays(procedure, x, sample.weights).values():
            moved = np.r_[match_clusters(fit.labels, refit.labels), -1][refit.labels] != fit.labels
            flagged = find_outliers(procedure, refit.model, x, refit.labels, task.settings["fence"]).flagged
            counts = {
                "moved": moved,
                "moved_suppressed": moved & stored["suppressed"],
                "outliers": flagged,
                "outliers_kept": flagged & outliers.flagged,
            }
            results.append(
                {"bound": bound, "ari": adjusted_rand(fit.labels, refit.labels)}
                | {name: int(rows.sum()) for name, rows in counts.items()}
            )
    return results
