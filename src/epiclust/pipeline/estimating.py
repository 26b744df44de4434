"""The jobs that put a dataset and its clusters in numbers, and pass those about people through the gate."""

from dataclasses import dataclass

from epiclust.parameters.estimating import (
    Associated,
    AutocorrelationParameters,
    CompareParameters,
    DescribeParameters,
    DiscloseParameters,
    EstimateParameters,
    Meaning,
    RateAsked,
    Roles,
    SurvivalAsked,
)
from epiclust.pipeline.disease import Disease
from epiclust.pipeline.fitting import Fitting
from epiclust.pipeline.jobs import Job, several
from epiclust.pipeline.preparing import Preparing


@dataclass(frozen=True, kw_only=True)
class Original:
    """The analysis that a dataset replicates. `cleaned` is given only if both datasets have ids."""

    assigned: Job
    estimates: Job
    cleaned: Job | None


class Estimating:
    """A job that the dataset does not need is None."""

    def __init__(self, preparing: Preparing, original: Original | None = None) -> None:
        self.original = original
        self.preparing, self.dataset = preparing, preparing.dataset
        self.analyses = preparing.dataset.analysis_names
        self.fittings = {name: Fitting(preparing, name) for name in self.analyses}
        self.partitions = several("partitions", {name: one.evaluate for name, one in self.fittings.items()})
        self.describing = self._describing()
        inputs = {**preparing.tables, "cleaned": preparing.clean, "located": preparing.locate}
        self.describe = Job(preparing.name, "describe", "variables", self.describing, inputs)
        self.estimates = {name: self._estimate(fitting) for name, fitting in self.fittings.items()}
        self.compare = self._compare() if len(self.analyses) > 1 else None
        self.disease = Disease(preparing)
        is_of_people = self.dataset.rows == "people"
        self.autocorrelation = self._autocorrelation() if preparing.locate and not is_of_people else None
        self.disclose = self._disclose() if is_of_people else None

    def _describing(self) -> DescribeParameters:
        dataset, study = self.dataset, self.dataset.case_control
        roles = Roles(
            outcomes=dataset.outcomes,
            odds_ratios=dataset.odds_ratios,
            survival={name: SurvivalAsked(**one.model_dump()) for name, one in sorted(dataset.survival.items())},
            cross_tables=dataset.cross_tables,
            describe=dataset.describe,
            adjust_for=dataset.adjust_for,
            case=study.case if study else None,
            exposures=study.exposures if study else [],
            associations=[
                Associated(**one.only("outcomes", "exposures", "adjust_for")) for one in self.preparing.associations
            ],
        )
        return DescribeParameters(
            joining=self.preparing.joining,
            variables=self.preparing.variables,
            meanings={
                key: Meaning(**one.only("label", "categories", "event")) for key, one in dataset.variables.items()
            },
            features=self.preparing.features,
            roles=roles,
            rates={
                name: RateAsked(**rate.only("events", "population", "per", "label", "year"))
                for name, rate in dataset.plain_rates.items()
            },
            axes=self.preparing.axes,
        )

    def _estimate(self, fitting: Fitting) -> Job:
        primary = self.fittings[self.analyses[0]]
        near = {name: layer.near for name, layer in self.dataset.layers.items()}
        original = self.original if fitting is primary else None
        parameters = EstimateParameters(
            reference=fitting.analysis.reference,
            near=near,
            buffer=self.dataset.buffer,
            seed=self.preparing.seed,
            replicates=self.dataset.replicates if original else None,
        )
        inputs = {
            "description": self.describe,
            "coded": fitting.coded,
            "partition": fitting.evaluate,
            "primary": None if fitting is primary else primary.evaluate,
            "som": fitting.som,
            "class_table": fitting.classes(),
            "located": self.preparing.locate,
        }
        if original:
            inputs |= {"assigned": original.assigned, "cleaned": self.preparing.clean}
            inputs |= {"original": original.estimates, "original_cleaned": original.cleaned}
        return Job(self.preparing.name, "estimate", fitting.name, parameters, inputs)

    def _compare(self) -> Job:
        fits = several("fits", {name: fitting.cluster for name, fitting in self.fittings.items()})
        return Job(self.preparing.name, "compare", "analyses", CompareParameters(self.analyses), fits | self.partitions)

    def _autocorrelation(self) -> Job:
        preparing = self.preparing
        inputs = {"cleaned": preparing.clean, "description": self.describe, "located": preparing.locate}
        inputs["tallies"] = self.disease.rates
        return Job(preparing.name, "autocorrelation", "moran", AutocorrelationParameters(preparing.seed), inputs)

    def _disclose(self) -> Job:
        inputs = {"description": self.describe, "compared": self.compare, "located": self.preparing.locate}
        inputs |= {**several("estimates", self.estimates), "scans": self.disease.scan}
        return Job(self.preparing.name, "disclose", "release", DiscloseParameters(self.analyses), inputs)
