"""The jobs that take a dataset from its files to evaluated clusters. Each is told only what it uses."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from epiclust.methods import METHODS
from epiclust.names import GAPS, find
from epiclust.plan.files import Finder
from epiclust.plan.jobs import Job
from epiclust.plan.places import locate_job
from epiclust.plan.tables import ingest_job, steps_of, table_jobs
from epiclust.settings.analyses import Analysis
from epiclust.settings.dataset import Dataset
from epiclust.settings.formulas import divisors_of, geography_behind, geography_in, names_in, reach
from epiclust.settings.variables import CLEANING_FIELDS, CODING_FIELDS, Filter


def filter_reason(rule: Filter, dataset: Dataset, variables: Mapping[str, Any]) -> str:
    if rule.reason:
        return rule.reason
    if is_identifying(rule.keep or rule.drop or "", dataset, variables):
        return "Excluded by id or location"
    return f"Not {rule.keep}" if rule.keep else f"Excluded where {rule.drop}"


def is_identifying(formula: str, dataset: Dataset, variables: Mapping[str, Any]) -> bool:
    """Whether a formula may spell out a person's id or location."""
    keys = [dataset.id, *(table.id for tables in dataset.table_lists for table in tables)]
    keys += dataset.geometry.coordinate_columns if dataset.geometry else []
    used = reach(names_in(formula), variables)
    located = geography_in([formula])[0] or geography_behind(used, variables)[0]
    return dataset.rows == "people" and (located or any(key and find(key, used) for key in keys))


