"""From the shards of resamples to the chosen k and the verdict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError
from epiclust.evidence import indices
from epiclust.evidence.choice import Candidate, decide, further_ks
from epiclust.evidence.contest import GroupTest, deep_gaps_are_enough
from epiclust.evidence.contrasts import compare
from epiclust.evidence.embedding import embed
from epiclust.evidence.refit import Sample, rescaled
from epiclust.evidence.replication import summarise_halves
from epiclust.evidence.resampling import Matches, Resampled, bootstrap, clusters_in, resample
from epiclust.evidence.stability import Stability, summarise
from epiclust.evidence.strays import fit_around_strays
from epiclust.evidence.verdict import AtK, Contest, Evidence
from epiclust.methods import METHODS
from epiclust.parameters.fitting import Weighing

INDEX_ROWS = 100_000


def weigh(
    procedure: Procedure,
    sample: Sample,
    fits: dict[int, Fit],
    asked: Weighing,
    *,
    test: GroupTest | None = None,
    shards: Sequence[Resampled] = (),
) -> Evidence:
    """Does the first shard itself. `shards` are the others."""
    resampling = asked.resampling
    shards = [resample(procedure, sample, fits, resampling, test), *shards]
    by_k = _by_k(procedure, sample, fits, shards, test)
    named = asked.choose_by or procedure.options.get("criterion")
    index = named or METHODS[procedure.method].choose_by
    decision = decide([_candidate(k, found, index) for k, found in by_k.items()], test, index_is_named=bool(named))
    k = decision.k
    if k not in shards[0].bootstrapped:
        # Here stability decides nothing, but it is shown.
        matches = bootstrap(procedure, sample, {k: fits[k]}, range(resampling.bootstraps))
        by_k[k] = replace(by_k[k], stability=_stability(list(matches.values()), k, fits[k]))
    return Evidence(
        by_k=by_k,
        decision=decision,
        index=index,
        contest=Contest(found=test.found, p=test.p, groups=test.groups, rows=len(test.rows)) if test else None,
        bootstraps=resampling.bootstraps,
        nulls=resampling.nulls,
        rows_used=shards[0].rows_used,
        rows_in_all=int(np.count_nonzero(sample.weights)),
        unfitted=[] if procedure.options.get("threshold") else [k for k in procedure.ks if k not in fits],
    )


def look_further(
    procedure: Procedure,
    sample: Sample,
    evidence: Evidence,
    asked: Weighing,
    *,
    test: GroupTest | None,
    codebook: Floats | None = None,
) -> tuple[dict[int, Fit], Evidence] | None:
    """The fits and the evidence over a wider range, if the evidence points to the edge of this one.

    All is done afresh, since strays are set aside at every k alike and p allows for every k tried.
    """
    unsharded = replace(asked, resampling=replace(asked.resampling, shard=0, shards=1))
    widest = None
    while more := further_ks(evidence.decision, procedure.ks[-1]):
        procedure = replace(procedure, ks=procedure.ks + more)
        try:
            fits = fit_around_strays(procedure, sample.x, sample.weights, codebook)
        except InputError:
            # There are too few different rows, or units of the map, for so many clusters.
            break
        evidence = replace(weigh(procedure, sample, fits, unsharded, test=test), added=evidence.added + more)
        widest = fits, evidence
    return widest


def _by_k(
    procedure: Procedure, sample: Sample, fits: dict[int, Fit], shards: Sequence[Resampled], test: GroupTest | None
) -> dict[int, AtK]:
    observed = {k: gaps for k, gaps in shards[0].observed.items() if clusters_in(fits[k]) > 1}
    nulls = [gaps for _, gaps in sorted(pair for shard in shards for pair in shard.nulls.items())]
    bootstraps = [matches for _, matches in sorted(pair for shard in shards for pair in shard.bootstraps.items())]
    comparisons = compare(observed, nulls)
    replications = summarise_halves((split for shard in shards for split in shard.splits), fits)

    rows = indices.seeded_rows(sample.x, sample.weights, INDEX_ROWS, procedure.seed)
    points, weights = embed(sample.x[rows], METHODS[procedure.method].needs), rescaled(sample.weights[rows])
    labels = {k: fits[k].labels[rows] for k in sorted(fits)}
    widths = indices.silhouettes(points, list(labels.values()), weights, procedure.seed)
    return {
        k: AtK(
            stability=_stability(bootstraps, k, fits[k]),
            comparison=comparisons.get(k),
            deep_is_enough=deep_gaps_are_enough(test, sample.x.shape[1]),
            gap=_finite(observed[k][0][0]) if k in observed else None,
            replication=replications.get(k),
            davies_bouldin=_finite(indices.davies_bouldin(points, labels[k], weights)),
            silhouette=_finite(width),
            calinski_harabasz=_finite(indices.calinski_harabasz(points, labels[k], weights)),
            bic=_finite(fits[k].scores.get("bic")),
            icl=_finite(fits[k].scores.get("icl")),
        )
        for k, width in zip(labels, widths, strict=True)
    }


def _stability(bootstraps: list[Matches], k: int, fit: Fit) -> Stability:
    matches = [one[k] for one in bootstraps if k in one]
    # The few resamples that can be fitted, when most cannot, would flatter the clusters.
    return summarise(matches if 2 * len(matches) >= len(bootstraps) else [], clusters_in(fit))


def _candidate(k: int, found: AtK, index: str) -> Candidate:
    return Candidate(
        k=k,
        index=found.score(index),
        icl=found.icl,
        tested=found.tested is not None,
        separate=found.is_separate,
        deep=found.is_well_separated,
        distinct=found.is_supported,
        divided=found.dividing_gap is not None,
        replication=found.replication,
    )


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and np.isfinite(value) else None
