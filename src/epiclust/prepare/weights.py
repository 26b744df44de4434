"""Recognising sampling weights, and the features that only a subsample's own weight stands for."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.names import find, fold
from epiclust.prepare.joins import Joined

_NAME = re.compile(
    r"wt(dr|mec|int)\w*|wts\w*[24]yr?|wts\w*prp|wts_\w+|wgt|_llcpwt|"
    r"(\w+[_ ])?(survey|(sub)?sampl(e|ing)|person|final|fasting|p)[_ ]?(weight|wt|wgt)s?"
)
_LABEL = re.compile(r"\b(survey|(sub)?sampl(e|ing))\b.*\bweights?\b")
_REPLICATE = re.compile(r"rep(?!r)|jack")
_SUBSAMPLE = re.compile(r"^wts|sub-?sampl|^fasting")
# A dietary recall that a few people missed is no subsample.
_LARGEST_SUBSAMPLE = 0.8
# Some of those who were measured have no weight, such as those who had not fasted.
_LEAST_COVERED = 0.85


def weight_columns(joined: Joined) -> list[str]:
    """The columns that a name or a label shows to be sampling weights, without replicate weights."""
    return [
        name
        for name in joined.frame.select_dtypes(np.float64)
        if (_NAME.fullmatch(fold(name)) or _LABEL.search(fold(label_of(joined, name))))
        and not _REPLICATE.search(fold(f"{name} {label_of(joined, name)}"))
        and (joined.frame[name] > 0).any()
    ]


def label_of(joined: Joined, name: str) -> str:
    entry = joined.codebook.get(name)
    return (entry and entry.label) or ""


def _names_a_subsample(joined: Joined, name: str) -> bool:
    return any(_SUBSAMPLE.search(fold(text)) for text in (name, label_of(joined, name)))


def refuse_full_sample_weight(joined: Joined, weights: Floats, behind: Collection[str], used: Iterable[str]) -> None:
    """`behind` are the names that `weights` are computed from, and `used` those that the features are."""
    columns = joined.frame.columns
    declared = [column for name in behind if (column := find(name, columns))]
    is_full_sample = not any(_names_a_subsample(joined, name) for name in declared)
    measured = sorted(column for name in used if (column := find(name, columns)) and column != joined.ids.name)
    for name in weight_columns(joined):
        own = joined.frame[name]
        is_narrower = (own > 0).sum() < _LARGEST_SUBSAMPLE * (weights > 0).sum()
        if name in declared or not (is_narrower or (is_full_sample and _names_a_subsample(joined, name))):
            continue
        inside = own.notna() if own.isna().any() else own > 0
        covered = [column for column in measured if inside[joined.frame[column].notna()].mean() >= _LEAST_COVERED]
        if covered:
            raise InputError(
                f"File '{joined.origin[covered[0]]}', column '{covered[0]}' was measured in a subsample, which has a "
                f"weight of its own, '{name}'. The weight of a larger sample gives wrong estimates. "
                f"Under `survey`, say `weight: {name}`."
            )
