"""Matching ids across files that saved them differently."""

import numpy as np
import pandas as pd

from epiclust.arrays import Ints
from epiclust.errors import InputError, listing

# The Census's 1400000US: a summary level, a variant that changes with the year, and then the GEOID.
_CENSUS_PREFIX = r"^(\d{3})(?:[0-9a-z]{2}){1,2}us(\w)"


def require_unique(ids: pd.Series, file: str) -> None:
    repeated = ids[ids.duplicated() & ids.notna()].unique()
    if len(repeated):
        raise InputError(
            f"File '{file}', column '{ids.name}': {listing(repeated)} stand in more than one row. "
            "An id must name one row: remove the repeats, or choose another `id`."
        )


def _loose(*sides: pd.Series) -> list[pd.Series]:
    lowered = [ids.str.lower() for ids in sides]
    prefixed = [ids.str.match(_CENSUS_PREFIX).any() for ids in lowered]
    if any(prefixed):
        # Where both sides state their level, a county must not match the ZIP code with its number.
        kept = r"\1us\2" if all(prefixed) else r"\2"
        lowered = [ids.str.replace(_CENSUS_PREFIX, kept, regex=True) for ids in lowered]
    return [ids.str.replace(r"^0*(\d+?)(?:\.0+)?$", r"\1", regex=True) for ids in lowered]


def match_ids(wanted: pd.Series, offered: pd.Series, file: str) -> Ints:
    """For each wanted id, its row among the offered ones, or −1.

    01001, 1001, 1001.0 and 0500000US01001 match, except where a side uses two such spellings for different rows.
    """
    offered = offered.reset_index(drop=True).dropna()
    loose_wanted, loose_offered = _loose(wanted, offered)
    distinct_wanted = loose_wanted[~wanted.duplicated()].dropna()
    clashes = pd.concat([distinct_wanted[distinct_wanted.duplicated()], loose_offered[loose_offered.duplicated()]])
    strict_wanted = loose_wanted.isin(clashes)
    strict_offered = loose_offered.isin(clashes)
    keys = pd.Index(loose_offered.mask(strict_offered, "=" + offered))
    found = keys.get_indexer(pd.Index(loose_wanted.mask(strict_wanted, "=" + wanted)))
    spare = loose_offered[strict_offered & ~offered.isin(wanted)]
    doubtful = wanted[strict_wanted & (found < 0) & loose_wanted.isin(spare)]
    if len(doubtful):
        raise InputError(
            f"File '{file}', column '{offered.name}': {listing(doubtful)} could match more than one spelling of an id. "
            "Save the ids the same way in both files."
        )
    if (found < 0).all():
        raise InputError(
            f"File '{file}', column '{offered.name}': no id matches. It has {listing(offered, 3)}, "
            f"and the rows have {listing(wanted.dropna(), 3)}. Check `id`."
        )
    return np.where(found < 0, -1, offered.index.to_numpy()[found])
