"""Gather the evidence for an analysis, in shards, and weigh it."""

from dataclasses import replace
from typing import Any

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.evaluate import indices, verdict
from epiclust.evaluate.comparison import compare
from epiclust.evaluate.embedding import embed
from epiclust.evaluate.gaps import GapMeter
from epiclust.evaluate.null_reference import NullReference
from epiclust.evaluate.refit import Sample, is_constrained, merge_copies, refit, rescaled, working_sample
from epiclust.evaluate.stability import Bootstrap, best_jaccard, summarise
from epiclust.methods import METHODS
from epiclust.parallel import spread

__all__ = ["Sample", "resample", "weigh"]

INDEX_ROWS = 100_000
KINDS = ("observed", "null", "bootstrap")


def resample(
    procedure: Procedure,
    sample: Sample,
    fits: dict[int, Fit],
    *,
    bootstraps: int = 100,
    nulls: int = 39,
    shard: int = 0,
    shards: int = 1,
) -> dict[str, Any]:
    """This shard's replicates, as JSON values for `weigh`. Each is seeded by its own kind and number."""
    counts = (min(nulls, 1), nulls, bootstraps)
    tasks = [(kind, number) for kind, count in zip(KINDS, counts, strict=True) for number in range(count)]
    tasks = tasks[shard::shards]
    replicator = _Replicator(procedure, sample, fits, draws_nulls=any(kind == "null" for kind, _ in tasks))
    return {
        "rows_used": len(replicator.sample.x),
        "replicates": spread(replicator.run, tasks, f"Resampling {procedure.method}"),
    }


def weigh(
    procedure: Procedure,
    sample: Sample,
    fits: dict[int, Fit],
    resampled: list[dict[str, Any]],
    choose_by: str | None = None,
) -> dict[str, Any]:
    """The chosen k, the verdict and the figures behind them, as JSON values, from all the shards."""
    replicates = sorted((one for shard in resampled for one in shard["replicates"]), key=lambda r: r["number"])
    observed, nulls, bootstraps = (
        [{int(k): value for k, value in one["by_k"].items()} for one in replicates if one["kind"] == kind]
        for kind in KINDS
    )
    divided = {k: gaps for one in observed for k, gaps in one.items() if _clusters(fits[k]) > 1}
    comparisons = compare(divided, nulls)
    by_k = _indices(procedure, sample, fits)
    for row in by_k:
        k = row["k"]
        matches = [one[k] for one in bootstraps if k in one]
        # The few resamples that can be fitted, when most cannot, would flatter the clusters.
        row |= summarise(matches if 2 * len(matches) >= len(bootstraps) else [], _clusters(fits[k]))
        for name in ("observed", "null_mean", "null_low", "null_high", "p"):
            row[name] = getattr(comparisons[k].narrowest, name) if k in comparisons else None
    findings = verdict.Findings(
        rows={row["k"]: row for row in by_k},
        comparisons=comparisons,
        bootstraps=len(bootstraps),
        nulls=len(nulls),
        rows_used=resampled[0]["rows_used"] if resampled else len(sample.x),
        rows_in_all=int(np.count_nonzero(sample.weights)),
    )
    own_index = METHODS[procedure.method].choose_by
    index = choose_by or (procedure.options.get("criterion", "bic") if own_index == "bic" else own_index)
    source = {row["k"]: fits[row["k"]].scores | row for row in by_k}
    scores = {k: _finite(values.get(index)) for k, values in source.items()}
    k, reason = verdict.choose_k(findings, index, scores, may_overrule=choose_by is None)
    if unfitted := [str(tried) for tried in procedure.ks if tried not in fits and "threshold" not in procedure.options]:
        reason += f" No model could be fitted with k = {', '.join(unfitted)}."
    outcome, explanation = verdict.judge(findings, k)
    return {
        "k": k,
        "reason": reason,
        "verdict": outcome,
        "explanation": explanation,
        "p": findings.rows[k]["p"],
        "rows_used": findings.rows_used,
        "bootstraps": findings.bootstraps,
        "nulls": findings.nulls,
        "by_k": by_k,
    }


