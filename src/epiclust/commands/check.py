"""`epiclust check`: reads a config's files, and tries everything short of clustering."""

import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np

from epiclust.cli import USER_ERROR
from epiclust.commands.configs import combined, find_configs
from epiclust.commands.direct import build, task_of
from epiclust.errors import InputError
from epiclust.plan.fitting import Fitting
from epiclust.plan.jobs import Job
from epiclust.plan.workflow import Plan
from epiclust.prepare.coding import fit_coding
from epiclust.prepare.columns import Columns
from epiclust.prepare.describing import roles_of
from epiclust.prepare.formulas import holds
from epiclust.stages import describe
from epiclust.stages.stored_places import load_places
from epiclust.stages.stored_tables import load_joined
from epiclust.stages.task import Task
from epiclust.stages.transform import coding_settings

Trial = Callable[[], object]


def main(options: Namespace) -> int:
    configs, here = find_configs(options.configs + options.configfile), Path.cwd()
    config, failed = combined(configs, options.config), False
    with chdir(options.directory), tempfile.TemporaryDirectory() as scratch:
        plan = Plan(config, [*(path.parent for path in configs), here], remember=False)
        for name, fitting in plan.fittings.items():
            problems = problems_of(fitting, plan.reports[name], Path(scratch))
            failed |= bool(problems)
            if problems:
                print(
                    f"Dataset '{name}' has {len(problems)} problem{'s' * (len(problems) > 1)}:",
                    *(f"\n  - {problem}" for problem in problems),
                )
            else:
                flow = Task(name, {}, {"clean": build(fitting.clean, Path(scratch))}, Path()).read("clean", "clean")[
                    "flow"
                ]
                print(
                    f"Dataset '{name}' is ready: {flow[-1]['remaining']:,} of {flow[0]['remaining']:,} rows "
                    "would be analysed."
                )
    return USER_ERROR if failed else 0


def problems_of(fitting: Fitting, report: Job, root: Path) -> list[str]:
    """Each round can be tried only once the one before has passed, and lists all that it finds."""
    about = report.inputs["describe"]
    assert isinstance(about, Job)
    files = [job for job in report.lineage.values() if job.stage == "ingest"]
    problems = _failures(partial(build, job, root) for job in files)
    tables = Job(about.dataset, about.stage, about.label, about.settings, dict(fitting.tables))
    if unjoined := _failures([lambda: load_joined(task_of(tables, root))]):
        return _unique(problems + unjoined)
    located = _failures([partial(build, fitting.locate, root)]) if fitting.locate else []
    problems = _unique(problems + located + _failures(_variable_trials(fitting, tables, root, is_located=not located)))
    problems = problems or _failures([partial(build, fitting.clean, root)])
    return problems or _failures([lambda: describe.resolve(task_of(about, root)), *_coding_trials(fitting, root)])


def _unique(problems: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(problems))


def _failures(trials: Iterable[Trial]) -> list[str]:
    problems = []
    for trial in trials:
        try:
            trial()
        except InputError as error:
            problems.append(str(error))
    return _unique(problems)


def _variable_trials(fitting: Fitting, tables: Job, root: Path, is_located: bool) -> Sequence[Trial]:
    if fitting.dataset.questionnaire:
        # Its food groups may be named anywhere, and exist only after cleaning.
        return []
    settings, joined = tables.settings, load_joined(task_of(tables, root))
    places = (
        load_places(Task("", {}, {"places": build(fitting.locate, root)}, root))
        if fitting.locate and is_located
        else None
    )
    unknown = np.full(len(joined.frame), np.nan)
    columns = Columns(
        joined,
        settings["variables"],
        places.measure if places else (lambda *_: unknown) if fitting.locate else None,
    )
    design = list(filter(None, fitting.dataset.survey.model_dump().values())) if fitting.dataset.survey else []
    columns.exempt([*settings["axes"], *design])
    names = [*fitting.features, *(name for listed in roles_of(settings).values() for name in listed)]
    counts = [rate[part] for rate in settings["rates"].values() for part in ("events", "population")]
    declared = [name for name, entry in settings["variables"].items() if not entry["formula"]]
    asked = (
        (columns.require, declared),
        (columns.coded, names),
        (columns.numbers, counts),
        (columns.values, design),
    )
    return [partial(read, name) for read, listed in asked for name in listed] + [
        partial(holds, formula, columns) for formula in fitting.dataset.filter_formulas
    ]


def _coding_trials(fitting: Fitting, root: Path) -> list[Trial]:
    trials: list[Trial] = []
    for name, analysis in fitting.dataset.analyses.items():
        job = fitting.transform(analysis)
        task = task_of(job, root)
        about, stored = task.read("clean", "clean"), dict(task.load("clean", "features"))
        for feature in job.settings["features"] or about["group_features"]:
            column = stored["values"][:, [about["names"].index(feature)]]
            trials.append(
                partial(
                    fit_coding, column, stored["weights"], {feature: about["levels"][feature]}, coding_settings(task)
                )
            )
        if "k" in analysis.model_fields_set:
            trials.append(partial(_require_rows, name, max(analysis.k), job, root))
    return trials


def _require_rows(analysis: str, k: int, transform: Job, root: Path) -> None:
    x = np.load(build(transform, root) / "matrix.npz")["x"]
    if len(np.unique(x[:: len(x) // 10_000 + 1], axis=0)) < k and (distinct := len(np.unique(x, axis=0))) < k:
        raise InputError(f"Analysis '{analysis}': k = {k} is more than the {distinct:,} distinct rows. Lower k.")
