"""The jobs beside a dataset's own: new rows, simulation studies and timed comparisons."""

from collections.abc import Mapping

from epiclust.errors import InputError, nearest
from epiclust.methods import METHODS
from epiclust.parameters.experiments import (
    SimulatedDesign,
    SimulateParameters,
    SimulationSummaryParameters,
    TimingParameters,
)
from epiclust.parameters.preparing import AssignParameters
from epiclust.pipeline.estimating import Estimating
from epiclust.pipeline.files import Finder
from epiclust.pipeline.fitting import som_options
from epiclust.pipeline.jobs import Job, several
from epiclust.pipeline.places import placing
from epiclust.pipeline.preparing import Preparing
from epiclust.pipeline.tables import table_jobs
from epiclust.settings.config import Simulation
from epiclust.settings.dataset import NewRows

_METHOD_MODULES = tuple(sorted({f"epiclust.cluster.{method.module}" for method in METHODS.values()}))


def assign_job(name: str, rows: NewRows, datasets: Mapping[str, Estimating], finder: Finder) -> Job:
    joining, tables = table_jobs(finder, name, rows, [])
    placement, shapes = placing(name, rows, finder)
    fitted = {
        f"{key}.{analysis}": fitting.evaluate
        for key, one in datasets.items()
        for analysis, fitting in one.fittings.items()
    }
    path = None if rows.model in fitted else finder.find(rows.model)
    if not (path or rows.model in fitted):
        raise InputError(
            f"new_rows.{name}.model: '{rows.model}' is neither an analysis nor a file. {nearest(rows.model, fitted)}"
        )
    parameters = AssignParameters(
        joining=joining, placement=placement, checksums=finder.checksums(path) if path else {}
    )
    inputs = {**several("tables", tables), "shapes": shapes, "model": fitted.get(rows.model)}
    files = {"model": str(path)} if path else {}
    return Job(name, "assign", "rows", parameters, inputs, files=files, modules=_METHOD_MODULES)


def simulation_job(name: str, study: Simulation, seed: int) -> Job:
    key, design = (
        f"simulation.{name}",
        SimulatedDesign(**study.model_dump(include=set(SimulatedDesign.__annotations__))),
    )
    modules = tuple(sorted({f"epiclust.cluster.{METHODS[method].module}" for method in study.methods}))
    shards = {}
    for geometry in study.geometries:
        for first in range(0, study.replicates, study.shard_size):
            stop, label = min(first + study.shard_size, study.replicates), f"{geometry}_{first}"
            shard = SimulateParameters(geometry=geometry, first=first, stop=stop, design=design, seed=seed)
            # About a minute for each hundred data sets of the paper's size, as the stage's estimate has it.
            effort = (stop - first) / 100 * max(1, study.variables * study.clusters * study.sizes[1] / 16_000) ** 2
            shards[label] = Job(key, "simulate", label, shard, modules=modules, own_megabytes=effort)
    parameters = SimulationSummaryParameters(
        name=name, geometries=list(study.geometries), replicates=study.replicates, design=design, seed=seed
    )
    return Job(key, "summarise_simulation", "tables", parameters, several("shards", shards), modules=modules)


def comparison_job(preparing: Preparing) -> Job:
    dataset = preparing.dataset
    first = dataset.analyses[dataset.analysis_names[0]]
    parameters = TimingParameters(
        dataset=preparing.name,
        k=first.k[len(first.k) // 2],
        som=som_options(dataset.som),
        synthetic=dataset.synthetic,
        are_places=dataset.rows == "places",
        seed=preparing.seed,
    )
    inputs = {"coded": preparing.transform(first.model_copy(update={"method": "kmeans"}))}
    return Job(f"comparison.{preparing.name}", "time_methods", "curves", parameters, inputs, modules=_METHOD_MODULES)
