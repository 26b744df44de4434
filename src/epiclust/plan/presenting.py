"""The jobs that turn a dataset's clusters into tables, figures, maps and its report."""

from typing import Any

from epiclust import __version__
from epiclust.plan.fitting import Fitting, is_identifying
from epiclust.plan.jobs import Job
from epiclust.settings.formulas import geography_behind

_WITHHELD = "(withheld: it may name a person or a home)"


def _describe(fitting: Fitting, look: dict[str, Any]) -> Job:
    dataset = fitting.dataset
    settings = dataset.only(
        *("describe", "cross_tables", "outcomes", "adjust_for", "rates", "case_control", "associations"),
        "correlation_threshold",
    )
    settings |= look | {
        "joining": fitting.joining,
        "variables": {
            key: entry.model_dump(mode="json") | fitting.variables[key] for key, entry in dataset.variables.items()
        },
        "features": fitting.features,
        "axes": sorted(dataset.geometry.coordinate_columns) if dataset.geometry else [],
    }
    places = {"places": fitting.locate} if fitting.locate else {}
    return Job(fitting.name, "describe", "variables", settings, {**fitting.tables, **places, "clean": fitting.clean})


def _nearness(fitting: Fitting, name: str, evaluate: Job) -> Job | None:
    dataset, analysis = fitting.dataset, fitting.dataset.analyses[name]
    features, draws = fitting.features_of(analysis), (analysis.evidence or dataset.evidence).spatial_nulls
    layers = sorted(set(dataset.layers) - geography_behind(features, fitting.variables)[1])
    if not (fitting.locate and layers and draws and dataset.rows == "places"):
        return None
    fixed = [feature for feature in features if any(geography_behind([feature], fitting.variables))]
    fixed += dataset.geometry.coordinate_columns if dataset.geometry else []
    settings = {"layers": layers, "draws": draws, "fixed": sorted(fixed), "fence": analysis.fence}
    inputs: dict[str, Any] = {role: evaluate.inputs[role] for role in ("clean", "transform", "cluster")}
    inputs |= {"evaluate": evaluate, "places": fitting.locate, "patterns": fitting.patterns}
    return Job(fitting.name, "nearness", name, settings, inputs, modules=evaluate.modules)


def _shareable_settings(fitting: Fitting) -> dict[str, Any]:
    def screened(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: screened(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [screened(inner) for inner in value]
        is_formula = isinstance(value, str) and key in ("keep", "drop", "when", "formula")
        spells_values = is_formula and any(character.isdigit() or character in "\"'" for character in value)
        if spells_values and is_identifying(value, fitting.dataset, fitting.variables):
            return _WITHHELD
        # An address can carry a password or a token.
        return value.partition("?")[0].rpartition("@")[2] if key in ("url", "path") and "://" in str(value) else value

    settings = fitting.dataset.model_dump(mode="json")
    for key, variable in settings["variables"].items():
        if is_identifying(f"`{key}`", fitting.dataset, {}):
            variable |= {"missing": [], "recode": {}, "categories": {}, "valid": []}
    return screened(settings) | {"seed": fitting.seed}


def report_job(fitting: Fitting) -> Job:
    dataset, key, places = fitting.dataset, fitting.name, fitting.locate
    look = dataset.only("rows", "synthetic")
    layers = {
        name: layer.only("kind", "near") | {"label": layer.label or name} for name, layer in dataset.layers.items()
    }
    describe = _describe(fitting, look)
    names = dataset.analysis_names
    evaluated = {name: fitting.evaluate(name) for name in names}
    shared: dict[str, Any] = {"clean": fitting.clean, "describe": describe}
    inputs = dict(shared)

    def naming(*analyses: str) -> dict[str, Any]:
        given = {name: dataset.analyses[name].only("names")["names"] for name in analyses}
        return look | {"names": given, "primary": names[0], "colours": dataset.colours}

    for name, evaluate in evaluated.items():
        sources = shared | {f"evaluate_{one}": evaluated[one] for one in (names[0], name)}
        settings = naming(names[0], name) | {"analysis": name}
        drawn = {role: evaluate.inputs[role] for role in ("transform", "cluster")}
        if som := evaluate.inputs["cluster"].inputs.get("som"):  # type: ignore[union-attr]
            drawn["som"] = som
        inputs[f"evaluate_{name}"] = evaluate
        inputs[f"draw_{name}"] = Job(
            key, "draw", name, settings | dataset.analyses[name].only("reference", "fence"), sources | drawn
        )
        if places:
            if nearness := _nearness(fitting, name, evaluate):
                inputs[f"nearness_{name}"] = nearness
            settings = settings | {"layers": layers, "buffer": dataset.buffer}
            inputs[f"map_{name}"] = Job(key, "map", name, settings, sources | {"places": places})
    if len(names) > 1:
        sources = shared | {f"evaluate_{name}": job for name, job in evaluated.items()}
        sources |= {f"cluster_{name}": job.inputs["cluster"] for name, job in evaluated.items()}
        inputs["compare"] = Job(key, "compare", "analyses", naming(*names), sources)
    if places:
        inputs["places"] = places
        if dataset.rows == "places":
            settings = look | {"layers": layers, "seed": fitting.seed}
            inputs["autocorrelation"] = Job(key, "autocorrelation", "moran", settings, shared | {"places": places})
    before = {output: job for source in inputs.values() for output, job in source.lineage.items()}
    inputs |= {
        f"file_{number}": before[output]
        for number, output in enumerate(sorted(output for output, job in before.items() if job.stage == "ingest"))
    }
    versions = {library: version for job in before.values() for library, version in job.code[1].items() if version}
    settings = {
        "dataset": _shareable_settings(fitting),
        "analyses": names,
        "layers": layers,
        "versions": versions | {"epiclust": __version__},
    }
    return Job(key, "report", "results", settings, inputs)
