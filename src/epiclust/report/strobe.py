"""Where a manuscript meets each item of the STROBE statement (von Elm et al. 2007), and what is left to its authors."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

_YOURS = "For the authors to write"


class _Item(NamedTuple):
    """`exhibits` are the last parts of their files' names, and `text` is where prose meets the item."""

    topic: str
    text: str = ""
    exhibits: tuple[str, ...] = ()


_ITEMS = [
    _Item("Title and abstract"),
    _Item("Background and rationale"),
    _Item("Objectives"),
    _Item("Study design"),
    _Item("Setting"),
    _Item("Participants: eligibility", "Methods (exclusions only; add how they were selected)"),
    _Item("Variables", exhibits=("variables", "coding")),
    _Item("Data sources and measurement"),
    _Item("Bias", exhibits=("before_and_after",)),
    _Item("Study size", "Methods"),
    _Item("Quantitative variables", "Methods", ("coding",)),
    _Item("Statistical methods", "Methods"),
    _Item("Participants: numbers at each stage", exhibits=("flow",)),
    _Item("Descriptive data", exhibits=("clusters", "profiles", "variables")),
    _Item("Outcome data", exhibits=("outcomes", "rates", "survival")),
    _Item("Main results", "Results", ("outcomes", "rates", "survival", "disease_clusters")),
    _Item("Other analyses", exhibits=("evidence", "sensitivity", "suppressed_bounds", "agreement")),
    _Item("Key results"),
    _Item("Limitations"),
    _Item("Interpretation"),
    _Item("Generalisability"),
    _Item("Funding"),
]


def checklist(labels: Mapping[str, str]) -> list[list[str]]:
    """`labels` has the number of each exhibit in the manuscript, such as "Table 2", by its file."""
    lines = []
    for number, item in enumerate(_ITEMS, 1):
        found = [label for file, label in labels.items() if PurePosixPath(file).stem.split(".")[-1] in item.exhibits]
        lines.append([f"{number}. {item.topic}", "; ".join(filter(None, [item.text, *found])) or _YOURS])
    return lines
