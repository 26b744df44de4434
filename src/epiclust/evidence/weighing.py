"""From the shards of resamples to the chosen k and the verdict."""

from collections.abc import Sequence

import numpy as np

from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.evidence import indices
from epiclust.evidence.contrasts import compare
from epiclust.evidence.embedding import embed
from epiclust.evidence.refit import Sample, rescaled
from epiclust.evidence.resampling import Resampled, clusters_in
from epiclust.evidence.stability import summarise
from epiclust.evidence.verdict import AtK, Evidence, choose_k, judge
from epiclust.methods import METHODS

INDEX_ROWS = 100_000


def weigh(
    procedure: Procedure,
    sample: Sample,
    fits: dict[int, Fit],
    shards: Sequence[Resampled],
    choose_by: str | None = None,
) -> Evidence:
    observed = {k: gaps for shard in shards for k, gaps in shard.observed.items() if clusters_in(fits[k]) > 1}
    nulls = [gaps for _, gaps in sorted(pair for shard in shards for pair in shard.nulls.items())]
    bootstraps = [matches for _, matches in sorted(pair for shard in shards for pair in shard.bootstraps.items())]
    comparisons = compare(observed, nulls)

    method = METHODS[procedure.method]
    rows = indices.seeded_rows(sample.x, sample.weights, INDEX_ROWS, procedure.seed)
    points, weights = embed(sample.x[rows], method.needs), rescaled(sample.weights[rows])
    labels = {k: fits[k].labels[rows] for k in sorted(fits)}
    widths = indices.silhouettes(points, list(labels.values()), weights, procedure.seed)
    by_k = {}
    for k, width in zip(labels, widths, strict=True):
        matches = [one[k] for one in bootstraps if k in one]
        by_k[k] = AtK(
            # The few resamples that can be fitted, when most cannot, would flatter the clusters.
            stability=summarise(matches if 2 * len(matches) >= len(bootstraps) else [], clusters_in(fits[k])),
            comparison=comparisons.get(k),
            davies_bouldin=_finite(indices.davies_bouldin(points, labels[k], weights)),
            silhouette=_finite(width),
            calinski_harabasz=_finite(indices.calinski_harabasz(points, labels[k], weights)),
            bic=_finite(fits[k].scores.get("bic")),
            icl=_finite(fits[k].scores.get("icl")),
        )

    own_index = procedure.options.get("criterion", "bic") if method.has_likelihood else method.choose_by
    choice = choose_k(by_k, choose_by or own_index, may_overrule=choose_by is None)
    return Evidence(
        by_k=by_k,
        choice=choice,
        ground=judge(by_k, choice.k),
        bootstraps=len(bootstraps),
        nulls=len(nulls),
        rows_used=shards[0].rows_used,
        rows_in_all=int(np.count_nonzero(sample.weights)),
        unfitted=[] if procedure.options.get("threshold") else [k for k in procedure.ks if k not in fits],
    )


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and np.isfinite(value) else None
