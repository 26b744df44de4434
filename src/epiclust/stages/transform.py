"""Features to the matrix that a method clusters."""

from typing import Any

from epiclust.names import find
from epiclust.prepare.coding import apply_coding, fit_coding
from epiclust.stages.task import Task


def coding_settings(task: Task) -> dict[str, Any]:
    """The config's settings, with what the files say of each feature where the config is silent."""
    about, variables = task.read("clean", "clean"), dict(task.settings["variables"])
    for name in (*about["named"], *about["nominal"]):
        key = find(name, variables) or name
        variable = variables.get(key, {})
        is_unordered = variable.get("unordered") or (name in about["nominal"] and not variable.get("ordered"))
        variables[key] = variable | {"named": True, "unordered": is_unordered}
    return task.settings | {"variables": variables}


def run(task: Task) -> None:
    about, stored = task.read("clean", "clean"), task.load("clean", "features")
    names = task.settings["features"] or about["group_features"]
    positions = [about["names"].index(name) for name in names]
    values, weights = stored["values"][:, positions], stored["weights"]
    levels = {name: about["levels"][name] for name in names}
    settings = coding_settings(task)
    codes = fit_coding(values, weights, levels, settings)
    x, blocks = apply_coding(values, codes)
    design = {
        part: stored[f"design_{part}"][stored["rows"]] for part in ("strata", "units") if f"design_{part}" in stored
    }
    task.save("matrix", x=x, weights=weights, blocks=blocks, **design)
    task.write("coding", {"settings": settings, "positions": positions, "levels": levels, "codes": codes})
