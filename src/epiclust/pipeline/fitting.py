"""The jobs that fit one analysis and gather the evidence on it."""

from dataclasses import replace
from typing import cast

from epiclust.formulas import geography_behind
from epiclust.methods import AUTO, METHODS, MODELS, PLAIN_METHOD, SomOptions
from epiclust.names import find
from epiclust.parameters.classes import ClassesParameters
from epiclust.parameters.fitting import (
    FEWEST_NULLS,
    ClusterParameters,
    EvaluateParameters,
    GroupsParameters,
    NearnessParameters,
    Resampling,
    SomParameters,
    Weighing,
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
        methods = [PLAIN_METHOD, *MODELS.values()] if self.analysis.method == AUTO else [self.analysis.method]
        self.modules = tuple(f"epiclust.cluster.{METHODS[method].module}" for method in methods)
        seed = preparing.seed if self.analysis.seed is None else self.analysis.seed
        som = som_options(self.analysis.som or preparing.dataset.som) if self.analysis.via_som else None
        self.transform = preparing.transform(self.analysis)
        self.som = (
            Job(preparing.name, "som", "map", SomParameters(som, seed), {"coded": self.transform}) if som else None
        )
        self.groups = None
        if self.evidence.nulls >= FEWEST_NULLS:
            self.groups = Job(preparing.name, "groups", "test", GroupsParameters(seed), {"coded": self.transform})
        self.may_grow = self.groups is not None and "k" not in self.analysis.model_fields_set
        self.coded = self.transform
        self.cluster = self._cluster(som, seed)
        if self.analysis.method == AUTO:
            self.coded = self.cluster
        self.evaluate = self._evaluate()

    def _job(self, stage: str, parameters: object, **inputs: Job | None) -> Job:
        inputs = {"coded": self.coded, **inputs}
        return Job(self.preparing.name, stage, self.name, parameters, inputs, modules=self.modules)

    def _cluster(self, som: SomOptions | None, seed: int) -> Job:
        analysis = self.analysis
        parameters = ClusterParameters(
            method=analysis.first_method,
            ks=analysis.k,
            k_was_given="k" in analysis.model_fields_set,
            options=analysis.options,
            som=som,
            contiguous=analysis.contiguous,
            seed=seed,
        )
        if analysis.method == AUTO:
            return self._job("choose", parameters, cleaned=self.preparing.clean, groups=self.groups)
        located = self.preparing.locating([]) if analysis.contiguous else None
        return self._job("cluster", parameters, som=self.som, located=located)

    def _evaluate(self) -> Job:
        analysis = self.analysis
        counts = self.evidence.only("bootstraps", "nulls", "shards")
        resampling = Resampling(**counts, bootstrap_every_k=analysis.choose_by == "stability")
        shards = {
            str(shard): self._job("resample", replace(resampling, shard=shard), fits=self.cluster, groups=self.groups)
            for shard in range(1, resampling.shards)
        }
        parameters = EvaluateParameters(
            analysis=self.name,
            weighing=Weighing(resampling, analysis.choose_by),
            may_look_further=self.may_grow,
            sensitivity=self.evidence.sensitivity,
            domains={
                key: entry.domain
                for key, entry in self.preparing.dataset.variables.items()
                if entry.domain and (not self.features or find(key, self.features))
            },
            fence=self.analysis.fence,
        )
        return self._job(
            "evaluate",
            parameters,
            cleaned=self.preparing.clean,
            fits=self.cluster,
            groups=self.groups,
            som=self.som,
            **several("shards", shards),
        )

    def classes(self) -> Job | None:
        """The likelihood of a map's units is not that of the rows, so it gets no table."""
        if not METHODS[self.analysis.first_method].has_likelihood or self.som:
            return None
        parameters = ClassesParameters(test=self.evidence.nulls > 0)
        return self._job("classes", parameters, fits=self.cluster, partition=self.evaluate if self.may_grow else None)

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
