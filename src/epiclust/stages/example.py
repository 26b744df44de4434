"""The raw files of a synthetic example."""

from pathlib import Path

import numpy as np
import pandas as pd

from epiclust.errors import InputError, nearest
from epiclust.simulate.examples import EXAMPLES


def run(name: str, *, output: Path) -> None:
    if name not in EXAMPLES:
        raise InputError(f"There is no example '{name}'. {nearest(name, EXAMPLES)}")
    output.mkdir(parents=True, exist_ok=True)
    for file, frame in EXAMPLES[name](np.random.default_rng(2010)).items():
        _write(frame, output / file)


def _write(frame: pd.DataFrame, path: Path) -> None:
    """Formats that record when they were written are given one date, so that each run writes the same bytes."""
    if path.suffix == ".csv":
        frame.to_csv(path, index=False)
    elif path.suffix == ".parquet":
        frame.to_parquet(path)
    elif path.suffix == ".xpt":
        import re

        import pyreadstat

        pyreadstat.write_xport(frame, path, table_name=path.stem, file_label="SYNTHETIC", file_format_version=5)
        path.write_bytes(re.sub(rb"\d\d[A-Z]{3}\d\d:\d\d:\d\d:\d\d", b"01JAN00:00:00:00", path.read_bytes()))
    else:
        from epiclust.report.geopackage import write_shapes

        write_shapes(path, path.stem, frame.drop(columns="shape"), frame["shape"].to_numpy(), frame.attrs["crs"])
