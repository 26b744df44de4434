"""What a stranger's columns probably are."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from epiclust.prepare.sentinels import suspected_codes
from epiclust.table import SHAPES

MOST_FEATURES = 20
_PLACE = r"geo_?id|fips|tract|county|community|district|municip|postcode|zip|region|(?<![a-z])(area|ward|[lm]soa)"
_ID = rf"seqn|(?<![a-z])id|id$|code|number|{_PLACE}"
_ROLES = {
    "weight": r"wt(dr|mec|int|s_)\w*|(survey|sampl(e|ing)|person|final|p)[_ ]?(weight|wt|wgt)s?|wgt",
    "strata": r"sdmvstra|strat(a|um)",
    "units": r"sdmvpsu|psu",
    "longitude": r"lon|lng|long|longitude",
    "latitude": r"lat|latitude",
    "x": r"x|easting|x_?coord\w*",
    "y": r"y|northing|y_?coord\w*",
}
_BOOKKEEPING = (
    r"wt\w*\d\w*|sdd\w+|sdj\w+|ridstatr|ridexmon|shape_\w+|objectid|index|"
    r"unnamed.*|.*_(se|moe|id|code)|id|year|perimeter|_.*"
)
_LEAST_COMPLETE = 0.8
_SAME = 0.98


def possible_ids(frame: pd.DataFrame) -> list[str]:
    """Columns of text or whole numbers that are different in every row, the likeliest first."""
    unique = [
        name
        for name, column in frame.drop(columns=SHAPES, errors="ignore").items()
        if column.dropna().is_unique
        and column.notna().mean() > 0.95
        and (column.dtype != np.float64 or (column.dropna() % 1 == 0).all())
    ]

    def is_likely(name: str) -> bool:
        column = frame[name].dropna()
        return bool(re.search(_ID, name.lower())) or column.dtype != np.float64 or np.ptp(column) == len(column) - 1

    return sorted(
        filter(is_likely, unique), key=lambda name: (not re.search(_ID, name.lower()), "name" in name.lower())
    )


def names_places(key: str | None) -> bool:
    return bool(key and re.search(_PLACE, key.lower()))


def special_columns(frame: pd.DataFrame) -> dict[str, str]:
    """The survey design and the coordinates, by role. Of several weights, the narrowest subsample's."""
    found = {}
    for role, pattern in _ROLES.items():
        matches = [
            name
            for name in frame.select_dtypes(np.float64)
            if re.fullmatch(pattern, name.lower()) and not re.search(r"4yr|rep", name.lower())
        ]
        if matches:
            found[role] = min(matches, key=lambda name: (frame[name].fillna(0) != 0).sum())
    return found


def likely_features(frame: pd.DataFrame, taken: Sequence[str]) -> tuple[list[str], dict[str, list[float]]]:
    """Numeric columns that vary and together leave most rows complete, and the suspected missing codes in them."""
    numbers = frame.select_dtypes(np.float64).drop(columns=list(taken), errors="ignore")
    numbers = numbers[[name for name in numbers if not re.fullmatch(_BOOKKEEPING, name.lower())]]
    codes = {
        name: suspected_codes(column.to_numpy()) + column[np.isinf(column)].unique().tolist()
        for name, column in numbers.items()
    }
    numbers = numbers.apply(lambda column: column.mask(column.isin(codes[column.name]))).iloc[
        :: len(frame) // 20_000 + 1
    ]
    chosen: list[str] = []
    complete = pd.Series(True, index=numbers.index)
    most = numbers.notna().sum().max() if len(numbers.columns) else 0
    # Measurements come before columns of a few codes, which are as often about the interview as the person,
    # and fuller columns before those that would exclude rows.
    for name in sorted(numbers, key=lambda name: (numbers[name].nunique() <= 10, numbers[name].count() < 0.95 * most)):
        kept = complete & numbers[name].notna()
        if (
            len(chosen) == MOST_FEATURES
            or kept.sum() < _LEAST_COMPLETE * most
            or any(numbers.loc[kept, one].nunique() < 2 for one in (*chosen, name))
        ):
            continue
        if not any(abs(numbers.loc[kept, name].corr(numbers.loc[kept, other])) > _SAME for other in chosen):
            chosen, complete = [*chosen, name], kept
    return chosen, {name: codes[name] for name in chosen if codes[name]}
