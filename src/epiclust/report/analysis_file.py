"""analysis.csv: all that another program needs to go on from the clusters."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from epiclust.artifacts.cleaned import Cleaned
from epiclust.artifacts.estimated import Description
from epiclust.artifacts.fitted import Partition
from epiclust.names import find
from epiclust.report.csv_files import write_csv


def write_analysis(path: Path, cleaned: Cleaned, description: Description, partitions: Mapping[str, Partition]) -> None:
    """The analysed rows, in the input's order. A variable with the name of an analysis gets `.variable` after it."""
    ids = pd.DataFrame({cleaned.id_name: cleaned.ledger["id"].to_numpy()[description.rows]})
    variables = description.table.drop(columns=find(cleaned.id_name, description.table.columns) or [])
    variables = variables.rename(columns={name: f"{name}.variable" for name in partitions})
    clusters = pd.DataFrame({name: partition.numbers for name, partition in partitions.items()})
    write_csv(pd.concat([ids, variables, clusters], axis=1).set_axis(description.rows).sort_index(), path)
