"""Whether the rows are better described as groups, which may overlap, than as any continuum.

The test looks at the data and not at a partition, so every method shares it and none is favoured.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit
from epiclust.cluster.mixtures import gmm
from epiclust.errors import InputError
from epiclust.evidence import views
from epiclust.evidence.contest import LEAST_LEAD, GroupTest
from epiclust.evidence.curve import fit_curve
from epiclust.evidence.embedding import embed, without_gaps
from epiclust.evidence.indices import seeded_rows
from epiclust.evidence.marginals import Levels
from epiclust.evidence.mixtures import covariances, fit_mixtures, mixture_score
from epiclust.evidence.null_reference import are_nominal, as_variables
from epiclust.evidence.refit import Sample, merge_copies
from epiclust.evidence.rivals import fit_chains, fit_normal

FEWEST_ROWS = 50
MOST_ROWS = 2000
MOST_COMPONENTS = 6
_FEWEST_COMPONENTS = 3
_LEAST_VARIANCE = 2e-3
_FIRST_STARTS = 3
_SLACK = 0.25
_COARSE_SHARE = 0.2
# Each curve starts from another mixture, the one with the most groups first.
_CURVE_STIFFNESSES = (4.5, 3.0, 4.5, 3.0)
# Rows seldom lie along a curve with exactly one peak, so groups have to beat it by this much more a row.
_CURVE_MARGIN = 0.02


def look_for_groups(sample: Sample, needs: str = "scaled", seed: int = 0) -> GroupTest | None:
    """None if there are too few rows, or no mixture can be fitted. `needs` is the kind of columns in the sample."""
    rows = seeded_rows(sample.x, sample.weights, len(sample.x), seed)
    weights = merge_copies(sample.x[rows], sample.weights[rows])
    kept = seeded_rows(sample.x[rows], weights, MOST_ROWS, seed)
    rows, weights = rows[kept], weights[kept]
    # Scaled to Kish's effective sample size, so that unequal weights add no certainty.
    weights = weights * weights.sum() / (weights @ weights)
    if weights.sum() < FEWEST_ROWS:
        return None
    x = _variables(without_gaps(sample.x[rows]), weights, needs, sample.blocks)
    if not x.size:
        return None
    shares = views.are_shares(x, weights)
    coarse = 2 * sum(_is_coarse(column) for column in x.T) > x.shape[1]
    tests = []
    for view in _views(x, weights, shares, np.random.default_rng(seed)):
        mixtures = _contest(view, weights, seed)
        if not mixtures:
            return None
        lead = max(own for own, _ in mixtures)
        winners = [fit for own, fit in mixtures if own >= min(lead, LEAST_LEAD)]
        clearest = max(winners, key=lambda fit: fit.scores["icl"])
        tests.append(GroupTest(lead, shares, rows, clearest.labels, len(winners[0].model["means"]), coarse))
        if not tests[-1].found:
            return tests[-1]
    # A scale that skews the groups makes the mixture split them, so the fewest groups are the safest.
    simplest = min(reversed(tests), key=lambda test: test.groups)
    return replace(simplest, lead=min(test.lead for test in tests))


def _is_coarse(column: Floats) -> bool:
    """A small sample of rounded measurements has chance spikes, so these must hold a good part of the rows."""
    levels = Levels.of(column)
    return bool(levels.spikes[levels.place].mean() >= _COARSE_SHARE)


def _variables(x: Floats, weights: Floats, needs: str, blocks: Ints | None) -> Floats:
    """One column for each variable that varies, with categories as ranks."""
    if needs == "amounts":
        x = embed(x, needs)
    blocks = np.arange(x.shape[1]) if blocks is None else blocks
    columns = [np.flatnonzero(blocks == block) for block in np.unique(blocks)]
    x = as_variables(x, weights, columns, are_nominal(x, needs, columns))[0]
    return x[:, np.ptp(x, axis=0) > 0]


def _views(x: Floats, weights: Floats, shares: bool, rng: np.random.Generator) -> Iterator[Floats]:
    """Groups have to win on both scales. The one on which most continua win comes first, to spare the other."""
    plain = views.untied(x, weights, rng)
    yield views.log_ratios(x, weights, rng) if shares else views.unskewed(plain, weights)
    yield plain


def _contest(x: Floats, weights: Floats, seed: int) -> list[tuple[float, Fit]]:
    """Each mixture with its lead, the smallest k first. Neither side tries harder once the mixtures are beaten."""
    scores, spreads = _leading_components(x, weights, seed)
    points = scores / spreads
    rival = max(chain.score(weights) for chain in fit_chains(points, weights, x))
    # Where there is much shape to explain, a mixture that is a little behind may only have started badly.
    slack = _SLACK * max(rival - fit_normal(points).score(weights), 0)
    # The continua are densities of `points`, and the mixtures of `scores`.
    rescaling = weights.sum() * np.log(spreads).sum()
    for starts in (_FIRST_STARTS, gmm.DEFAULT_STARTS):
        fits = fit_mixtures(scores, weights, seed, starts)
        totals = [mixture_score(fit, scores, weights) + rescaling for fit in fits]
        best = max(totals, default=-np.inf)
        if best < rival - slack:
            break
    for fit, stiffness in zip(reversed(fits), _CURVE_STIFFNESSES, strict=False):
        if best > rival:
            pooled = np.average(covariances(fit), axis=0, weights=fit.model["proportions"])
            curve = fit_curve(
                points, weights, fit.model["means"] / spreads, pooled / np.outer(spreads, spreads), stiffness
            )
            rival = max(rival, curve.score(weights) + _CURVE_MARGIN * weights.sum())
    return [(float(total - rival), fit) for total, fit in zip(totals, fits, strict=True)]


def _leading_components(x: Floats, weights: Floats, seed: int) -> tuple[Floats, Floats]:
    """Scores on the components that can hold groups, and their SDs."""
    is_wide = x.shape[1] > MOST_COMPONENTS
    if is_wide:
        # Standardising shrinks the very columns on which groups differ, so spreads within groups take its place.
        with suppress(InputError):
            x = x / np.sqrt(gmm.fit(x, [4], weights, seed, models=["EEI"], starts=6)[4].model["variances"][0])
    variances, axes = views.principal_axes(x, weights)
    count = min(MOST_COMPONENTS, np.count_nonzero(variances > _LEAST_VARIANCE))
    if is_wide:
        # Marchenko and Pastur's bound on the variances of noise.
        noise = np.median(variances) * (1 + np.sqrt(x.shape[1] / weights.sum())) ** 2
        count = min(count, max(_FEWEST_COMPONENTS, np.count_nonzero(variances > noise)))
    return x @ axes[:, :count], np.sqrt(variances[:count])
