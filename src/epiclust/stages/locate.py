"""Rows and layers onto one plane."""

from collections.abc import Mapping

from epiclust.artifacts.located import Located
from epiclust.parameters.preparing import LocateParameters
from epiclust.prepare.columns import Columns
from epiclust.prepare.joining import join_tables
from epiclust.prepare.places import locate_rows, place_layer
from epiclust.table import Table


def run(
    parameters: LocateParameters,
    *,
    tables: Mapping[str, Table],
    shapes: Table | None = None,
    layers: Mapping[str, Table] | None = None,
) -> Located:
    columns, placement = Columns(join_tables(parameters.joining, tables), parameters.variables), parameters.placement
    rows = locate_rows(columns, placement, shapes)
    places, notes = rows.geography, list(rows.notes)
    for name, table in (layers or {}).items():
        places.layers[name], said = place_layer(table, parameters.layers[name], places, placement.metres_per_unit)
        notes += [f"{table.file}: {note}" for note in table.notes] + said
    return Located(places=places, placement=placement, notes=notes, unmatched=rows.unmatched)