class _Replicator:
    def __init__(self, procedure: Procedure, sample: Sample, fits: dict[int, Fit], draws_nulls: bool) -> None:
        self.procedure, self.sample, rows = working_sample(procedure, sample)
        self.fits = {k: fit for k, fit in fits.items() if k > 1}
        self.labels = {k: fit.labels[rows] for k, fit in self.fits.items()}
        self.needs = METHODS[procedure.method].needs
        self.fitted_like_nulls = len(rows) >= np.count_nonzero(sample.weights) and not any(
            fit.resample_options for fit in self.fits.values()
        )
        self.bootstrap = Bootstrap(len(rows), self.sample.strata, self.sample.units)
        x, weights = self.sample.x, self.sample.weights
        self.gap_weights = weights if is_constrained(procedure) else merge_copies(x, weights)
        self.counted = self.gap_weights > 0
        if draws_nulls and self.fits:
            x, weights = x[self.counted], self.gap_weights[self.counted]
            self.reference = NullReference(x, weights, self.needs, sample.blocks)

    def run(self, task: tuple[str, int]) -> dict[str, Any]:
        kind, number = task
        rng = np.random.default_rng([self.procedure.seed, KINDS.index(kind), number])
        procedure = replace(self.procedure, seed=int(rng.integers(2**31)))
        measure = {"observed": self._observed, "null": self._null, "bootstrap": self._bootstrap}[kind]
        by_k = measure(procedure, rng) if self.fits else {}
        return {"kind": kind, "number": number, "by_k": {str(k): value for k, value in by_k.items()}}

    def _observed(self, _: Procedure, rng: np.random.Generator) -> dict[int, Any]:
        x, weights = self.sample.x, self.sample.weights
        labels = self.labels if self.fitted_like_nulls else refit(self.procedure, self.fits, x, weights)
        return self._gaps(x, labels, rng)

    def _null(self, procedure: Procedure, rng: np.random.Generator) -> dict[int, Any]:
        drawn = self.reference.draw(rng)
        if is_constrained(procedure):
            drawn = _laid_out_like(drawn, self.sample.x[self.counted])
        x = self.sample.x.copy()
        x[self.counted] = drawn
        return self._gaps(x, refit(procedure, self.fits, x, self.gap_weights), rng)

    def _bootstrap(self, procedure: Procedure, rng: np.random.Generator) -> dict[int, Any]:
        counts = (self.bootstrap.smooth_counts if is_constrained(procedure) else self.bootstrap.counts)(rng)
        drawn = np.flatnonzero(counts)
        weights = (self.sample.weights * counts)[drawn]
        weights *= len(counts) / weights.sum()
        return {
            k: best_jaccard(self.labels[k][drawn], labels, weights, _clusters(self.fits[k]))
            for k, labels in refit(procedure, self.fits, self.sample.x[drawn], weights).items()
        }

    def _gaps(self, x: Floats, labels: dict[int, Ints], rng: np.random.Generator) -> dict[int, Any]:
        meter = GapMeter(embed(x[self.counted], self.needs), self.gap_weights[self.counted], rng)
        found = {k: meter.measure(values[self.counted]) for k, values in labels.items()}
        return {k: [list(gap) for gap in gaps] for k, gaps in found.items()}


def _laid_out_like(drawn: Floats, x: Floats) -> Floats:
    """The drawn rows, placed so that the first principal component keeps its ranks on the map."""
    centred = x - x.mean(axis=0)
    axis = np.linalg.svd(centred, full_matrices=False)[2][0]
    return drawn[np.argsort(drawn @ axis)][np.argsort(np.argsort(centred @ axis))]


def _indices(procedure: Procedure, sample: Sample, fits: dict[int, Fit]) -> list[dict[str, Any]]:
    rows = indices.seeded_rows(sample.x, sample.weights, INDEX_ROWS, procedure.seed)
    points, weights = embed(sample.x[rows], METHODS[procedure.method].needs), rescaled(sample.weights[rows])
    labels = {k: fits[k].labels[rows] for k in sorted(fits)}
    widths = indices.silhouettes(points, list(labels.values()), weights, procedure.seed)
    return [
        {
            "k": int(k),
            "davies_bouldin": _finite(indices.davies_bouldin(points, labels[k], weights)),
            "silhouette": _finite(width),
            "calinski_harabasz": _finite(indices.calinski_harabasz(points, labels[k], weights)),
            "bic": _finite(fits[k].scores.get("bic")),
        }
        for k, width in zip(labels, widths, strict=True)
    ]


def _clusters(fit: Fit) -> int:
    return int(fit.labels.max()) + 1


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and np.isfinite(value) else None
