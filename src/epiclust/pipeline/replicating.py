"""The jobs of another dataset that a replication needs."""

from collections.abc import Mapping

from epiclust.errors import InputError, nearest
from epiclust.pipeline.estimating import Estimating, Original
from epiclust.pipeline.experiments import assign_job
from epiclust.pipeline.preparing import Preparing
from epiclust.settings.dataset import Dataset, NewRows, Rows


def original_of(preparing: Preparing, datasets: Mapping[str, Estimating]) -> Original | None:
    name, dataset = preparing.name, preparing.dataset
    if not dataset.replicates:
        return None
    known = {
        f"{key}.{analysis}": (one, analysis)
        for key, one in datasets.items()
        for analysis in one.analyses
        if not one.dataset.replicates
    }
    if dataset.replicates not in known:
        raise InputError(
            f"datasets.{name}.replicates: '{dataset.replicates}' is not an analysis of this config, or is itself a "
            f"replication. {nearest(dataset.replicates, known)}"
        )
    original, analysis = known[dataset.replicates]
    if original.dataset.rows != dataset.rows or not dataset.analysis_names:
        raise InputError(
            f"datasets.{name} needs `features`, and `rows: {original.dataset.rows}`, like what it `replicates`."
        )
    rows = NewRows(model=dataset.replicates, **{field: getattr(dataset, field) for field in Rows.model_fields})
    return Original(
        assigned=assign_job(name, rows, datasets, preparing.finder),
        estimates=original.estimates[analysis],
        cleaned=original.preparing.clean if _has_ids(dataset) and _has_ids(original.dataset) else None,
    )


def _has_ids(dataset: Dataset) -> bool:
    return bool(dataset.id or dataset.table_lists[0][0].id)
