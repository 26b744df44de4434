"""Everything that results/<dataset> holds."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from epiclust.artifacts.cleaned import Cleaned
from epiclust.artifacts.disease import Alarm, Scans, Tallies
from epiclust.artifacts.estimated import Compared, Description, Estimates
from epiclust.artifacts.exhibits import Exhibits
from epiclust.artifacts.fitted import Partition
from epiclust.artifacts.presented import Presented, presented
from epiclust.artifacts.released import Release
from epiclust.artifacts.saved_model import write_model
from epiclust.parameters.presenting import Audience, Look, ReportParameters
from epiclust.report.analysis_file import write_analysis
from epiclust.report.assembly import Report
from epiclust.report.csv_files import write_csv, write_flow
from epiclust.report.row_files import RowFiles
from epiclust.report.sections.nearness import add as add_nearness
from epiclust.report.sheet import Sheet
from epiclust.spatial.layer_test import Nearness
from epiclust.table import Table

if TYPE_CHECKING:
    from epiclust.artifacts.located import Located
    from epiclust.report.interactive_map import Atlas


def run(
    parameters: ReportParameters,
    *,
    output: Path,
    tables: Mapping[str, Table],
    cleaned: Cleaned,
    description: Description,
    exhibits: Mapping[str, Exhibits],
    partitions: Mapping[str, Partition] | None = None,
    estimates: Mapping[str, Estimates] | None = None,
    scans: Scans | None = None,
    named: Tallies | None = None,
    release: Release | None = None,
    compared: Compared | None = None,
    located: "Located | None" = None,
    nearness: Mapping[str, Nearness] | None = None,
) -> None:
    """`exhibits` are by `<audience>/<stage>/<label>`."""
    names = parameters.analyses
    partitions = partitions or {}
    estimates = estimates or {}
    files = RowFiles(output, cleaned, {name: partitions[name] for name in names})
    files.write_clusters(compared)
    write_analysis(output / "analysis.csv", cleaned, description, files.partitions)
    outliers = files.write_outliers({name: estimates[name].rows.reasons for name in names})
    if len(unmatched := pd.concat([cleaned.unmatched, located.unmatched]) if located else cleaned.unmatched):
        write_csv(unmatched, output / "unmatched.csv")
    for name in names:
        write_model(output / "models" / f"{name}.npz", partitions[name].model)

    def report(audience: Audience, numbers: Presented, alarms: list[Alarm], atlas: "Atlas | None") -> Report:
        def made(*keys: str) -> list[Exhibits]:
            return [exhibits[f"{audience}/{key}"] for key in keys if f"{audience}/{key}" in exhibits]

        return Report(
            parameters=parameters,
            audience=audience,
            numbers=numbers,
            alarms=alarms,
            of_analyses={name: made(f"draw/{name}", f"map/{name}") for name in names},
            of_dataset=made("draw_disease/rates", "draw_data/data", "draw_comparison/analyses"),
            atlas=atlas,
            id_name=cleaned.id_name,
            checksums=_checksums(tables.values()),
        )

    rows = squares = None
    if located and names:
        from epiclust.report.interactive_map import atlas_of_rows, atlas_of_squares

        files.write_shapes(located.places)
        captions = f"{cleaned.id_name} " + files.ids
        if named:
            place_names = pd.Series(named.names, named.rows).reindex(captions.index)
            captions = (place_names + " (" + captions + ")").fillna(captions)
            if "name" not in outliers.columns.str.casefold():
                outliers = outliers.assign(name=place_names.to_numpy()[outliers.index.to_numpy(int)])
        if parameters.rows == "places":
            files.write_visits(located.places, outliers)
        titles = captions.to_numpy()[cleaned.rows]
        behind = {name: estimates[name].rows for name in names}
        rows = atlas_of_rows(located.places.take(cleaned.rows), titles, behind, description)
        squares = atlas_of_squares(release.grid) if release and release.grid else None
    numbers = presented(None, description, estimates, compared)
    exact = report("confidential" if release else "all", numbers, scans.alarms if scans else [], rows)
    for name, tested in (nearness or {}).items():
        # Tabulated here, so that the maps need not wait for the test.
        sheet = Sheet(output, Look(audience=exact.audience, synthetic=parameters.synthetic), name)
        add_nearness(sheet, tested, parameters.layers)
        exact.of_analyses[name].append(sheet.exhibits)
    exact.write(output)
    if release:
        report("shared", presented(release, None), release.alarms, squares).write(output)
    write_flow((release or description).overview.flow, output / "flow.csv")


def _checksums(tables: Iterable[Table]) -> dict[str, str]:
    """By file name. Different files of one name, from different folders, are numbered."""
    listed = {}
    for name, same in groupby(sorted({pair for table in tables for pair in table.sha256.items()}), itemgetter(0)):
        for number, (_, checksum) in enumerate(same, 1):
            listed[name if number == 1 else f"{name} ({number})"] = checksum
    return listed
