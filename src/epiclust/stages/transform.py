"""Features to the matrix that a method clusters."""

from epiclust.prepare.coding import apply_coding, fit_coding
from epiclust.stages.task import Task


def run(task: Task) -> None:
    about, stored = task.read("clean", "clean"), task.load("clean", "features")
    names = task.settings["features"] or about["group_features"]
    positions = [about["names"].index(name) for name in names]
    values, weights = stored["values"][:, positions], stored["weights"]
    levels = {name: about["levels"][name] for name in names}
    codes = fit_coding(values, weights, levels, task.settings)
    x, blocks = apply_coding(values, codes)
    design = {
        part: stored[f"design_{part}"][stored["rows"]] for part in ("strata", "units") if f"design_{part}" in stored
    }
    task.save("matrix", x=x, weights=weights, blocks=blocks, **design)
    task.write("coding", {"settings": task.settings, "positions": positions, "levels": levels, "codes": codes})
