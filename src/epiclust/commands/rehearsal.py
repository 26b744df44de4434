"""A dataset's early jobs, run in a scratch folder. All that `check` and `init` know of the stages is here."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from epiclust.arrays import Floats
from epiclust.commands.direct import build, task_of
from epiclust.errors import InputError
from epiclust.plan.jobs import Job
from epiclust.plan.workflow import Plan
from epiclust.prepare.coding import fit_coding
from epiclust.prepare.columns import Columns
from epiclust.prepare.describing import roles_of
from epiclust.prepare.joins import Joined
from epiclust.settings.analyses import Analysis
from epiclust.stages import describe
from epiclust.stages.stored_places import load_places
from epiclust.stages.stored_tables import load_joined
from epiclust.stages.task import Task
from epiclust.stages.transform import coding_settings

if TYPE_CHECKING:
    from epiclust.spatial.geography import Geography


class Rehearsal:
    def __init__(self, plan: Plan, name: str, root: Path) -> None:
        self._fitting, self._report, self._root = plan.fittings[name], plan.reports[name], root
        self._describing = next(job for job in self._report.lineage.values() if job.stage == "describe")
        self.dataset, self.features = self._fitting.dataset, self._fitting.features
        self.has_geometry = self._fitting.locate is not None
        self.described = [name for names in roles_of(self._describing.settings).values() for name in names]

    def _after(self, **jobs: Job) -> Task:
        inputs = {role: build(job, self._root) for role, job in jobs.items()}
        return Task(self._fitting.name, {"joining": self._fitting.joining}, inputs, self._root)

    def readings(self) -> list[Callable[[], object]]:
        return [partial(build, job, self._root) for job in self._report.lineage.values() if job.stage == "ingest"]

    @cached_property
    def joined(self) -> Joined:
        return load_joined(self._after(**self._fitting.tables))

    @cached_property
    def places(self) -> "Geography | None":
        return load_places(self._after(places=self._fitting.locate)) if self._fitting.locate else None

    def columns(self, is_located: bool) -> Columns:
        """Where the rows could not be located, whatever is measured on the map is a gap."""
        measure: Callable[..., Floats] | None = None
        if not is_located:
            measure = lambda *_: np.full(len(self.joined.frame), np.nan)  # noqa: E731
        elif self.places:
            measure = self.places.measure
        columns = Columns(self.joined, self._describing.settings["variables"], measure)
        columns.exempt(self._describing.settings["axes"])
        return columns

    def clean(self) -> Task:
        return self._after(clean=self._fitting.clean)

    def row_counts(self) -> tuple[int, int]:
        """Those analysed, and those read."""
        flow = self.clean().read("clean", "clean")["flow"]
        return flow[-1]["remaining"], flow[0]["remaining"]

    def places_every_row(self) -> bool:
        return bool(self.places and self.places.placed[self.clean().load("clean", "features")["rows"]].all())

    def describe(self) -> None:
        task = task_of(self._describing, self._root)
        if self.dataset.case_control or (self.dataset.associations and self.has_geometry):
            describe.run(task)
        else:
            describe.resolve(task)
        for rate, counts in zip(sorted(self.dataset.rates), np.load(task.path("variables.npz"))["rates"], strict=True):
            if (counts < 0).any():
                raise InputError(f"Rate '{rate}': a count of events or people is negative. Declare it as `missing`.")

    def codings(self) -> Iterator[Callable[[], object]]:
        """One for each feature of each analysis, so that none hides another's problem."""
        for analysis in self.dataset.analyses.values():
            task = task_of(self._fitting.transform(analysis), self._root)
            about, stored = task.read("clean", "clean"), dict(task.load("clean", "features"))
            for feature in task.settings["features"] or about["group_features"]:
                column = stored["values"][:, [about["names"].index(feature)]]
                levels = {feature: about["levels"][feature]}
                yield partial(fit_coding, column, stored["weights"], levels, coding_settings(task))

    def matrix(self, analysis: Analysis) -> Floats:
        return self._after(transform=self._fitting.transform(analysis)).load("transform", "matrix")["x"]


def rehearse_new_rows(plan: Plan, name: str, root: Path) -> None:
    """Assigns them if the model is a saved one. If it has yet to be fitted, only reads their files."""
    job = plan.assigned[name]
    is_fitted_first = any(before.stage == "cluster" for before in job.lineage.values())
    for step in [source for source in job.inputs.values() if source.stage == "ingest"] if is_fitted_first else [job]:
        build(step, root)
