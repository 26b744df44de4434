"""The jobs that fit one analysis and gather the evidence on it."""

from dataclasses import replace
from typing import cast

from epiclust.formulas import geography_behind
from epiclust.methods import METHODS, SomOptions
from epiclust.names import find
from epiclust.parameters.classes import ClassesParameters
from epiclust.parameters.fitting import (
    ClusterParameters,
    EvaluateParameters,
    NearnessParameters,
    Resampling,
    SomParameters,
)
from epiclust.pipeline.jobs import Job, several
from epiclust.pipeline.preparing import Preparing
from epiclust.settings.analyses import SelfOrganisingMap


def som_options(settings: SelfOrganisingMap) -> SomOptions:
    return cast(SomOptions, settings.model_dump(mode="json"))


class Fitting:
    def __init__(self, preparing: Preparing, name: str) -> None:
        self.preparing, self.name, self.analysis = preparing, name, preparing.dataset.analyses[name]
        self.evidence = self.analysis.evidence or preparing.dataset.evidence
        self.features = preparing.features_of(self.analysis)
        self.modules = (f"epiclust.cluster.{METHODS[self.analysis.method].module}",)
        seed = preparing.seed if self.analysis.seed is None else self.analysis.seed
        som = som_options(self.analysis.som or preparing.dataset.som) if self.analysis.via_som else None
        self.transform = preparing.transform(self.analysis)
        self.som = (
            Job(preparing.name, "som", "map", SomParameters(som, seed), {"coded": self.transform}) if som else None
        )
        self.cluster = self._cluster(som, seed)
        self.evaluate = self._evaluate()

    def _job(self, stage: str, parameters: object, **inputs: Job | None) -> Job:
        inputs = {"coded": self.transform, **inputs}
        return Job(self.preparing.name, stage, self.name, parameters, inputs, modules=self.modules)

    def _cluster(self, som: SomOptions | None, seed: int) -> Job:
        analysis = self.analysis
        parameters = ClusterParameters(
            method=analysis.method,
            ks=analysis.k,
            k_was_given="k" in analysis.model_fields_set,
            options=analysis.options,
            som=som,
            contiguous=analysis.contiguous,
            seed=seed,
        )
        located = self.preparing.locating([]) if analysis.contiguous else None
        return self._job("cluster", parameters, som=self.som, located=located)

    def _evaluate(self) -> Job:
        resampling = Resampling(**self.evidence.only("bootstraps", "nulls", "shards"))
        shards = {
            str(shard): self._job("resample", replace(resampling, shard=shard), fits=self.cluster)
            for shard in range(1, resampling.shards)
        }
        parameters = EvaluateParameters(
            analysis=self.name,
            resampling=resampling,
            sensitivity=self.evidence.sensitivity,
            domains={
                key: entry.domain
                for key, entry in self.preparing.dataset.variables.items()
                if entry.domain and (not self.features or find(key, self.features))
            },
            choose_by=self.analysis.choose_by,
            fence=self.analysis.fence,
        )
        return self._job(
            "evaluate", parameters, cleaned=self.preparing.clean, fits=self.cluster, **several("shards", shards)
        )

    def classes(self) -> Job | None:
        """The likelihood of a map's units is not that of the rows, so it gets no table."""
        if not METHODS[self.analysis.method].has_likelihood or self.som:
            return None
        return self._job("classes", ClassesParameters(test=self.evidence.nulls > 0), fits=self.cluster)

    def nearness(self) -> Job | None:
        preparing, draws = self.preparing, self.evidence.spatial_nulls
        layers = sorted(set(preparing.dataset.layers) - geography_behind(self.features, preparing.variables)[1])
        if not (preparing.locate and layers and draws and preparing.dataset.rows == "places"):
            return None
        on_the_map = [feature for feature in self.features if any(geography_behind([feature], preparing.variables))]
        fixed = sorted([*on_the_map, *preparing.axes])
        parameters = NearnessParameters(layers=layers, draws=draws, fixed=fixed, fence=self.analysis.fence)
        patterns = Job(
            preparing.name, "patterns", "places", None, {"cleaned": preparing.clean, "located": preparing.locate}
        )
        return self._job(
            "nearness",
            parameters,
            fits=self.cluster,
            partition=self.evaluate,
            located=preparing.locate,
            patterns=patterns,
        )
