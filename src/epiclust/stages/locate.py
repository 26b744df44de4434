"""Rows and layers onto one plane."""

from epiclust.prepare.columns import Columns
from epiclust.prepare.coordinates import Placement
from epiclust.prepare.places import LayerChoice, locate_rows, place_layer
from epiclust.stages.stored_places import save_places
from epiclust.stages.stored_tables import load_joined, load_table
from epiclust.stages.task import Task


def run(task: Task) -> None:
    settings = task.settings
    placement = Placement(**settings["geometry"])
    shapes = load_table(task, "geometry") if "geometry" in task.inputs else None
    located = locate_rows(Columns(load_joined(task), settings["variables"]), placement, shapes)
    places, notes = located.geography, list(located.notes)
    for name, layer in settings["layers"].items():
        choice = LayerChoice(Placement(**layer["placement"]), layer["where"], layer["is_boundary"])
        table = load_table(task, f"layer_{name}")
        places.layers[name], layer_notes = place_layer(table, choice, places, placement.metres_per_unit)
        notes += layer_notes
    save_places(task, places, notes=notes, geometry=settings["geometry"])
    located.unmatched.to_parquet(task.path("unmatched.parquet"), index=False)
