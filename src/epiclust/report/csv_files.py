"""CSV files that a spreadsheet opens without running anything."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from epiclust.prepare.ledger import Step

_LOOKS_LIKE_FORMULA = r"\s*[=+@-].*|[\t\r].*"
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def _as_text(values: pd.Series) -> pd.Series:
    """An apostrophe in front makes a spreadsheet show the cell as it is."""
    text = values.astype("str")
    return text.mask(text.str.match(_LOOKS_LIKE_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        write_csv_to(frame, file)


def write_csv_to(frame: pd.DataFrame, file: BinaryIO) -> None:
    safe = (
        frame.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else _as_text(column))
        if len(frame)
        else frame
    )
    safe.to_csv(
        file,
        index=False,
        header=list(_as_text(pd.Series(frame.columns))),
        float_format="%.10g",
        lineterminator="\n",
    )


def write_exclusions(ids: pd.Series, reasons: pd.Series, path: Path) -> None:
    named = ids.mask(ids.isna(), "row " + pd.Series(range(1, len(ids) + 1)).astype("str"))
    write_csv(pd.concat([named, reasons.rename("reason")], axis=1)[reasons.notna()], path)


def write_flow(flow: Sequence[Step], path: Path) -> None:
    write_csv(pd.DataFrame(flow)[["step", "removed", "remaining"]], path)
