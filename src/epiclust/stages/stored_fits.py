"""Coded rows and their partitions between jobs."""

from dataclasses import asdict, replace

import numpy as np

from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.evaluate.refit import Sample
from epiclust.stages.task import Task


def load_sample(task: Task) -> Sample:
    stored = task.load("transform", "matrix")
    return Sample(*(stored.get(name) for name in ("x", "weights", "strata", "units", "blocks")))


def save_fits(task: Task, procedure: Procedure, fits: dict[int, Fit]) -> None:
    options = dict(procedure.options)
    task.save("shared", neighbours=options.pop("neighbours", None), tree=next(iter(fits.values())).tree)
    for k, fit in fits.items():
        task.save(f"rows_{k}", labels=fit.labels.astype(np.int32), probabilities=fit.probabilities)
        task.save(f"model_{k}", **fit.model)
    about = {k: {"scores": fit.scores, "resample_options": fit.resample_options} for k, fit in fits.items()}
    task.write("fits", {"procedure": asdict(replace(procedure, options=options)), "fits": about})


def load_fits(task: Task) -> tuple[Procedure, dict[int, Fit]]:
    about, shared = task.read("cluster", "fits"), task.load("cluster", "shared")
    procedure = Procedure(**about["procedure"] | {"ks": tuple(about["procedure"]["ks"])})
    if "neighbours" in shared:
        procedure.options["neighbours"] = shared["neighbours"]
    fits = {}
    for k, fields in about["fits"].items():
        rows, model = task.load("cluster", f"rows_{k}"), dict(task.load("cluster", f"model_{k}"))
        fits[int(k)] = Fit(rows["labels"].astype(np.int64), model, probabilities=rows.get("probabilities"), **fields)
    return procedure, fits
