"""The analysed rows and their clusters, as the jobs that present them need them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from epiclust.arrays import Floats
from epiclust.evaluate.groups import Groups, name_groups
from epiclust.evaluate.survey import Design
from epiclust.evaluate.variables import Described, Variable
from epiclust.plot.style import colours_of
from epiclust.report.exhibits import Exhibits
from epiclust.stages.task import Task


def load_design(task: Task) -> Design:
    stored = task.load("clean", "features")
    if "design_weights" not in stored:
        return Design.simple(len(stored["rows"]))
    weights, strata, units = (stored.get(f"design_{part}") for part in ("weights", "strata", "units"))
    # Rows of unknown stratum or unit have no weight, and cannot count in the design.
    known = next((part >= 0 for part in (units, strata) if part is not None), weights >= 0)
    strata, units = (None if part is None else part[known] for part in (strata, units))
    return Design(weights[known], strata, units, (known.cumsum() - 1)[stored["rows"]])


def open_exhibits(task: Task, prefix: str = "") -> Exhibits:
    return Exhibits(task.output, prefix, task.settings["synthetic"], task.settings["rows"] == "people")


@dataclass
class Analysis:
    name: str
    about: dict[str, Any]
    arrays: dict[str, Any]
    groups: Groups


class View:
    def __init__(self, task: Task) -> None:
        self.task, self.private = task, task.settings["rows"] == "people"
        self.about = task.read("describe", "variables")
        self.described = Described(
            [Variable(**fields) for fields in self.about["variables"]],
            task.load("describe", "variables")["values"],
        )
        self.weights: Floats = task.load("clean", "features")["weights"]
        self._analyses: dict[str, Analysis] = {}

    @cached_property
    def design(self) -> Design:
        return load_design(self.task)

    def analysis(self, name: str) -> Analysis:
        if name not in self._analyses:
            settings, role = self.task.settings, f"evaluate_{name}"
            about, arrays = self.task.read(role, "evaluation"), dict(self.task.load(role, "partition"))
            primary = None if name == settings["primary"] else self.analysis(settings["primary"]).groups
            groups = name_groups(
                arrays["numbers"],
                self.described,
                about["features"],
                self.weights,
                settings["names"][name],
                primary,
            )
            self._analyses[name] = Analysis(name, about, arrays, groups)
        return self._analyses[name]

    def shown(self, groups: Groups) -> Groups:
        return groups.pooled() if self.private else groups

    def colours(self, groups: Groups) -> list[str]:
        return colours_of(groups.hues, self.task.settings["colours"])

    def tellable(self, names: list[str], private: bool) -> list[str]:
        """The mean location of people who share an address would be that address."""
        return [name for name in dict.fromkeys(names) if not (private and self.described[name][0].is_location)]

    @property
    def headline_outcome(self) -> str | None:
        """The first yes-or-no outcome, whose share is printed above each cluster's profile."""
        return next((name for name in self.about["outcomes"] if self.described[name][0].kind == "flag"), None)

    def headline(self, estimates: pd.DataFrame) -> pd.DataFrame | None:
        rows = estimates[estimates["variable"] == self.headline_outcome]
        return rows if len(rows) else None
