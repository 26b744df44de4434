"""The search for the best fit of each Gaussian model and k: most starts go to the models that may win."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster import kmeans
from epiclust.cluster.gmm_models import Sample
from epiclust.cluster.mixture import MOST_STEPS, ROUGH, Run, best_of, continue_best, thinned
from epiclust.parallel import spread

Task = tuple[int, str]
Score = Callable[[Task, Run], float]
_SHORT_STEPS = 8
_CONTENDERS = 3
_KMEANS_STARTS = 5
# A gap in BIC, per row, that no better start would close.
_HOPELESS = 4.0


class Partitions:
    """Starting partitions of a sample's rows. Each kind finds optima that the others miss."""

    def __init__(self, sample: Sample, seed: int) -> None:
        self.sample, self.seed = sample, seed

    @cached_property
    def points(self) -> Floats:
        """The rows with unit variances."""
        offsets = self.sample.rows - self.sample.mean
        spreads = np.sqrt(np.average(offsets**2, axis=0, weights=self.sample.weights))
        return offsets / np.where(spreads > 0, spreads, 1)

    @cached_property
    def evened(self) -> Floats:
        """Principal components with their variances evened out, so that no one direction decides."""
        _, sizes, axes = np.linalg.svd(self.points * np.sqrt(self.sample.weights)[:, None], full_matrices=False)
        kept = sizes > 1e-6 * sizes[0]
        return self.points @ axes[kept].T / sizes[kept] ** 0.75

    def by_kmeans(self, points: Floats, k: int, number: int, starts: int) -> Ints:
        seed = int(np.random.default_rng([self.seed, number]).integers(2**31))
        return kmeans.fit(points, [k], self.sample.weights, seed, starts=starts, search=False)[k].labels

    def fresh(self, k: int, number: int) -> Ints:
        """Start 0 is k-means on the rows as they are."""
        count = len(self.sample.rows)
        if k == 1:
            return np.zeros(count, np.int64)
        if number == 0:
            return self.by_kmeans(self.sample.rows, k, number, _KMEANS_STARTS)
        rng = np.random.default_rng([self.seed, k, number])
        if number % 4 == 1:
            return self.by_kmeans(self.evened, k, number, _KMEANS_STARTS if number == 1 else 1)
        if number % 4 == 2:
            labels = np.zeros(count, np.int64)
            for new in range(1, k):
                self._split(labels, np.bincount(labels).argmax(), new, rng)
            return labels
        if number % 4 == 3:
            return self.by_kmeans(self.points, k, number, 1)
        return rng.permutation(count) % k

    def rearranged(self, labels: Ints, k: int, rng: np.random.Generator) -> Ints:
        """Dissolve one cluster among its neighbours, then split another."""
        sizes = np.maximum(np.bincount(labels, minlength=k), 1)
        gone = rng.choice(k, p=(1 / sizes) / (1 / sizes).sum())
        labels, members = labels.copy(), labels == gone
        others = np.delete(np.arange(k), gone)
        centres = np.einsum("ci,ij->cj", labels == others[:, None], self.points) / sizes[others, None]
        nearness = np.einsum("ij,cj->ic", self.points[members], centres) - (centres**2).sum(axis=1) / 2
        labels[members] = others[nearness.argmax(axis=1)]
        self._split(labels, labels[rng.integers(len(labels))], gone, rng)
        return labels

    def _split(self, labels: Ints, old: int | np.integer, new: int, rng: np.random.Generator) -> None:
        """Cut a cluster across a long axis, into a core and a fringe, or around one of its rows."""
        members = np.flatnonzero(labels == old)
        offsets = self.points[members] - self.points[members].mean(axis=0)
        chosen, kind, share = offsets[rng.integers(len(members))], rng.integers(3), 0.5
        if kind == 0:
            direction = np.einsum("i,ij->j", np.einsum("ij,j->i", offsets, chosen), offsets)
            order = np.einsum("ij,j->i", offsets, direction)
        elif kind == 1:
            order, share = -(offsets**2).sum(axis=1), rng.uniform(0.1, 0.5)
        else:
            order, share = ((offsets - chosen) ** 2).sum(axis=1), rng.uniform(0.1, 0.5)
        labels[members[np.argsort(order, kind="stable")[: int(np.ceil(share * len(members)))]]] = new


