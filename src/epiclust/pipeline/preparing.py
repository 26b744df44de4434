"""The jobs that take a dataset from its files to the matrices that are clustered. Each is told only what it uses."""

from collections.abc import Iterable
from functools import cached_property
from typing import cast

from epiclust.formulas import divisors_of, geography_behind, geography_in, names_in, reach
from epiclust.methods import METHODS
from epiclust.names import GAPS, find
from epiclust.parameters.preparing import CleanParameters, Coding, FeatureCoding, LocateParameters, TransformParameters
from epiclust.parameters.variables import FilterRule, Imputing, Questions, Recipe, SurveyColumns, VariableRules
from epiclust.pipeline.files import Finder
from epiclust.pipeline.jobs import Job, several
from epiclust.pipeline.places import layer_choice, placing
from epiclust.pipeline.tables import ingest_job, steps_of, table_jobs
from epiclust.settings.analyses import Analysis
from epiclust.settings.dataset import Association, Dataset
from epiclust.settings.variables import Filter


class Preparing:
    def __init__(self, name: str, dataset: Dataset, seed: int, finder: Finder) -> None:
        self.name, self.dataset, self.seed, self.finder = name, dataset, seed, finder
        self.steps = [steps_of(table, dataset) for tables in dataset.table_lists for table in tables]
        self.variables = {key: variable.rules for key, variable in dataset.variables.items()}
        for key, variable in dataset.variables.items():
            # A code that has been given a name or called risky has been explained.
            named = [*variable.categories, *(variable.risk if isinstance(variable.risk, list) else ())]
            self.variables[key]["valid"] = sorted({*variable.valid, *filter(_is_sentinel_shaped, named)})
            if variable.suppressed:
                self.variables[key]["denominators"] = sorted({*self._denominators(key), *self._summed_with(key)})
            if variable.categories and any(find(key, other.residual_on) for other in dataset.variables.values()):
                self.variables[key]["named"] = True
        lists = [self.features_of(dataset.analyses[analysis]) for analysis in dataset.analysis_names]
        self.features = list(dict.fromkeys(feature for features in lists for feature in features))
        self.with_groups = not all(lists)
        self.axes = sorted(dataset.geometry.coordinate_columns) if dataset.geometry else []
        self.joining, self.table_jobs = table_jobs(
            finder, name, dataset, list(reach(self.features, self.variables)), self.variables
        )
        self.tables = several("tables", self.table_jobs)
        self.associations = self._associations(of_rates=False)
        self.regressions = self._associations(of_rates=True)

    def _associations(self, of_rates: bool) -> list[Association]:
        """An outcome is a rate if it names one, and is not also a declared variable or a feature."""
        dataset = self.dataset
        rates = [
            name for name, rate in dataset.rates.items() if not find(name, [*dataset.variables, *dataset.features])
        ]
        found = []
        for asked in dataset.associations:
            if outcomes := [name for name in asked.outcomes if (name in rates) == of_rates]:
                found.append(asked.model_copy(update={"outcomes": outcomes}))
        return found

    def _denominators(self, count: str) -> list[str]:
        """What a rate or a formula divides this count by, unless that is computed from the count."""
        found = {rate.population for rate in self.dataset.plain_rates.values() if find(rate.events, [count])}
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
            if coding.scale == "risk" or METHODS[analysis.first_method].needs == "categories":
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

    def variables_behind(self, names: Iterable[str]) -> dict[str, VariableRules]:
        reached = reach(names, self.variables)
        return {key: rules for key, rules in self.variables.items() if key in reached and any(rules.values())}

    def is_identifying(self, formula: str) -> bool:
        """Whether a formula may spell out a person's id or location."""
        keys = [self.dataset.id, *(steps.id for steps in self.steps), *self.axes]
        used = reach(names_in(formula), self.variables)
        is_located = geography_in([formula])[0] or geography_behind(used, self.variables)[0]
        return self.dataset.rows == "people" and (is_located or any(key and find(key, used) for key in keys))

    def locating(self, layers: Iterable[str]) -> Job | None:
        placement, shapes = placing(self.name, self.dataset, self.finder)
        if placement is None:
            return None
        chosen = {key: self.dataset.layers[key] for key in sorted(layers)}
        parameters = LocateParameters(
            joining=self.joining,
            variables=self.variables_behind(self.axes),
            placement=placement,
            layers={key: layer_choice(layer) for key, layer in chosen.items()},
        )
        files = {
            key: ingest_job(self.name, self.finder.source(self.name, layer, [], layer.coordinate_columns))
            for key, layer in chosen.items()
        }
        return Job(
            self.name, "locate", "places", parameters, {**self.tables, "shapes": shapes, **several("layers", files)}
        )

    @cached_property
    def locate(self) -> Job | None:
        return self.locating(self.dataset.layers)

    @cached_property
    def recipe(self) -> Recipe:
        dataset, form = self.dataset, self.dataset.questionnaire
        declared = {name: dataset.variables[key] for name in self.features if (key := find(name, dataset.variables))}
        categorical = [name for name, entry in declared.items() if entry.unordered or isinstance(entry.risk, list)]
        return Recipe(
            variables=self.variables_behind(self._cleaned_from()),
            filters=[
                FilterRule(keep=rule.keep, drop=rule.drop, reason=self._reason(rule)) for rule in dataset.all_filters
            ],
            population_filters=len(dataset.all_filters) - len(dataset.filters),
            features=sorted(self.features),
            with_groups=self.with_groups,
            categorical=[] if dataset.missing_data.method == "complete_cases" else sorted(categorical),
            quantities=self._quantities(),
            questionnaire=cast(Questions, form.only(*Questions.__annotations__)) if form else None,
            survey=cast(SurveyColumns, dataset.survey.model_dump()) if dataset.survey else None,
            missing_data=cast(Imputing, dataset.missing_data.model_dump()),
        )

    def _cleaned_from(self) -> list[str]:
        dataset = self.dataset
        used = [*self.features, *(name for formula in dataset.filter_formulas for name in names_in(formula))]
        used += filter(None, dataset.survey.model_dump().values()) if dataset.survey else []
        # A saved model shapes new rows' long tables too.
        used += [name for steps in self.steps for name in steps.names]
        if dataset.questionnaire:
            # Any column could be among the items, which are not known until their table is read.
            used += [key for key, rules in self.variables.items() if not rules["formula"]]
        return used

    def _reason(self, rule: Filter) -> str:
        if rule.reason:
            return rule.reason
        if self.is_identifying(rule.keep or rule.drop or ""):
            return "Excluded by id or location"
        return f"Not {rule.keep}" if rule.keep else f"Excluded where {rule.drop}"

    @cached_property
    def clean(self) -> Job:
        form = self.dataset.questionnaire
        items = ingest_job(self.name, self.finder.source(self.name, form.items, ["item"])) if form else None
        coordinates, layers = geography_behind(self._cleaned_from(), self.variables)
        in_filters = geography_in(self.dataset.filter_formulas)
        # Only the layers that features measure count here, so that adding one to the maps refits nothing.
        located = self.locating(layers | in_filters[1]) if coordinates or layers or any(in_filters) else None
        inputs = {**self.tables, "items": items, "located": located}
        return Job(self.name, "clean", "rows", CleanParameters(self.joining, self.recipe), inputs)

    def transform(self, analysis: Analysis) -> Job:
        features, coding = self.features_of(analysis), analysis.coding or self.dataset.coding
        own = {
            key: FeatureCoding(
                unordered=entry.unordered,
                ordered=entry.ordered,
                named=bool(entry.categories),
                transform=entry.transform,
                modelled_as=entry.modelled_as if METHODS[analysis.first_method].needs == "mixed" else None,
                risk=entry.risk if coding.scale == "risk" else "high",
                domain=entry.domain if coding.equal_domains else None,
            )
            for key, entry in self.dataset.variables.items()
            if not features or find(key, features)
        }
        parameters = TransformParameters(
            features=features,
            coding=Coding(**coding.model_dump()),
            needs=METHODS[analysis.first_method].needs,
            variables={key: entry for key, entry in own.items() if entry != FeatureCoding()},
        )
        return Job(self.name, "transform", coding.scale, parameters, {"cleaned": self.clean})


def _is_sentinel_shaped(code: str) -> bool:
    digits = set(code.removeprefix("-"))
    return (len(digits) == 1 and digits < set("789")) or code in GAPS
