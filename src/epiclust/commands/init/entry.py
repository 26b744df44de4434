"""The dataset's entry, from all the guesses."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from epiclust.commands.init.columns import Column, columns_of
from epiclust.commands.init.coordinates import degree_columns
from epiclust.commands.init.counts import Fraction, fractions_in
from epiclust.commands.init.design import survey_of
from epiclust.commands.init.features import Choice, choose_features
from epiclust.commands.init.maps import map_lines
from epiclust.commands.init.marks import Numbers
from epiclust.commands.init.rates import Rates, rates_of
from epiclust.commands.init.rows import why_places
from epiclust.commands.init.sources import Files, Source
from epiclust.commands.init.writing import Setting, block, comment, flow, indented, remarked, setting
from epiclust.commands.rehearsal import Rehearsal
from epiclust.errors import InputError
from epiclust.pipeline.workflow import Plan
from epiclust.prepare.joins import Joined, alone
from epiclust.prepare.weights import weight_columns

_MOST_CROSS_TABLES = 4


def entry_lines(files: Files) -> list[str]:
    key, joined = files.tables[0].key, _joined(files.tables)
    reshapings = [source.reshaping for source in files.tables if source.reshaping]
    columns = {name: column for name, column in columns_of(joined).items() if name != key}
    for name in weight_columns(joined):
        columns[name] = replace(columns[name], kind="unused", reason="The survey's design")
    fractions = _fractions(files.tables, columns)
    evidence = why_places(joined.frame, key, files.shapes.table if files.shapes else None, bool(fractions))
    rates = rates_of(fractions, columns) if evidence else Rates()
    usable = [*rates.features, *(one for one in columns.values() if one.name not in rates.left_out)]
    choice = _choice(usable, joined)
    crossed = _cross_tables(usable, choice)
    survey = survey_of(joined, choice.features, files.tables)
    chosen = [*choice.features, *crossed]
    declared = [*(column for one in reshapings for column in one.used), *rates.used, *chosen]

    left_out = {name: reason for one in reshapings for name, reason in one.left_out.items()}
    left_out |= {one.name: one.reason or "Categories, to use as `unordered`" for one in columns.values()}
    left_out |= rates.left_out | choice.left_out
    used = [*survey.values(), *(one.name for one in chosen), *degree_columns(joined.frame).values()]
    used += [name for one in reshapings for name in one.summed.values()]
    return [
        *_table_lines(files.tables),
        setting("id", key, "it names each row") if key else "# id: no column names each row, so rows are numbered",
        _rows_line(evidence),
        *map_lines(files, joined.frame),
        *([setting("survey", survey, "the weight of the smallest sample behind the features")] if survey else []),
        *block("variables", _variable_lines(declared, choice.features)),
        *rates.lines(),
        *block(
            "features",
            [remarked(f"- {flow(one.name)}", one.label) for one in choice.features],
            "measurements with few gaps. Keep those that bear on your question.",
        ),
        *([setting("cross_tables", [one.name for one in crossed], "categories")] if crossed else []),
        *block("analyses", [remarked("main: {method: auto}", "chooses the method and k; for one k, add `k: 4`")]),
        *_left_out_lines({name: reason for name, reason in left_out.items() if name not in used}),
    ]


def _table_settings(source: Source, first: Source) -> dict[str, Setting]:
    settings: dict[str, Setting] = dict(source.location)
    if source.key and source.key != first.key:
        settings["id"] = source.key
    if source.may_have_totals:
        settings["totals"] = "drop"
    return settings | (source.reshaping.settings if source.reshaping else {})


def _table_lines(tables: Sequence[Source]) -> list[str]:
    if len(tables) == 1 and len(_table_settings(tables[0], tables[0])) == 1:
        return [setting("path", tables[0].location["path"])]
    lines = []
    for source in tables:
        settings = _table_settings(source, tables[0])
        if not source.reshaping:
            doubt = "guess: some rows may be totals of others; if all are real, say `keep`"
            lines.append(remarked(f"- {flow(settings)}", doubt if "totals" in settings else ""))
            continue
        lines.append("- " + setting("path", settings.pop("path"), source.reshaping.guess))
        lines += indented(setting(key, value) for key, value in settings.items() if key != "summarise")
        summaries = [setting(name, summary) for name, summary in source.reshaping.summaries.items()]
        lines += indented(block("summarise", summaries))
    return block("tables", lines)


def _joined(tables: Sequence[Source]) -> Joined:
    """The rows as a run would see them."""
    first = tables[0]
    if first.key is None:
        return alone(first.table)
    summarised = [column for source in tables if source.reshaping for column in source.reshaping.used]
    entry = {
        "tables": [_table_settings(source, first) | {"path": str(source.path.absolute())} for source in tables],
        "id": first.key,
        "variables": {column.name: column.numbers.settings for column in summarised if column.numbers.settings},
        "features": [first.key],
    }
    with tempfile.TemporaryDirectory() as scratch:
        plan = Plan({"datasets": {"init": entry}}, [], remember=False)
        return Rehearsal(plan, "init", Path(scratch)).joined


def _fractions(tables: Sequence[Source], columns: Mapping[str, Column]) -> list[Fraction]:
    """Those of a summed table were found before it was summed, when it still had its published rates."""

    def total(column: Column, names: Mapping[str, str]) -> Column:
        summed = columns[names[column.name]]
        return replace(summed, label=column.label or column.name, numbers=Numbers(summed.numbers.values))

    summed = [
        replace(one, count=total(one.count, how.summed), population=total(one.population, how.summed), published=())
        for how in (source.reshaping for source in tables)
        if how
        for one in how.fractions
    ]
    return summed or fractions_in(columns)


def _choice(usable: Sequence[Column], joined: Joined) -> Choice:
    numeric = [column for column in usable if column.kind in ("measurement", "scale")]
    candidates = numeric or [column for column in usable if column.kind == "category"]
    if not candidates:
        reasons = _grouped({column.name: column.reason for column in usable})
        found = "".join(f"\n  {reason}: {', '.join(names[:8])}" for reason, names in reasons.items())
        remedy = " If it has no header, write a config by hand, with the file's `columns`."
        raise InputError(f"'{next(iter(joined.origin.values()))}' has no column to cluster on.{found or remedy}")
    rows = len(joined.frame)
    rows_in = {
        one.file: rows - int(joined.absent[one.file].sum()) if one.file in joined.absent else rows for one in usable
    }
    return choose_features(candidates, rows_in)


def _cross_tables(usable: Sequence[Column], choice: Choice) -> list[Column]:
    features = [column.name for column in choice.features]
    rows = choice.complete.index[choice.complete]
    known = [
        column
        for column in usable
        if column.kind == "category" and column.values[rows].notna().mean() > 0.8 and column.values[rows].nunique() > 1
    ]
    return [column for column in known if column.name not in features][:_MOST_CROSS_TABLES]


def _rows_line(evidence: str | None) -> str:
    if evidence:
        return setting("rows", "places", f"{evidence}; if rows are people, say `people`, which turns on privacy")
    return setting("rows", "people", "hides ids, locations and small counts; for areas, say `places`")


def _variable_lines(columns: Sequence[Column], features: Sequence[Column]) -> list[str]:
    lines = {}
    for column in columns:
        settings, guesses = dict(column.numbers.settings), [column.numbers.guess]
        is_feature = any(column is feature for feature in features)
        if is_feature and column.kind == "category":
            settings["unordered"] = True
        elif is_feature and column.is_named and column.values.nunique() > 2:
            settings["ordered"] = True
            guesses.append("its labels read like steps; if they are only names, say `unordered`")
        if settings:
            lines[column.name] = setting(column.name, settings, "; ".join(filter(None, guesses)))
    return list(lines.values())


def _grouped(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    return {reason: [name for name in reasons if reasons[name] == reason] for reason in reasons.values()}


def _left_out_lines(reasons: Mapping[str, str]) -> list[str]:
    lines = [line for reason, names in _grouped(reasons).items() for line in comment(f"- {reason}: {', '.join(names)}")]
    return ["# Not features, and why:", *lines] if lines else []