def search(sample: Sample, tasks: Sequence[Task], seed: int, starts: int, score: Score) -> dict[Task, Run]:
    """The best run of each (k, model). With one start, that is plain EM from k-means."""
    few = thinned(sample.weights)
    if few is None:
        return _contests(sample, tasks, seed, starts, score)
    trial = Sample(sample.rows[few[0]], few[1], [name for _, name in tasks], sample.prior, centred=True)
    trials = _contests(trial, tasks, seed, starts, score)
    # A feature that rarely varies may be constant in the trial rows alone.
    singular = [task for task in tasks if trials[task].status == "singular"]
    rest = [task for task in tasks if task not in singular]
    resumed = spread(lambda task: sample.resume(task[1], trials[task], MOST_STEPS, ROUGH), rest)
    return dict(zip(rest, resumed, strict=True)) | _contests(sample, singular, seed, 1, score)


def _contests(sample: Sample, tasks: Sequence[Task], seed: int, starts: int, score: Score) -> dict[Task, Run]:
    """Every model gets three starts and the leaders' partitions. The leaders get all, then rearrangements."""
    partitions = Partitions(sample, seed)
    ks = sorted({k for k, _ in tasks}, reverse=True)
    numbered = [(k, number) for k in ks for number in range(starts if k > 1 else 1)]
    fresh = dict(zip(numbered, spread(lambda item: partitions.fresh(*item), numbered), strict=True))
    runs: dict[Task, Run] = {}

    def improve(entries: dict[Task, list[Ints]]) -> None:
        def contest(task: Task) -> Run:
            k, name = task
            steps = MOST_STEPS if len(entries[task]) == 1 else _SHORT_STEPS
            trials = [sample.start(name, labels, k, steps, ROUGH) for labels in entries[task]]
            if steps == _SHORT_STEPS:
                trials = [continue_best(trials, lambda run: sample.resume(name, run, MOST_STEPS, ROUGH))]
            return best_of([runs[task], *trials] if task in runs else trials)

        # The longest tasks first, so that the threads finish together.
        order = sorted((task for task in entries if entries[task]), key=lambda task: (task[1][2] == "I", -task[0]))
        runs.update(zip(order, spread(contest, order), strict=True))

    def ranked(k: int) -> list[Task]:
        fitted = [task for task in tasks if task[0] == k and runs[task].status == "ok"]
        return sorted(fitted, key=lambda task: -score(task, runs[task]))

    def too_costly(task: Task) -> bool:
        """Whether a model already fits better than the leader, yet its parameters leave it far behind."""
        leader = next(iter(ranked(task[0])), task)
        if runs[task].loglik <= runs[leader].loglik:
            return False
        return score(leader, runs[leader]) - score(task, runs[task]) > _HOPELESS * sample.total

    improve({task: [fresh[task[0], 0]] for task in tasks})
    if starts == 1:
        return runs
    ks = [k for k in ks if k > 1]
    tasks = [task for task in tasks if task[0] > 1 and not too_costly(task)]
    improve({(k, name): [fresh[k, number] for number in range(1, min(starts, 3))] for k, name in tasks})
    leaders = {k: ranked(k)[:_CONTENDERS] for k in ks}
    entries = {}
    for task in tasks:
        k = task[0]
        entries[task] = [runs[other].labels for other in leaders[k][:2] if other != task]
        if task in leaders[k] or runs[task].status != "ok":
            entries[task] += [fresh[k, number] for number in range(3, starts)]
    improve(entries)
    for turn in range(starts // 4):
        entries = {}
        for k in ks:
            rng, leading = np.random.default_rng([seed, k, starts, turn]), ranked(k)[:2]
            for task in leading:
                entries[task] = [partitions.rearranged(runs[task].labels, k, rng) for _ in range(4)]
        improve(entries)
    return runs
