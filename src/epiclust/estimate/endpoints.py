"""The times to events that a config asks for, from the variables that it names."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from epiclust.errors import InputError
from epiclust.estimate.follow_up import FollowUp
from epiclust.estimate.variables import Described
from epiclust.parameters.estimating import SurvivalAsked

IN_A_YEAR = {"years": 1.0, "months": 12.0, "weeks": 365.25 / 7, "days": 365.25}


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """`event` names the variable that says whether follow-up ended with one. `clock` is the label of its time."""

    name: str
    label: str
    event: str
    clock: str
    unit: str | None
    is_cause_specific: bool
    follow_up: FollowUp


def endpoints_of(asked: Mapping[str, SurvivalAsked], described: Described) -> list[Endpoint]:
    labels, endpoints = Counter(one.label or name for name, one in asked.items()), []
    for name, one in asked.items():
        try:
            follow_up = _follow_up(one, described)
        except InputError as error:
            columns = ", ".join(f"'{column}'" for column in (one.entry, one.time, one.event) if column)
            raise InputError(f"survival.{name} (columns {columns}): {error}") from None
        label, clock = one.label or name, described.variable(one.time).label
        endpoint = Endpoint(
            name=name,
            label=f"{label} [{name}]" if labels[label] > 1 else label,
            event=one.event,
            clock=clock,
            unit=one.unit or _unit_in(f"{one.time} {clock}"),
            is_cause_specific=one.cause is not None,
            follow_up=follow_up,
        )
        endpoints.append(endpoint)
    return endpoints


def _follow_up(asked: SurvivalAsked, described: Described) -> FollowUp:
    for name in filter(None, (asked.time, asked.entry)):
        if described.variable(name).kind == "category":
            raise InputError(f"'{name}' holds categories, not times. Give a number, such as months of follow-up.")
    event = described.expanded([asked.event])[1][:, 0]
    if asked.cause:
        # Those who had no event have no cause, and an event of unknown cause is not known to be of this one.
        event = event * (described.expanded([asked.cause])[1][:, 0] == 1)
    follow_up = FollowUp(described[asked.time][1], event, described[asked.entry][1] if asked.entry else None)
    if not np.any(follow_up.duration[follow_up.observed] > 0):
        raise InputError("No row has both an event status and some time at risk. Check the columns.")
    return follow_up


def _unit_in(text: str) -> str | None:
    words = re.findall("[a-z]+", text.lower())
    found = [unit for unit in IN_A_YEAR if unit in words]
    return found[0] if len(found) == 1 else None
