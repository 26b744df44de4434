"""`epiclust check`: reads a config's files, and tries everything short of clustering."""

import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np

from epiclust.cli import USER_ERROR
from epiclust.commands.configs import combined, find_configs
from epiclust.commands.formula_problems import formula_problems
from epiclust.commands.rehearsal import Rehearsal, rehearse_new_rows
from epiclust.errors import InputError
from epiclust.formulas import formulas_of, names_in, reach
from epiclust.methods import METHODS
from epiclust.names import find
from epiclust.pipeline.workflow import Plan
from epiclust.prepare.columns import Columns
from epiclust.prepare.formulas import holds
from epiclust.prepare.weights import refuse_full_sample_weight
from epiclust.settings.analyses import Analysis
from epiclust.settings.dataset import Dataset
from epiclust.tree_limits import MOST_WARD_ROWS, check_tree_size

Trial = Callable[[], object]
_ROWS_TO_TRY = 10_000


def main(options: Namespace) -> int:
    configs, here = find_configs(options.configs + options.configfile), Path.cwd()
    config, failed = combined(configs, options.config), False
    with chdir(options.directory), tempfile.TemporaryDirectory() as scratch:
        plan = Plan(config, [*(path.parent for path in configs), here], remember=False)
        for name in plan.datasets:
            rehearsal = Rehearsal(plan, name, Path(scratch))
            if problems := problems_of(rehearsal):
                failed = True
                _print_problems(f"Dataset '{name}'", problems)
            else:
                analysed, read = rehearsal.row_counts()
                print(f"Dataset '{name}' is ready: {analysed:,} of {read:,} rows would be analysed.")
        for name in plan.assigned:
            if problems := _failures([partial(rehearse_new_rows, plan, name, Path(scratch))]):
                failed = True
                _print_problems(f"new_rows.{name}", problems)
    return USER_ERROR if failed else 0


def _print_problems(subject: str, problems: list[str]) -> None:
    count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
    print(f"{subject} has {count}:", *(f"  - {problem}" for problem in problems), sep="\n")


def problems_of(rehearsal: Rehearsal) -> list[str]:
    return list(dict.fromkeys([*_setting_problems(rehearsal), *_data_problems(rehearsal)]))


def _setting_problems(rehearsal: Rehearsal) -> Iterator[str]:
    dataset = rehearsal.dataset
    if dataset.associations and not rehearsal.has_geometry:
        yield "`associations` allow for spatial autocorrelation, and so need `geometry`. Add it."
    for name, analysis in dataset.analyses.items():
        if analysis.contiguous and not rehearsal.has_geometry:
            yield f"Analysis '{name}': `contiguous` needs to know where the rows are. Add `geometry`."
        most = max(analysis.k)
        beyond = [number for number in (analysis.reference, *analysis.names) if not 1 <= number <= most]
        if beyond and not analysis.threshold:
            yield f"Analysis '{name}': `reference` or `names` mentions cluster {beyond[0]}, but k is at most {most}."
        shape = (analysis.som or dataset.som).shape
        if analysis.via_som and shape and shape[0] * shape[1] < most:
            yield f"Analysis '{name}': k = {most} is more than the map's units. Lower k, or enlarge its `shape`."


def _data_problems(rehearsal: Rehearsal) -> list[str]:
    """Each round can be tried only once the one before has passed, and lists all that it finds."""
    problems = _failures(rehearsal.readings())
    if unjoined := _failures([lambda: rehearsal.joined]):
        return problems + unjoined
    unlocated = _failures([lambda: rehearsal.places])
    problems += unlocated + _variable_problems(rehearsal, rehearsal.columns(is_located=not unlocated))
    problems = problems or _failures([rehearsal.clean])
    problems = problems or _failures([rehearsal.describe, *rehearsal.codings()])
    analyses = rehearsal.dataset.analyses
    return problems or _failures(partial(_require_rows, rehearsal, name, analyses[name]) for name in analyses)


def _failures(trials: Iterable[Trial]) -> list[str]:
    problems = []
    for trial in trials:
        try:
            trial()
        except InputError as error:
            problems.append(str(error))
    return problems


def _variable_problems(rehearsal: Rehearsal, columns: Columns) -> list[str]:
    dataset, variables = rehearsal.dataset, columns.variables
    behind_features = reach(rehearsal.features, variables, adjusters=False)
    design = list(filter(None, dataset.survey.model_dump().values())) if dataset.survey else []
    columns.exempt(design)
    trials: list[Trial] = [partial(_require_own_weight, columns, dataset, behind_features)]
    if dataset.questionnaire:
        # Its food groups may be named anywhere, and exist only after cleaning.
        return _failures(trials)
    names = [*rehearsal.features, *rehearsal.described]
    counts = [name for rate in dataset.plain_rates.values() for name in (rate.events, rate.population)]
    trials += [partial(columns.require, name) for name, entry in dataset.variables.items() if not entry.formula]
    trials += [partial(columns.coded, name) for name in names]
    trials += [partial(columns.numbers, name) for name in counts]
    trials += [partial(columns.values, name) for name in design]
    trials += [partial(holds, formula, columns) for formula in dataset.filter_formulas]
    filtered = [name for formula in dataset.filter_formulas for name in names_in(formula)]
    used = reach([*names, *counts, *design, *filtered], variables)
    formulas = [formula for name in variables if find(name, used) for formula in formulas_of(variables[name])]
    return _failures(trials) + [
        problem for formula in (*formulas, *dataset.filter_formulas) for problem in formula_problems(formula, columns)
    ]


def _require_own_weight(columns: Columns, dataset: Dataset, measured: Iterable[str]) -> None:
    if dataset.survey:
        weight = dataset.survey.weight
        refuse_full_sample_weight(columns.joined, columns.numbers(weight), reach([weight], columns.variables), measured)


def _require_rows(rehearsal: Rehearsal, name: str, analysis: Analysis) -> None:
    x, k = rehearsal.matrix(name), max(analysis.k)
    linkage = None if analysis.via_som else METHODS[analysis.first_method].linkage
    # Counting the distinct rows sorts them all, which a few rows can often show to be needless.
    distinct = len(np.unique(x[:: len(x) // _ROWS_TO_TRY + 1], axis=0))
    if distinct < k or (linkage and len(x) > MOST_WARD_ROWS):
        distinct = len(np.unique(x, axis=0))
    try:
        if distinct < k and "k" in analysis.model_fields_set:
            raise InputError(f"k = {k} is more than the {distinct:,} distinct rows. Lower k.")
        if analysis.contiguous and rehearsal.has_geometry and not rehearsal.places_every_row():
            raise InputError("`contiguous` needs a place for every row. Add the filter `not missing(easting())`.")
        check_tree_size(linkage, rows=len(x), distinct_rows=distinct)
    except InputError as error:
        raise InputError(f"Analysis '{name}': {error}") from None
