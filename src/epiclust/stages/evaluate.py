"""Chooses k, weighs the evidence and finds the outliers of one analysis."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from epiclust.artifacts.cleaned import Cleaned
from epiclust.artifacts.coded import Coded
from epiclust.artifacts.fitted import Fits, GroupSearch, Partition, TrainedMap
from epiclust.artifacts.saved_model import SavedModel
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError
from epiclust.evidence.agreement import adjusted_rand, match_clusters
from epiclust.evidence.changes import AtBound, Change
from epiclust.evidence.components import Components
from epiclust.evidence.continuum import components_of
from epiclust.evidence.outliers import Outliers, drivers, find_outliers, numbers_by_size, throughout
from epiclust.evidence.refit import working_sample
from epiclust.evidence.resampling import Resampled
from epiclust.evidence.sensitivity import sensitivity
from epiclust.evidence.strays import fit_around_strays
from epiclust.evidence.weighing import look_further, weigh
from epiclust.methods import METHODS
from epiclust.names import find
from epiclust.parameters.fitting import EvaluateParameters
from epiclust.prepare.coding import apply_coding

_MOST_LEFT_OUT = 40
_MOST_UNTRAINED = 10_000
_POINTS_IN_AN_INTERVAL = 17


def run(
    parameters: EvaluateParameters,
    *,
    cleaned: Cleaned,
    coded: Coded,
    fits: Fits,
    groups: GroupSearch | None = None,
    som: TrainedMap | None = None,
    shards: Mapping[str, Resampled] | None = None,
) -> Partition:
    procedure, sample, asked = fits.procedure, coded.sample, parameters.weighing
    test = groups.test if groups else None
    evidence = weigh(procedure, sample, fits.by_k, asked, test=test, shards=list((shards or {}).values()))
    further: dict[int, Fit] = {}
    if parameters.may_look_further:
        wider = look_further(procedure, sample, evidence, asked, test=test, codebook=som.codebook if som else None)
        further, evidence = wider or (further, evidence)
    by_k = further or fits.by_k
    k, fit = evidence.k, by_k[evidence.k]
    chosen = _Chosen(replace(fits.procedure, ks=(k,)), fit, cleaned, coded, parameters.fence)
    numbers, untrained = numbers_by_size(fit.labels), chosen.untrained()
    by_number = np.argsort(numbers[:-1])
    at_the_middle = find_outliers(chosen.procedure, fit.model, coded.x, fit.labels, parameters.fence)
    outliers = chosen.whatever_was_suppressed(at_the_middle)
    return Partition(
        method=fits.procedure.method,
        options=fits.procedure.options,
        features=coded.features,
        numbers=numbers[fit.labels],
        distances=outliers.distances,
        outliers=outliers.flagged,
        drivers=drivers(outliers.parts, coded.blocks),
        doubtful_outliers=int(at_the_middle.flagged.sum() - outliers.flagged.sum()),
        probabilities=None if fit.probabilities is None else fit.probabilities[:, by_number],
        tree=fit.tree,
        untrained=numbers_by_size(untrained.labels)[untrained.labels] if untrained else None,
        untrained_ari=adjusted_rand(fit.labels, untrained.labels) if untrained else None,
        evidence=evidence,
        choice=fits.choice,
        further=further,
        components=chosen.components() if evidence.verdict == "none" and len(coded.features) > 1 else None,
        jaccard=[evidence.by_k[k].stability.jaccard[label] for label in by_number],
        scores={tried: one.scores for tried, one in by_k.items()},
        sensitivity=chosen.sensitivity(parameters.domains) if parameters.sensitivity and k > 1 else [],
        bounds=[bound for name in cleaned.bounds if (bound := chosen.at_bound(name, outliers))],
        model=SavedModel(
            analysis=parameters.analysis,
            recipe=cleaned.recipe,
            codes=coded.codes,
            method=fits.procedure.method,
            som=fits.procedure.som,
            fitted=cleaned.fitted,
            model=fit.model,
            numbers=numbers,
            fences=outliers.fences,
        ),
    )


@dataclass(frozen=True)
class _Chosen:
    """The fit at the chosen k, and the ways of repeating it."""

    procedure: Procedure
    fit: Fit
    cleaned: Cleaned
    coded: Coded
    fence: float

    def untrained(self) -> Fit | None:
        """A map is how trees and mixtures reach data too large for them, so those are refitted on small data only."""
        procedure, x = self.procedure, self.coded.x
        if procedure.som is None or not (METHODS[procedure.method].scales or len(x) <= _MOST_UNTRAINED):
            return None
        return fit_around_strays(replace(procedure, som=None), x, self.coded.weights).get(procedure.ks[0])

    def components(self) -> Components:
        coder = self.coded.coder
        unordered = [feature.is_unordered for feature in coder.features]
        return components_of(self.coded.sample, coder.needs, unordered, self.procedure.seed)

    def whatever_was_suppressed(self, outliers: Outliers) -> Outliers:
        """A row is an outlier only if it is one from one end of its suppressed values' intervals to the other."""
        if not (self.cleaned.bounds and outliers.flagged.any()):
            return outliers
        low, high = (values[outliers.flagged][:, self.coded.positions] for values in self.cleaned.bounds.values())
        versions = [
            apply_coding(values, self.coded.codes)[0] for values in np.linspace(low, high, _POINTS_IN_AN_INTERVAL)
        ]
        gaps = np.isnan(self.coded.x[outliers.flagged])
        usable = [x for x in versions if (np.isfinite(x) | gaps).all()]
        return throughout(outliers, self.procedure, self.fit.model, usable)

    def sensitivity(self, domains: dict[str, str]) -> list[Change]:
        coded, features = self.coded, self.coded.features
        members = {name: [position] for position, name in enumerate(features) if len(features) <= _MOST_LEFT_OUT}
        order = []
        for position, name in enumerate(features):
            order.append(name)
            if declared := find(name, domains):
                order.append(f"domain: {domains[declared]}")
                members.setdefault(order[-1], []).append(position)
        leave_out = {
            name: np.flatnonzero(np.isin(coded.blocks, members[name]))
            for name in order
            if name in members and (name in features or len(members[name]) > 1)
        }
        # Only the rows that the comparison uses are recoded.
        rows, recodings = working_sample(self.procedure, coded.sample)[2], {}
        values = self.cleaned.values[rows][:, coded.positions]
        for name, coder in coded.coder.alternatives().items():
            with suppress(InputError):
                recoded = apply_coding(values, coder.fit(values, coded.weights[rows]))[0]
                recodings[name] = np.zeros((len(coded.x), recoded.shape[1]))
                recodings[name][rows] = recoded
        k = self.procedure.ks[0]
        return sensitivity(self.procedure, coded.sample, k, self.fit, leave_out=leave_out, recodings=recodings)

    def at_bound(self, bound: str, outliers: Outliers) -> AtBound | None:
        values, weights, labels = (
            self.cleaned.bounds[bound][:, self.coded.positions],
            self.coded.weights,
            self.fit.labels,
        )
        x = apply_coding(values, self.coded.coder.fit(values, weights))[0]
        refit = next(iter(fit_around_strays(self.procedure, x, weights).values()), None)
        if refit is None:
            return None
        moved = np.r_[match_clusters(labels, refit.labels), -1][refit.labels] != labels
        flagged = find_outliers(self.procedure, refit.model, x, refit.labels, self.fence).flagged
        return AtBound(
            bound=bound,
            ari=adjusted_rand(labels, refit.labels),
            moved=int(moved.sum()),
            moved_suppressed=int((moved & self.cleaned.suppressed).sum()),
            outliers=int(flagged.sum()),
            outliers_kept=int((flagged & outliers.flagged).sum()),
        )