class Fitting:
    def __init__(self, name: str, dataset: Dataset, seed: int, finder: Finder) -> None:
        self.name, self.dataset, self.seed, self.finder = name, dataset, seed, finder
        self.variables = {key: variable.only(*CLEANING_FIELDS) for key, variable in dataset.variables.items()}
        for key, variable in dataset.variables.items():
            # A code that has been given a name or called risky has been explained.
            named = [*variable.categories, *(variable.risk if isinstance(variable.risk, list) else ())]
            self.variables[key]["valid"] = sorted({*variable.valid, *filter(_is_sentinel_shaped, named)})
            self.variables[key] |= variable.only("unordered", "ordered")
        self.steps = [steps_of(table, dataset) for tables in dataset.table_lists for table in tables]
        for key, variable in dataset.variables.items():
            if variable.suppressed:
                self.variables[key]["denominators"] = sorted({*self._denominators(key), *self._summed_with(key)})
            if variable.categories and any(find(key, other.residual_on) for other in dataset.variables.values()):
                self.variables[key]["named"] = True
        lists = [
            self.features_of(analysis) for analysis in map(dataset.analyses.get, dataset.analysis_names) if analysis
        ]
        self.features = list(dict.fromkeys(feature for features in lists for feature in features))
        self.with_groups = not all(lists)
        expected = list(reach(self.features, self.variables))
        self.joining, self.tables = table_jobs(finder, name, dataset, expected, self.variables)

    def _denominators(self, count: str) -> list[str]:
        """What a rate or a formula divides this count by, unless that is computed from the count."""
        found = {rate.population for rate in self.dataset.rates.values() if find(rate.events, [count])}
        for variable in self.dataset.variables.values():
            found |= divisors_of(count, variable.formula) if variable.formula else set()
        return sorted(name for name in found if count not in reach([name], self.variables))

    def _summed_with(self, count: str) -> set[str]:
        """The columns of a long table whose sums are denominators of this one's sum."""
        found = set()
        for sums in (steps.plain_sums for steps in self.steps):
            totals = [name for name, column in sums.items() if find(column, [count])]
            found |= {sums[name] for total in totals for name in self._denominators(total) if name in sums}
        return found

    def _quantities(self) -> dict[str, list[str]]:
        """The transforms under which an extreme value of each feature would count; "" is for the food groups."""
        transforms: dict[str, set[str]] = {}
        for analysis in self.dataset.analyses.values():
            coding = analysis.coding or self.dataset.coding
            if coding.scale == "risk" or METHODS[analysis.method].needs == "categories":
                continue
            for name in self.features_of(analysis) or [""]:
                key = find(name, self.dataset.variables)
                transform = (key and self.dataset.variables[key].transform) or coding.transform
                if transform != "rank":
                    transforms.setdefault(name, set()).add(transform.removesuffix("_if_skewed"))
        return {name: sorted(found) for name, found in transforms.items()}

    def features_of(self, analysis: Analysis) -> list[str]:
        """Empty for the questionnaire's food groups, which only its table names."""
        return analysis.features or self.dataset.features

    def variables_behind(self, names: Iterable[str]) -> dict[str, Any]:
        reached = reach(names, self.variables)
        return {key: variable for key, variable in self.variables.items() if key in reached and any(variable.values())}

    def _locating(self, layers: Iterable[str]) -> Job | None:
        columns = self.dataset.geometry.coordinate_columns if self.dataset.geometry else []
        rows = {"joining": self.joining, "variables": self.variables_behind(columns)}
        return locate_job(self.finder, self.name, self.dataset, layers, rows, self.tables)

    @cached_property
    def locate(self) -> Job | None:
        return self._locating(self.dataset.layers)

    @cached_property
    def patterns(self) -> Job | None:
        return self.locate and Job(self.name, "patterns", "places", {}, {"clean": self.clean, "places": self.locate})

    @cached_property
    def clean(self) -> Job:
        dataset = self.dataset
        used = [*self.features, *(name for formula in dataset.filter_formulas for name in names_in(formula))]
        used += filter(None, dataset.survey.model_dump().values()) if dataset.survey else []
        # A saved model shapes new rows' long tables too.
        used += [name for steps in self.steps for name in steps.names]
        inputs = dict(self.tables)
        questionnaire = dataset.questionnaire and dataset.questionnaire.model_dump(mode="json", exclude={"items"})
        if dataset.questionnaire:
            inputs["items"] = ingest_job(self.finder, self.name, dataset.questionnaire.items, ["item"])
            # Any column could be among the items, which are not known until their table is read.
            used += [key for key, variable in self.variables.items() if not variable["formula"]]
        coordinates, layers = geography_behind(used, self.variables)
        in_filters = geography_in(dataset.filter_formulas)
        # Only the layers that features measure count here, so that adding one to the maps refits nothing.
        if (coordinates or layers or any(in_filters)) and (places := self._locating(layers | in_filters[1])):
            inputs["places"] = places
        declared = {name: dataset.variables[key] for name in self.features if (key := find(name, dataset.variables))}
        categorical = [name for name, entry in declared.items() if entry.unordered or isinstance(entry.risk, list)]
        settings = {
            "joining": self.joining,
            "variables": self.variables_behind(used),
            "filters": [
                rule.only("keep", "drop") | {"reason": filter_reason(rule, dataset, self.variables)}
                for rule in dataset.all_filters
            ],
            "population_filters": len(dataset.all_filters) - len(dataset.filters),
            "features": sorted(self.features),
            "with_groups": self.with_groups,
            "categorical": [] if dataset.missing_data.method == "complete_cases" else sorted(categorical),
            "quantities": self._quantities(),
            "questionnaire": questionnaire,
            **dataset.only("survey", "missing_data"),
        }
        return Job(self.name, "clean", "rows", settings, inputs)

    def transform(self, analysis: Analysis) -> Job:
        features = self.features_of(analysis)
        default = {
            "unordered": False,
            "ordered": False,
            "named": False,
            "transform": None,
            "risk": "high",
            "domain": None,
        }
        coding = analysis.coding or self.dataset.coding
        fields = [field for field in CODING_FIELDS if field != "domain" or coding.equal_domains]
        fields = [field for field in fields if field != "risk" or coding.scale == "risk"]
        own = {
            key: entry.only(*fields) | {"named": bool(entry.categories)}
            for key, entry in self.dataset.variables.items()
            if not features or find(key, features)
        }
        settings = coding.model_dump() | {
            "features": features,
            "needs": METHODS[analysis.method].needs,
            "variables": {
                key: entry for key, entry in own.items() if any(entry[field] != default[field] for field in entry)
            },
        }
        return Job(self.name, "transform", coding.scale, settings, {"clean": self.clean})

    def evaluate(self, name: str) -> Job:
        analysis = self.dataset.analyses[name]
        seed = self.seed if analysis.seed is None else analysis.seed
        som = (analysis.som or self.dataset.som).model_dump(mode="json") if analysis.via_som else None
        procedure = {
            "method": analysis.method,
            "ks": analysis.k,
            "options": analysis.options,
            "som": som,
            "seed": seed,
        }
        modules = (f"epiclust.cluster.{METHODS[analysis.method].module}",)
        inputs: dict[str, Any] = {"transform": self.transform(analysis)}
        if som:
            inputs["som"] = Job(self.name, "som", "map", {"som": som, "seed": seed}, dict(inputs))
        if analysis.contiguous:
            inputs |= {"clean": self.clean} | ({"places": places} if (places := self._locating([])) else {})
        settings = {
            "procedure": procedure,
            "contiguous": analysis.contiguous,
            "k_was_given": "k" in analysis.model_fields_set,
        }
        cluster = Job(self.name, "cluster", name, settings, inputs, modules=modules)
        evidence = analysis.evidence or self.dataset.evidence
        inputs = {"transform": inputs["transform"], "cluster": cluster}
        counts = evidence.only("bootstraps", "nulls", "shards")
        shards = {
            f"shard_{shard}": Job(self.name, "resample", name, counts | {"shard": shard}, dict(inputs), modules=modules)
            for shard in range(1, evidence.shards)
        }
        features = self.features_of(analysis)
        domains = {
            key: entry.domain
            for key, entry in self.dataset.variables.items()
            if entry.domain and (not features or find(key, features))
        }
        settings = {
            "resampling": counts,
            "sensitivity": evidence.sensitivity,
            "domains": domains,
            **analysis.only("choose_by", "fence"),
        }
        return Job(self.name, "evaluate", name, settings, inputs | shards | {"clean": self.clean}, modules=modules)


def _is_sentinel_shaped(code: str) -> bool:
    digits = set(code.removeprefix("-"))
    return (len(digits) == 1 and digits < set("789")) or code in GAPS
