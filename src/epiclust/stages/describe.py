"""Resolves every variable that the report mentions, and describes the data before any clustering."""

from collections import Counter
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from epiclust.arrays import Floats
from epiclust.evaluate.variables import Described
from epiclust.names import find, fold
from epiclust.prepare.columns import Bound, Columns
from epiclust.prepare.describing import check_covariates, declared, describe_variable, roles_of, with_distinct_labels
from epiclust.prepare.joins import Joined
from epiclust.report import data_section
from epiclust.settings.formulas import reach
from epiclust.stages.stored_tables import load_joined
from epiclust.stages.task import Task
from epiclust.stages.view import load_design, open_exhibits


class Resolved(NamedTuple):
    """`everyone` has each variable over all input rows, before any gap is filled."""

    described: Described
    everyone: dict[str, Floats]
    xy: Floats | None
    features: list[str]


def resolve(task: Task) -> Resolved:
    """Saves the variables for the jobs that present the clusters."""
    settings, cleaned, stored = task.settings, task.read("clean", "clean"), task.load("clean", "features")
    joined, rows, places = load_joined(task), stored["rows"], None
    if "places" in task.inputs:
        from epiclust.stages.stored_places import load_places

        places = load_places(task)
    columns = _columns(task, joined, places, "middle")
    for name, entry in settings["variables"].items():
        if not entry["formula"] and not find(name, cleaned["groups"]):
            columns.require(name)
    features = list(dict.fromkeys([*settings["features"], *cleaned["names"]]))
    roles = roles_of(settings)
    names = list(
        dict.fromkeys([*features, *cleaned["groups"], *(name for listed in roles.values() for name in listed)])
    )
    clustered = dict(zip(cleaned["names"], stored["values"].T, strict=True))
    coded = {name: columns.coded(name, cleaned["levels"].get(name)) for name in names}
    values = np.array([clustered[name] if name in clustered else coded[name][0][rows] for name in names]).T
    variables = [
        describe_variable(columns, name, column, coded[name][1], settings)
        for name, column in zip(names, values.T, strict=True)
    ]
    variables = with_distinct_labels(variables)
    described = Described(variables, values)
    for covariates in (settings["adjust_for"], *(entry["adjust_for"] for entry in settings["associations"])):
        check_covariates(described, covariates)
    titles = Counter((rate["label"] or name, rate["year"]) for name, rate in settings["rates"].items())
    rates = [
        rate
        | {
            "name": name,
            "label": f"{rate['label']} [{name}]" if titles[rate["label"], rate["year"]] > 1 else rate["label"] or name,
            "sources": sorted(map(fold, reach([rate["events"]], settings["variables"], adjusters=False))),
        }
        for name, rate in sorted(settings["rates"].items())
    ]
    bounds = [columns, *(_columns(task, joined, places, bound) for bound in ("low", "high"))] if rates else []
    counts = [
        [[one.numbers(rate[part])[rows] for part in ("events", "population")] for one in bounds] for rate in rates
    ]
    task.save("variables", values=values, rates=np.array(counts))
    told = {
        "variables": list(map(asdict, variables)),
        "rates": rates,
        "case_control": settings["case_control"],
        "features": features,
    }
    task.write("variables", told | roles | {"food_groups": cleaned["groups"], "weighted": "design_weights" in stored})
    everyone = {name: numbers for name, (numbers, _) in coded.items()}
    return Resolved(described, everyone, places.xy[rows] if places else None, features)


def run(task: Task) -> None:
    settings, cleaned, stored = task.settings, task.read("clean", "clean"), task.load("clean", "features")
    (described, everyone, xy, features), rows = resolve(task), stored["rows"]
    exhibits, design, roles = open_exhibits(task), load_design(task), roles_of(settings)
    entries = {name: declared(name, settings["variables"]) for name in features}
    left_out = {
        name: entry for name, entry in settings["variables"].items() if entry["reason"] and not find(name, features)
    }
    gaps = dict(zip(cleaned["names"], cleaned["gaps"], strict=True))
    tellable = [name for name in features if not (exhibits.private and described[name][0].is_location)]
    data_section.variables_table(exhibits, described, entries, left_out, gaps)
    data_section.correlations(exhibits, described, features, settings["correlation_threshold"])
    if stored["eligible"].sum() > len(rows):
        before = {name: everyone[name][stored["eligible"]] for name in tellable if name not in cleaned["groups"]}
        before |= {
            name: everyone[name][stored["eligible"]]
            for name in roles["describe"] + roles["adjust_for"]
            if not described[name][0].is_location
        }
        data_section.before_and_after(exhibits, described, before, {name: everyone[name][rows] for name in before})
    if cleaned["groups"]:
        data_section.non_consumers(exhibits, described, cleaned["groups"], design)
    if settings["case_control"] and settings["case_control"]["exposures"]:
        data_section.exposures(
            exhibits,
            described,
            settings["case_control"],
            roles["adjust_for"],
            design,
            "design_weights" in stored,
        )
    for number, association in enumerate(settings["associations"], 1):
        data_section.association(exhibits, number, described, association, xy)
    exhibits.close()


def _columns(task: Task, joined: Joined, places: Any, bound: Bound) -> Columns:
    columns = Columns(joined, task.settings["variables"], places and places.measure, bound)
    columns.exempt(task.settings["axes"])
    columns.adjustments = task.read("clean", "recipe")["adjustments"]
    columns.weights = task.load("clean", "features")["fitting_weights"]
    if names := task.read("clean", "clean")["groups"]:
        for name, amounts in zip(names, task.load("clean", "features")["groups"].T, strict=True):
            columns.add(name, amounts)
    return columns
