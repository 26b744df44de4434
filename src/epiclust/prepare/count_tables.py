"""Long tables of events and of people, to arrays of places × years × strata."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError, listing
from epiclust.names import code_key, find, fold
from epiclust.parameters.disease import LongSource
from epiclust.prepare.columns import Bound
from epiclust.prepare.ids import match_ids
from epiclust.prepare.long_rows import LongRows
from epiclust.prepare.long_tables import picked_rows
from epiclust.table import Table

BOUNDS: tuple[Bound, ...] = ("middle", "low", "high")
_MOST_CELLS = 30_000_000


@dataclass(frozen=True, kw_only=True)
class Cells:
    """Each row's place (−1 if it is none of the dataset's), year (0 without years) and stratum."""

    places: Ints
    years: Floats
    strata: pd.DataFrame

    @property
    def is_whole(self) -> np.ndarray:
        return (self.places >= 0) & ~np.isnan(self.years) & self.strata.notna().all(axis=1).to_numpy()

    @property
    def stratum_keys(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.strata)

    def summed(self, values: Floats, places: int, years: Floats, strata: pd.MultiIndex) -> Floats:
        """A cell without rows is 0, and one with a gap among its rows is a gap."""
        shape = (places, len(years), len(strata))
        if np.prod(shape) > _MOST_CELLS:
            raise InputError(
                f"{places:,} places × {len(years):,} years × {len(strata):,} strata are over {_MOST_CELLS:,} cells. "
                "Use fewer `strata`, or wider groups."
            )
        positions = np.array(
            [self.places, pd.Index(years).get_indexer(self.years), strata.get_indexer(self.stratum_keys)]
        )
        kept = (positions >= 0).all(axis=0)
        cells = np.ravel_multi_index(tuple(positions[:, kept]), shape)
        return np.bincount(cells, values[kept], int(np.prod(shape))).astype(np.float64).reshape(shape)


class CountRows:
    """`ids` are those of all the dataset's rows."""

    def __init__(self, table: Table, source: LongSource, ids: pd.Series) -> None:
        if source.where:
            picked = picked_rows(table, source.where, source.variables, source.id)
            table = table.mapped(lambda frame: frame[picked])
        self.file = table.file
        self._rows = LongRows(table, source.variables)
        codes, distinct = pd.factorize(table.frame[find(source.id, table.frame.columns)])
        self.places = np.append(match_ids(pd.Series(distinct), ids, table.file), -1)[codes]
        self.strangers = list(distinct[np.unique(codes[(self.places < 0) & (codes >= 0)])])

    def has(self, name: str) -> bool:
        return self._rows.can_compute([name])

    def _numbers(self, name: str, bound: Bound) -> tuple[Floats, bool]:
        found = self._rows.evaluate(f"`{name}`", bound)
        try:
            self._rows.require_numbers(f"`{name}`", found.values)
        except InputError as error:
            raise InputError(f"{error}\nA rate's table has `variables` of its own, beside its `path`.") from None
        return found.for_each_row(found.values.to_numpy()), found.has_suppressed

    def counts(self, name: str) -> list[Floats]:
        """At each of BOUNDS."""
        middle, has_suppressed = self._numbers(name, "middle")
        if (middle < 0).any():
            raise InputError(f"File '{self.file}', column '{name}': a count is negative. Declare it as `missing`.")
        return [middle, *(self._numbers(name, bound)[0] if has_suppressed else middle for bound in BOUNDS[1:])]

    def cells(self, time: str | None, strata: Sequence[str]) -> Cells:
        years = self._numbers(time, "middle")[0] if time else np.zeros(len(self.places))
        if len(partial := years[years % 1 > 0]):
            raise InputError(f"File '{self.file}', column '{time}': {listing(partial[:3])} are not whole years.")
        groups = {name: self._groups(name) for name in strata} or {"": np.full(len(years), "")}
        cells = Cells(places=self.places, years=years, strata=pd.DataFrame(groups))
        if not cells.is_whole.any():
            raise InputError(f"File '{self.file}' has no row with a place, a year and a stratum. Check `where`.")
        return cells

    def _groups(self, name: str) -> np.ndarray:
        found = self._rows.evaluate(f"`{name}`")
        keys = found.values.map(lambda value: fold(code_key(value)), na_action="ignore")
        return found.for_each_row(keys.to_numpy(object))
