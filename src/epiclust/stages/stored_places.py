"""Geography between jobs."""

from epiclust.spatial.geography import Geography, pack_shapes, unpack_shapes
from epiclust.stages.task import Task


def save_places(task: Task, places: Geography, **about: object) -> None:
    shapes = {"rows": places.shapes, "backdrop": places.backdrop} | {
        f"layer_{name}": layer for name, layer in places.layers.items()
    }
    task.save(
        "places",
        xy=places.xy,
        **{name: pack_shapes(array) for name, array in shapes.items() if array is not None},
    )
    task.write("places", {"crs": places.crs, "layers": list(places.layers), **about})


def load_places(task: Task) -> Geography:
    about, stored = task.read("places", "places"), task.load("places", "places")
    layers = {name: unpack_shapes(stored[f"layer_{name}"]) for name in about["layers"]}
    shapes = unpack_shapes(stored["rows"]) if "rows" in stored else None
    return Geography(stored["xy"], shapes, about["crs"], layers, unpack_shapes(stored["backdrop"]))


def load_analysed_places(task: Task) -> Geography:
    return load_places(task).take(task.load("clean", "features")["rows"])
