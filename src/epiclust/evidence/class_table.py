"""The table of a latent-class paper: a mixture's fit at each k from 1, and whether k classes beat k − 1."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError
from epiclust.evidence.class_fits import LEVEL, MOST_DRAWS, MOST_ROWS, STARTS, ClassFit, ClassTable, RatioTest, Restarts
from epiclust.evidence.indices import seeded_rows
from epiclust.evidence.refit import rescaled
from epiclust.methods import Options
from epiclust.parallel import spread

# With this many draws at or above the data, p exceeds 0.05 whatever the others would give.
_ENOUGH_EXCEEDING = 5
# After so many draws, the data are out of reach if they lie this many times beyond the largest.
_OUT_OF_REACH = {5: 3.0, 19: 1.5}
_RESTART, _DRAW, _OBSERVED = range(3)


def class_table(procedure: Procedure, x: Floats, weights: Floats, fits: Mapping[int, Fit], *, test: bool) -> ClassTable:
    """`fits` are the procedure's own. The ks below them are fitted here, to the same rows."""
    weights = weights.copy()
    weights[next(iter(fits.values())).left_out] = 0
    lacking = [k for k in range(1, max(fits)) if k not in procedure.ks]
    fits = dict(sorted((_fitted(replace(procedure, ks=tuple(lacking)), x, weights) | dict(fits)).items()))
    if np.count_nonzero(weights) > MOST_ROWS:
        rows = seeded_rows(x, weights, MOST_ROWS, procedure.seed)
        trials = _Trials(procedure, x[rows], rescaled(weights[rows]), {})
    else:
        trials = _Trials(procedure, x[weights > 0], weights[weights > 0], fits)

    def row(k: int) -> ClassFit:
        fit = fits[k]
        assert fit.probabilities is not None
        model = fit.scores.get("model")
        best = trials.best(k, model) if k > 1 else None
        return ClassFit(
            k=k,
            model=model,
            loglik=fit.scores["loglik"],
            parameters=fit.scores["parameters"],
            uncertainty=fit.scores["bic"] - fit.scores["icl"],
            entropy=_entropy(fit.probabilities, weights) if k > 1 else None,
            smallest_share=float(fit.model["proportions"].min()),
            smallest_rows=int(np.bincount(fit.labels[weights > 0], minlength=k).min()),
            restarts=trials.restarts(k, model, best) if best else None,
            test=trials.test(k, model, best) if best and test else None,
        )

    # The longest tasks first, so that the threads finish together.
    found = spread(row, sorted(fits, reverse=True))[::-1]
    return ClassTable(found, float(weights.sum()), is_sampled=not trials.known)


def _fitted(procedure: Procedure, x: Floats, weights: Floats) -> dict[int, Fit]:
    with suppress(InputError):
        return procedure.fit(x, weights) if procedure.ks else {}
    return {}


def _entropy(probabilities: Floats, weights: Floats) -> float:
    """1 if every row is sure of its class, and 0 if no row says anything of it."""
    each = -(probabilities * np.log(np.maximum(probabilities, 1e-300))).sum(axis=1)
    return float(1 - np.average(each, weights=weights) / np.log(probabilities.shape[1]))


@dataclass(frozen=True)
class _Trials:
    """The rows on which fits are repeated, and the fits of them that are `known`. A `model` names a Gaussian one."""

    procedure: Procedure
    x: Floats
    weights: Floats
    known: Mapping[int, Fit]

    def _under(self, ks: tuple[int, ...], model: str | None) -> Procedure:
        options = self.procedure.options | (Options(models=[model]) if model else Options())
        return replace(self.procedure, ks=ks, options=options)

    def _logliks(self, procedure: Procedure, x: Floats, starts: int | None, rng: np.random.Generator) -> list[float]:
        """By k, from new starts. A k that cannot be fitted is left out."""
        again = replace(procedure, options=procedure.options | {"starts": starts}, seed=int(rng.integers(2**31)))
        return [fit.scores["loglik"] for fit in _fitted(again, x, self.weights).values()]

    def best(self, k: int, model: str | None) -> Fit | None:
        if k in self.known and self.known[k].scores.get("model") == model:
            return self.known[k]
        return _fitted(self._under((k,), model), self.x, self.weights).get(k)

    def restarts(self, k: int, model: str | None, best: Fit) -> Restarts:
        """The search drops most of its starts after a few steps, so these are new ones, each run to its end."""
        rng = np.random.default_rng([self.procedure.seed, _RESTART, k])
        ended = [loglik for _ in range(STARTS) for loglik in self._logliks(self._under((k,), model), self.x, 1, rng)]
        gains = np.array(ended) - best.scores["loglik"]
        tolerance = 0.05 + 2e-5 * self.weights.sum()
        return Restarts(reached=int((np.abs(gains) <= tolerance).sum()), higher=int((gains > tolerance).sum()))

    def test(self, k: int, model: str | None, best: Fit) -> RatioTest | None:
        """Data are drawn from the fit with k − 1 classes, and keep the rows' weights and gaps."""
        simpler = self.best(k - 1, model)
        if simpler is None:
            return None
        # The draws get few starts. A longer search of the data alone would find gains that they miss.
        rng = np.random.default_rng([self.procedure.seed, _OBSERVED, k])
        again = self._logliks(self._under((k,), model), self.x, best.resample_options["starts"], rng)
        statistic = 2 * (min([best.scores["loglik"], *again]) - simpler.scores["loglik"])
        added = best.scores["parameters"] - simpler.scores["parameters"]
        drawn: list[float] = []
        for number in range(2 * MOST_DRAWS):
            if (ratio := self._drawn_ratio(k, model, simpler, number)) is not None:
                drawn.append(ratio)
            if answer := answer_of(statistic, drawn, added):
                return answer
            if number >= 2 * len(drawn) + 10:
                # The few draws that can be fitted, when most cannot, would not stand for the rest.
                break
        return None

    def _drawn_ratio(self, k: int, model: str | None, simpler: Fit, number: int) -> float | None:
        rng = np.random.default_rng([self.procedure.seed, _DRAW, k, number])
        labels = rng.choice(k - 1, len(self.x), p=simpler.model["proportions"])
        x = np.where(np.isnan(self.x), np.nan, self.procedure.module.draw(simpler.model, labels, rng))
        logliks = self._logliks(self._under((k - 1, k), model), x, simpler.resample_options["starts"], rng)
        return 2 * (logliks[1] - logliks[0]) if len(logliks) == 2 else None


def answer_of(statistic: float, drawn: list[float], added: int) -> RatioTest | None:
    """The test's result, once these draws settle it. `added` counts the parameters that one more class brings.

    Stopping at the fifth draw that reaches the data is Besag and Clifford's rule, and leaves p exact.
    """
    exceeding = sum(ratio >= statistic for ratio in drawn)
    if exceeding >= _ENOUGH_EXCEEDING:
        return RatioTest(draws=len(drawn), p=exceeding / len(drawn), is_bound=False)
    if len(drawn) >= MOST_DRAWS:
        return RatioTest(draws=len(drawn), p=(exceeding + 1) / (len(drawn) + 1), is_bound=False)
    # A few draws can all be small by chance, but the ratio is seldom below its degrees of freedom for long.
    reach = max([added + 2, *drawn])
    if any(len(drawn) >= draws and statistic > times * reach for draws, times in _OUT_OF_REACH.items()):
        return RatioTest(draws=len(drawn), p=LEVEL, is_bound=True)
    return None
