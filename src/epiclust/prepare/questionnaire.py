"""Food-frequency answers to food groups."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.errors import InputError, listing, nearest
from epiclust.formulas import names_in
from epiclust.names import code_key, find, fold
from epiclust.parameters.variables import Item, Questions
from epiclust.prepare.columns import Columns
from epiclust.prepare.formulas import code_keys, holds
from epiclust.prepare.imputation import Imputer, fit_imputer, impute
from epiclust.prepare.ledger import Ledger
from epiclust.table import Table

_NEEDED = ("item", "group", "scale")
_OPTIONAL = ("factor", "none_if", "follow_up", "follow_up_scale", "follow_up_group")
_DAYS = {"week": 1, "day": 7}


def read_items(table: Table, scales: Collection[str]) -> list[Item]:
    frame = table.frame.rename(columns=fold)
    for name in _NEEDED:
        if name not in frame:
            raise InputError(f"File '{table.file}' has no column '{name}'. It needs {listing(_NEEDED)}.")
    frame = frame.reindex(columns=[*_NEEDED, *_OPTIONAL]).dropna(subset="item")
    if frame["factor"].dtype != np.float64:
        raise InputError(f"File '{table.file}', column 'factor' holds text. Give numbers, such as 0.25.")
    if repeated := frame["item"][frame["item"].duplicated()].tolist():
        raise InputError(f"File '{table.file}', column 'item': '{repeated[0]}' is listed twice. Keep one row.")
    items = frame.fillna({"factor": 1.0}).astype(object).where(lambda cells: cells.notna(), None).to_dict("records")
    groups: dict[str, str] = {}
    for item in items:
        if item["follow_up"] and not item["follow_up_group"]:
            raise InputError(f"File '{table.file}': item '{item['item']}' has a follow-up. Give its follow_up_group.")
        for key in ("scale", "follow_up_scale") if item["follow_up"] else ("scale",):
            named = code_key(item[key])
            item[key] = find(named, scales)
            if item[key] is None:
                raise InputError(
                    f"File '{table.file}', column '{key}': '{named}' is not under `scales`. {nearest(named, scales)}"
                )
        for key in ("group", "follow_up_group"):
            item[key] = item[key] and groups.setdefault(fold(item[key]), str(item[key]))
    return items


def group_names(items: list[Item]) -> list[str]:
    return sorted({group for item in items for group in (item["group"], item["follow_up_group"]) if group}, key=fold)


def _scored(columns: Columns, name: str, scale: str, settings: Questions) -> Floats:
    columns.exempt([name])
    answers, scores = code_keys(columns.values(name)), settings["scales"][scale]
    unknown = answers[~answers.isin([*scores, *settings["missing"]])].dropna().unique()
    if len(unknown):
        raise InputError(
            f"{columns.where(name)}: the answer {listing(unknown)} is not on the scale '{scale}'. "
            "Add it to that scale, or to the questionnaire's `missing`."
        )
    return answers.map(scores).to_numpy(np.float64)


def weekly_frequencies(columns: Columns, items: list[Item], settings: Questions) -> Floats:
    """Rows × items. A blank after a lead-in question that was answered "no" is zero, not a gap."""
    frequencies = []
    for item in items:
        scores = _scored(columns, item["item"], item["scale"], settings) * _DAYS[settings["per"]]
        if item["none_if"]:
            columns.exempt(names_in(item["none_if"]))
            scores = np.where(np.isnan(scores) & (holds(item["none_if"], columns) == 1), 0.0, scores)
        frequencies.append(scores)
    return np.column_stack(frequencies)


def food_groups(
    columns: Columns, items: list[Item], settings: Questions, ledger: Ledger, imputer: Imputer | None
) -> tuple[pd.DataFrame, Imputer, int]:
    """Each group for every row (missing if excluded), the fitted imputer, and how many answers were filled in."""
    frequencies = weekly_frequencies(columns, items, settings)
    most = settings["max_missing"]
    ledger.exclude(
        f"More than {most} questionnaire items missing",
        np.isnan(frequencies).sum(axis=1) > most,
        always_listed=True,
    )
    kept = ledger.kept.copy()
    frequencies = frequencies[kept]
    shares = np.zeros_like(frequencies)
    for position, item in enumerate(items):
        if item["follow_up"]:
            shares[:, position] = _scored(columns, item["follow_up"], item["follow_up_scale"], settings)[kept]
    if imputer is None:
        if empty := np.flatnonzero(np.isnan(frequencies).all(axis=0) | np.isnan(shares).all(axis=0)).tolist():
            raise InputError(
                f"{columns.where(items[empty[0]]['item'])} or its follow-up has no answers. Remove it from the items."
            )
        imputer = fit_imputer(frequencies, np.zeros(len(items), dtype=bool), settings["impute"], standardise=False)
        imputer |= {
            "by_mode": np.zeros(len(items), dtype=bool),
            "shares": np.nanmean(np.sort(shares, axis=0), axis=0),
        }
    filled = impute(frequencies, imputer, settings["neighbours"])
    shares = np.where(np.isnan(shares), imputer["shares"], shares)
    sums = {name: np.zeros(len(filled)) for name in group_names(items)}
    for item, frequency, share in zip(items, filled.T, shares.T, strict=True):
        for group, part in ((item["group"], 1 - share), (item["follow_up_group"], share)):
            if group:
                sums[group] += frequency * part * item["factor"]
    groups = pd.DataFrame(sums, index=np.flatnonzero(kept)).reindex(range(columns.size))
    total = groups.sum(axis=1)
    ledger.exclude("No food reported", (total == 0).to_numpy())
    if settings["relative"]:
        groups = 100 * groups.div(total, axis=0)
    return groups, imputer, int(np.isnan(frequencies[ledger.kept[kept]]).sum())
