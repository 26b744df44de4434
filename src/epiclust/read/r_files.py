"""R's data frames, from `.rds`, `.rda` and `.RData` files. Nothing in them is run."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
from rdata.conversion import SimpleConverter
from rdata.parser import RObject, RObjectType, parse_file

from epiclust.errors import InputError, listing
from epiclust.names import code_key, find
from epiclust.read.sheets import check_shape
from epiclust.table import Table

ROW_NAMES = "row.names"
_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
_NO_VECTOR = "It is a list or a matrix in R. Make plain columns of it there, and save the file again."


def read_r(path: Path, name: str | None, encoding: str | None) -> Table:
    """`name` chooses among the data frames of a workspace."""
    with warnings.catch_warnings():
        # rdata warns of each class that it leaves as a plain vector, which is what is asked of it here.
        warnings.simplefilter("ignore", UserWarning)
        try:
            parsed = parse_file(path)
        except (NotImplementedError, AssertionError, IndexError, RecursionError, ValueError):
            raise InputError("It is not a readable R file. Save the data frame alone, with saveRDS().") from None
        converter = SimpleConverter({}, default_encoding=encoding or parsed.extra.encoding or "utf-8")
        return _table(_chosen(_Object(parsed.object, converter), name))


@dataclass(frozen=True)
class _Object:
    """An R object that is converted only as far as it is asked for, as its attributes would be lost."""

    parsed: RObject
    converter: SimpleConverter

    def entries(self) -> Iterator[tuple[str, "_Object"]]:
        """Of a pair list: a workspace, or attributes."""
        pair = self.parsed
        while pair.info.type == RObjectType.LIST and pair.tag is not None:
            yield str(self.converter.convert(pair.tag)), _Object(pair.value[0], self.converter)
            pair = pair.value[1]

    def attribute(self, name: str) -> "_Object | None":
        attributes = self.parsed.attributes
        return dict(_Object(attributes, self.converter).entries()).get(name) if attributes else None

    def values(self) -> pd.Series:
        if self.parsed.info.type == RObjectType.STR:
            return pd.Series([self.converter.convert(text) for text in self.parsed.value], dtype="str")
        return pd.Series(np.ma.filled(np.ma.asarray(self.parsed.value).astype(np.float64), np.nan))

    def words(self, attribute: str) -> list[str]:
        found = self.attribute(attribute)
        return found.values().tolist() if found and found.parsed.info.type == RObjectType.STR else []


def _chosen(content: _Object, name: str | None) -> _Object:
    objects = dict(content.entries()) or {"": content}
    frames = {key: found for key, found in objects.items() if "data.frame" in found.words("class")}
    if not frames:
        raise InputError("It holds no data frame. Make one in R with as.data.frame(), and save it with saveRDS().")
    chosen = find(name, frames) if name and "" not in frames else next(iter(frames)) if len(frames) == 1 else None
    if chosen is None:
        raise InputError(f"Its data frames are: {listing(frames)}. Name one with `sheet`.")
    return frames[chosen]


def _table(frame: _Object) -> Table:
    table = Table(pd.DataFrame())
    row_names = frame.words(ROW_NAMES)
    columns = [pd.Series(row_names, dtype="str", name=ROW_NAMES)] if row_names else []
    for name, parsed in zip(frame.words("names"), frame.parsed.value, strict=True):
        column = _Object(parsed, frame.converter)
        if parsed.info.type not in _VECTORS or _is_wide(column):
            table.problems[name] = _NO_VECTOR
            columns.append(pd.Series(name=name, dtype=np.float64))
            continue
        check_shape(len(parsed.value), len(frame.parsed.value))
        columns.append(_cells(column).rename(name))
        if label := column.words("label"):
            table.labels[name] = label[0]
        if codes := column.attribute("labels"):
            table.value_labels[name] = dict(zip(map(code_key, codes.values()), codes.words("names"), strict=False))
        if column.words("class") == ["factor"]:
            table.nominal.append(name)
    if columns:
        table.frame = pd.concat(columns, axis=1)
    return table


def _is_wide(column: _Object) -> bool:
    """scale() leaves a matrix of one column, which is a column like any other."""
    shape = column.attribute("dim")
    return shape is not None and shape.values()[0] != len(column.parsed.value)


def _cells(column: _Object) -> pd.Series:
    values, classes = column.values(), column.words("class")
    if "factor" in classes:
        return values.map(dict(enumerate(column.words("levels"), start=1))).astype("str")
    if "integer64" in classes:
        whole = values.to_numpy().view(np.int64)
        return pd.Series(whole, dtype="Int64").mask(whole == np.iinfo(np.int64).min).astype("str")
    if "Date" in classes:
        return pd.to_datetime(values, unit="D", errors="coerce")
    if "POSIXct" in classes:
        zone = next((zone for zone in column.words("tzone")[:1] if zone in available_timezones()), "UTC")
        return pd.to_datetime(values, unit="s", errors="coerce", utc=True).dt.tz_convert(zone).dt.tz_localize(None)
    # haven keeps SPSS's user-missing values in the data.
    if missing := column.attribute("na_values"):
        values = values.mask(values.isin(missing.values()))
    if missing := column.attribute("na_range"):
        values = values.mask(values.between(*missing.values()))
    return values
