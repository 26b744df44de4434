"""The jobs that count a dataset's events and scan them. They depend on no feature and no clustering."""

from dataclasses import replace

from epiclust.formulas import names_in, reach
from epiclust.names import find
from epiclust.parameters.disease import LongSource, RatePlan, RatesParameters, ScanParameters
from epiclust.parameters.estimating import Associated, DescribeParameters, Meaning, Roles
from epiclust.parameters.variables import Recipe
from epiclust.pipeline.jobs import Job, several
from epiclust.pipeline.preparing import Preparing
from epiclust.pipeline.tables import ingest_job
from epiclust.settings.rates import CountTable, Rate


class Disease:
    """A job that the dataset does not need is None."""

    def __init__(self, preparing: Preparing) -> None:
        self.preparing = preparing
        self.dataset = dataset = preparing.dataset
        self._long_tables: dict[str, Job] = {}
        is_scanned = bool(preparing.locate and dataset.scan.simulations)
        self._case = dataset.case_control.case if dataset.case_control and is_scanned else None
        self.has_events = bool(dataset.rates or self._case)
        # The same job reads the places' names.
        self.rates = self._rates() if self.has_events or dataset.name else None
        self.scan = self._scan() if self.has_events and is_scanned else None

    def _long_source(self, role: str, table: CountTable | None, rate: Rate) -> LongSource | None:
        if table is None:
            return None
        preparing = self.preparing
        key = table.id or preparing.joining.id or ""
        self._long_tables[role] = ingest_job(preparing.name, preparing.finder.source(preparing.name, table, [key]))
        own = {name: variable.rules for name, variable in table.variables.items()}
        used = [rate.events, rate.population, *rate.strata, *filter(None, [rate.time]), *names_in(table.where or "1")]
        # The dataset may summarise the same file, and what it says of a column's codes holds here too.
        declared = preparing.variables_behind(reach(used, own))
        variables = {name: rules for name, rules in declared.items() if not (rules["formula"] or find(name, own))} | own
        return LongSource(input=role, id=key, where=table.where, variables=variables)

    def _rate(self, name: str, rate: Rate) -> RatePlan:
        return RatePlan(
            **rate.only("events", "population", "per", "year", "time", "strata", "standard", "adjust_for"),
            label=rate.label or name,
            table=self._long_source(f"{name}.events", rate.table, rate),
            population_table=self._long_source(f"{name}.population", rate.population_table, rate),
        )

    def _describing(self, case: str) -> DescribeParameters:
        entries = {key: one for key, one in self.dataset.variables.items() if find(key, [case])}
        return DescribeParameters(
            joining=self.preparing.joining,
            variables={},
            meanings={key: Meaning(**one.only("label", "categories", "event")) for key, one in entries.items()},
            features=[],
            roles=Roles(
                outcomes=[], cross_tables=[], describe=[], adjust_for=[], case=case, exposures=[], associations=[]
            ),
            rates={},
            axes=[],
        )

    def _rates(self) -> Job:
        preparing, dataset = self.preparing, self.dataset
        regressions = [Associated(**one.only("outcomes", "exposures", "adjust_for")) for one in preparing.regressions]
        centres = list(dataset.scan.centres or ())
        used = [name for formula in dataset.filter_formulas for name in names_in(formula)]
        used += [name for rate in dataset.rates.values() for name in (rate.events, rate.population, *rate.adjust_for)]
        used += [name for one in regressions for name in (*one.exposures, *one.adjust_for)]
        used += filter(None, (self._case, dataset.name, *centres))
        variables = preparing.variables_behind(used)
        recipe: Recipe = {
            **preparing.recipe,
            "variables": variables,
            "features": [],
            "with_groups": False,
            "categorical": [],
            "quantities": {},
            "questionnaire": None,
            "missing_data": {"method": "complete_cases", "neighbours": 1, "max_missing": None},
        }
        parameters = RatesParameters(
            joining=preparing.joining,
            recipe=recipe,
            rates={name: self._rate(name, rate) for name, rate in sorted(dataset.rates.items())},
            case=self._describing(self._case) if self._case else None,
            name=dataset.name,
            labels={key: one.label for key, one in dataset.variables.items() if one.label and key in used},
            centres=centres,
            model=dataset.scan.model,
            adjust_for_time=dataset.scan.adjust_for_time,
            regressions=regressions,
            seed=preparing.seed,
        )
        inputs = {**preparing.tables, **several("long_tables", self._long_tables), "located": preparing.locate}
        return Job(preparing.name, "rates", "places", parameters, inputs)

    def _scan(self) -> Job:
        preparing = self.preparing
        parameters = ScanParameters(
            **self.dataset.scan.only("simulations", "direction", "max_share", "max_duration", "connected", "shards"),
            shard=0,
            sources={name: layer.near for name, layer in sorted(self.dataset.layers.items()) if layer.kind == "source"},
            seed=preparing.seed,
        )
        inputs = {"tallies": self.rates, "located": preparing.locate}
        shards = {
            str(shard): Job(preparing.name, "scan_shard", "maps", replace(parameters, shard=shard), inputs)
            for shard in range(1, parameters.shards)
        }
        return Job(preparing.name, "scan", "clusters", parameters, inputs | several("shards", shards))
