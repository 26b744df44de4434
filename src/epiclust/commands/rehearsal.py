"""A dataset's early jobs, run in a scratch folder. All that `check` and `init` know of the stages is here."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from epiclust.arrays import Floats
from epiclust.artifacts.cleaned import Cleaned
from epiclust.commands.direct import artifact_of, build
from epiclust.parameters.preparing import TransformParameters
from epiclust.pipeline.workflow import Plan
from epiclust.prepare.columns import Columns
from epiclust.prepare.joining import join_tables
from epiclust.prepare.joins import Joined
from epiclust.stages.transform import coder_of

if TYPE_CHECKING:
    from epiclust.spatial.geography import Geography


class Rehearsal:
    def __init__(self, plan: Plan, name: str, root: Path) -> None:
        self._jobs, self._report, self._root = plan.datasets[name], plan.reports[name], root
        self._preparing = self._jobs.preparing
        self.dataset, self.features = self._preparing.dataset, self._preparing.features
        self.has_geometry = self._preparing.locate is not None
        self.described = self._jobs.describing.roles.names

    def readings(self) -> list[Callable[[], object]]:
        return [partial(build, job, self._root) for job in self._report.lineage.values() if job.stage == "ingest"]

    @cached_property
    def joined(self) -> Joined:
        tables = {key: artifact_of(job, self._root) for key, job in self._preparing.table_jobs.items()}
        return join_tables(self._preparing.joining, tables)

    @cached_property
    def places(self) -> "Geography | None":
        return artifact_of(self._preparing.locate, self._root).places if self._preparing.locate else None

    def columns(self, is_located: bool) -> Columns:
        """Where the rows could not be located, whatever is measured on the map is a gap."""
        measure: Callable[..., Floats] | None = None
        if not is_located:
            measure = lambda *_: np.full(len(self.joined.frame), np.nan)  # noqa: E731
        elif self.places:
            measure = self.places.measure
        columns = Columns(self.joined, self._preparing.variables, measure)
        columns.exempt(self._preparing.axes)
        return columns

    def clean(self) -> Cleaned:
        return artifact_of(self._preparing.clean, self._root)

    def row_counts(self) -> tuple[int, int]:
        """Those analysed, and those read."""
        flow = self.clean().flow
        return flow[-1].remaining, flow[0].remaining

    def places_every_row(self) -> bool:
        return bool(self.places and self.places.placed[self.clean().rows].all())

    def describe(self) -> None:
        build(self._jobs.describe, self._root)
        if self._jobs.disease.rates:
            build(self._jobs.disease.rates, self._root)

    def codings(self) -> Iterator[Callable[[], object]]:
        """One for each feature of each analysis, so that none hides another's problem."""
        cleaned = self.clean()
        for fitting in self._jobs.fittings.values():
            assert isinstance(fitting.transform.parameters, TransformParameters)
            coder = coder_of(fitting.transform.parameters, cleaned)
            for feature in coder.features:
                column = cleaned.values[:, [cleaned.names.index(feature.name)]]
                yield partial(replace(coder, features=[feature]).fit, column, cleaned.weights)

    def matrix(self, analysis: str) -> Floats:
        return artifact_of(self._jobs.fittings[analysis].transform, self._root).x


def rehearse_new_rows(plan: Plan, name: str, root: Path) -> None:
    """Assigns them if the model is a saved one. If it has yet to be fitted, only reads their files."""
    job = plan.assigned[name]
    is_fitted_first = any(before.stage == "evaluate" for before in job.lineage.values())
    for step in [source for source in job.inputs.values() if source.stage == "ingest"] if is_fitted_first else [job]:
        build(step, root)
