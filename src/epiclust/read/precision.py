"""Numbers that were stored in single precision."""

import numpy as np
import pandas as pd
import pyarrow as pa


def widened(column: pd.Series) -> pd.Series:
    """As the shortest decimals that give these singles: 99.9, where a plain cast gives 99.90000152587891."""
    singles = pa.array(column.to_numpy(np.float32, na_value=np.nan))
    return pd.Series(singles.cast(pa.string()).cast(pa.float64()).to_numpy(), column.index, name=column.name)
