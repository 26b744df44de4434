"""Rows and layers onto one plane."""

from epiclust.prepare.columns import Columns
from epiclust.prepare.places import place_layer, place_rows
from epiclust.stages.stored_places import save_places
from epiclust.stages.stored_tables import load_joined, load_table
from epiclust.stages.task import Task


def run(task: Task) -> None:
    settings = task.settings
    columns = Columns(load_joined(task), settings["variables"])
    shapes = load_table(task, "geometry") if "geometry" in task.inputs else None
    places, notes = place_rows(columns, settings["geometry"], shapes)
    for name, layer in settings["layers"].items():
        table = load_table(task, f"layer_{name}")
        places.layers[name], repairs = place_layer(table, layer, places, settings["geometry"]["metres_per_unit"])
        notes += repairs
    save_places(task, places, notes=notes, geometry=settings["geometry"])
