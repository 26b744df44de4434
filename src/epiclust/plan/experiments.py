"""The jobs beside a dataset's own: new rows, simulation studies and timed comparisons."""

from collections.abc import Mapping
from typing import Any

from epiclust.errors import InputError, nearest
from epiclust.methods import METHODS
from epiclust.plan.files import Finder
from epiclust.plan.fitting import Fitting
from epiclust.plan.jobs import Job
from epiclust.plan.places import placement
from epiclust.plan.tables import table_jobs
from epiclust.settings.config import Simulation
from epiclust.settings.dataset import NewRows

_METHOD_MODULES = tuple(sorted({f"epiclust.cluster.{method.module}" for method in METHODS.values()}))


def assign_job(name: str, rows: NewRows, fittings: Mapping[str, Fitting], finder: Finder) -> Job:
    joining, tables = table_jobs(finder, name, rows, [])
    geometry, shapes = placement(name, rows, finder)
    job = Job(
        name,
        "assign",
        "rows",
        {"joining": joining, "geometry": geometry},
        {**tables, **shapes},
        modules=_METHOD_MODULES,
    )
    fitted = {
        f"{key}.{analysis}": (fitting, analysis)
        for key, fitting in fittings.items()
        for analysis in fitting.dataset.analyses
    }
    if rows.model in fitted:
        fitting, analysis = fitted[rows.model]
        job.inputs = {**job.inputs, "evaluate": fitting.evaluate(analysis)}
    elif path := finder.find(rows.model):
        job.settings["checksums"], job.files["model"] = finder.checksums(path), str(path)
    else:
        raise InputError(
            f"new_rows.{name}.model: '{rows.model}' is neither an analysis nor a file. {nearest(rows.model, fitted)}"
        )
    return job


def simulation_job(name: str, study: Simulation, seed: int) -> Job:
    key, design = (
        f"simulation.{name}",
        study.only("separation", "variables", "clusters", "sizes", "orientation", "methods", "starts"),
    )
    modules = tuple(sorted({f"epiclust.cluster.{METHODS[method].module}" for method in study.methods}))
    shards = {}
    for geometry in study.geometries:
        for first in range(0, study.replicates, study.shard_size):
            stop = min(first + study.shard_size, study.replicates)
            settings: dict[str, Any] = {
                "geometry": geometry,
                "first": first,
                "stop": stop,
                "seed": seed,
                "design": design,
            }
            # About a minute for each hundred data sets of the paper's size, as the stage's estimate has it.
            effort = (stop - first) / 100 * max(1, study.variables * study.clusters * study.sizes[1] / 16_000) ** 2
            shards[f"{geometry}_{first}"] = Job(
                key, "simulate", f"{geometry}_{first}", settings, modules=modules, own_megabytes=effort
            )
    settings = {
        "geometries": study.geometries,
        "replicates": study.replicates,
        "seed": seed,
        "design": design,
    }
    return Job(key, "summarise_simulation", "tables", settings, shards, modules=modules)


def comparison_job(fitting: Fitting) -> Job:
    dataset = fitting.dataset
    first = dataset.analyses[dataset.analysis_names[0]]
    scaled = first.model_copy(update={"method": "kmeans"})
    settings = {"k": first.k[len(first.k) // 2], "seed": fitting.seed, **dataset.only("som", "synthetic", "rows")}
    inputs = {"transform": fitting.transform(scaled)}
    return Job(
        f"comparison.{fitting.name}",
        "time_methods",
        "curves",
        settings,
        inputs,
        modules=_METHOD_MODULES,
    )
