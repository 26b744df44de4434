"""The search for the best fit of each Gaussian model and k: most starts go to the models that may win."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.kmeans import kmeans
from epiclust.cluster.mixtures.blocks import Run
from epiclust.cluster.mixtures.gmm_models import Sample
from epiclust.cluster.mixtures.rounds import FINE, MOST_STEPS, ROUGH, best_of, continue_best, rounds_of, thinned
from epiclust.parallel import spread

Task = tuple[int, str]
# Larger is better, and a run that is not "ok" scores −inf.
Score = Callable[[Task, Run], float]
_SHORT_STEPS = 8
_ROUND_ENDS = (1, 3, 6)
_CONTENDERS = 3
_KMEANS_STARTS = 5
# A gap in BIC, per row, that no better start would close.
_HOPELESS = 4.0
# A gap in BIC, per row, that two rough runs to the same maximum seldom show.
_CLEAR_GAIN = 2 * ROUGH


@dataclass
class Partitions:
    """Starting partitions of a sample's rows. Each kind finds optima that the others miss."""

    sample: Sample
    seed: int

    @cached_property
    def points(self) -> Floats:
        """The rows with unit variances."""
        offsets = self.sample.rows - np.average(self.sample.rows, axis=0, weights=self.sample.weights)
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
        members = labels == gone
        labels = labels.copy()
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
        chosen = offsets[rng.integers(len(members))]
        kind = rng.integers(3)
        share = 0.5 if kind == 0 else rng.uniform(0.1, 0.5)
        if kind == 0:
            direction = np.einsum("i,ij->j", np.einsum("ij,j->i", offsets, chosen), offsets)
            order = np.einsum("ij,j->i", offsets, direction)
        elif kind == 1:
            order = -(offsets**2).sum(axis=1)
        else:
            order = ((offsets - chosen) ** 2).sum(axis=1)
        labels[members[np.argsort(order, kind="stable")[: int(np.ceil(share * len(members)))]]] = new


def search(sample: Sample, tasks: Sequence[Task], seed: int, starts: int, score: Score) -> dict[Task, Run]:
    """The best run of each (k, model). With one start, that is plain EM from k-means."""
    finals = {k: _Final(sample, score) for k, _ in tasks}
    for improved in _rounds_on_all_rows(sample, tasks, seed, starts, score):
        for task, run in improved.items():
            finals[task[0]].unfinished[task] = run
        spread(_Final.finish_leaders, finals.values())
    return {task: finals[task[0]].best_run(task) for task in tasks}


class _Final:
    """The runs of one k. A finished run is never dropped and the best run is a finished one, so rounds only gain."""

    def __init__(self, sample: Sample, score: Score) -> None:
        self.sample = sample
        self.score = score
        self.unfinished: dict[Task, Run] = {}
        self.finished: list[tuple[Task, Run]] = []
        self.bar = -np.inf

    def finish_leaders(self) -> None:
        while self.unfinished:
            task, run = max(self.unfinished.items(), key=lambda entry: self.score(*entry))
            if self.score(task, run) <= self.bar:
                return
            del self.unfinished[task]
            final = self.sample.resume(task[1], run, MOST_STEPS, FINE)
            self.finished.append((task, final))
            # Finishing can gain much, so a rival need only beat this run as it stood before.
            clearly_better = self.score(task, run) + _CLEAR_GAIN * self.sample.total
            self.bar = max(self.bar, min(clearly_better, self.score(task, final)))

    def best_run(self, task: Task) -> Run:
        runs = [run for owner, run in (*self.finished, *self.unfinished.items()) if owner == task]
        return max(runs, key=lambda run: self.score(task, run))


def _rounds_on_all_rows(
    sample: Sample, tasks: Sequence[Task], seed: int, starts: int, score: Score
) -> Iterator[dict[Task, Run]]:
    """The runs that each round improves. A large table's rounds are held on some of its rows."""
    few = thinned(sample.weights)
    if few is None:
        yield from _Contest(sample, tasks, seed, score).rounds(starts)
        return
    trial = Sample(sample.rows[few.rows], few.weights, [name for _, name in tasks], sample.prior)
    rounds = _Contest(trial, tasks, seed, score).rounds(starts)

    def resumed(trials: dict[Task, Run]) -> dict[Task, Run]:
        runs = spread(lambda task: sample.resume(task[1], trials[task], MOST_STEPS, ROUGH), trials)
        return dict(zip(trials, runs, strict=True))

    def may_lead(task: Task, run: Run) -> bool:
        """Whether the model would lead if its gain on the trial rows held on all of them."""
        if runs[task].status != "ok" or trials[task].status != "ok":
            return run.status == "ok"
        gain = score(task, run) - score(task, trials[task])
        lead = max(score(other, runs[other]) for other in tasks if other[0] == task[0])
        return score(task, runs[task]) + gain > lead + _CLEAR_GAIN * sample.total

    trials = next(rounds)
    # A feature that rarely varies may be constant in the trial rows alone.
    singular = [task for task in tasks if trials[task].status == "singular"]
    runs = resumed({task: run for task, run in trials.items() if task not in singular})
    runs |= next(_Contest(sample, singular, seed, score).rounds(1))
    yield runs
    for improved in rounds:
        promising = {task: run for task, run in improved.items() if may_lead(task, run)}
        trials |= promising
        better = {task: run for task, run in resumed(promising).items() if run.merit > runs[task].merit}
        runs |= better
        yield better


class _Contest:
    """Every model gets three starts and the leaders' partitions. The leaders get the rest, and rearrangements."""

    def __init__(self, sample: Sample, tasks: Sequence[Task], seed: int, score: Score) -> None:
        self.sample = sample
        self.tasks = tasks
        self.score = score
        self.partitions = Partitions(sample, seed)
        self.runs: dict[Task, Run] = {}

    def rounds(self, starts: int) -> Iterator[dict[Task, Run]]:
        """The runs that each round improves."""
        self._try_fresh(self.tasks, range(1))
        yield dict(self.runs)
        tasks = [task for task in self.tasks if task[0] > 1 and not self._too_costly(task)]
        ks = sorted({k for k, _ in tasks})
        for numbers in rounds_of(starts, _ROUND_ENDS)[1:]:
            before = dict(self.runs)
            if numbers.start == 1:
                self._try_fresh(tasks, numbers)
                self._try_leaders_labels(tasks)
            else:
                failed = [task for task in tasks if self.runs[task].status != "ok"]
                self._try_fresh(failed + [task for k in ks for task in self._ranked(k)[:_CONTENDERS]], numbers)
                for turn in numbers[::3]:
                    self._try_rearranging(ks, turn)
            yield {task: run for task, run in self.runs.items() if run is not before[task]}

    def _try_fresh(self, tasks: Sequence[Task], numbers: range) -> None:
        numbered = [(k, number) for k in sorted({k for k, _ in tasks}, reverse=True) for number in numbers]
        fresh = dict(zip(numbered, spread(lambda item: self.partitions.fresh(*item), numbered), strict=True))
        self._improve({task: [fresh[task[0], number] for number in numbers] for task in tasks})

    def _try_leaders_labels(self, tasks: Sequence[Task]) -> None:
        leaders = {k: self._ranked(k)[:2] for k in {k for k, _ in tasks}}
        rivals = {task: [other for other in leaders[task[0]] if other != task] for task in tasks}
        self._improve({task: [self.runs[other].labels for other in rivals[task]] for task in tasks})

    def _try_rearranging(self, ks: Sequence[int], turn: int) -> None:
        entries = {}
        for k in ks:
            rng = np.random.default_rng([self.partitions.seed, k, turn, 1])
            for task in self._ranked(k)[:2]:
                entries[task] = [self.partitions.rearranged(self.runs[task].labels, k, rng) for _ in range(4)]
        self._improve(entries)

    def _improve(self, entries: dict[Task, list[Ints]]) -> None:
        def contest(task: Task) -> Run:
            k, name = task
            steps = MOST_STEPS if len(entries[task]) == 1 else _SHORT_STEPS
            trials = [self.sample.start(name, labels, k, steps, ROUGH) for labels in entries[task]]
            if steps == _SHORT_STEPS:
                trials = [continue_best(trials, lambda run: self.sample.resume(name, run, MOST_STEPS, ROUGH))]
            return best_of([self.runs[task], *trials] if task in self.runs else trials)

        # The longest tasks first, so that the threads finish together.
        order = sorted((task for task in entries if entries[task]), key=lambda task: (task[1][2] == "I", -task[0]))
        self.runs.update(zip(order, spread(contest, order), strict=True))

    def _ranked(self, k: int) -> list[Task]:
        fitted = [task for task in self.tasks if task[0] == k and self.runs[task].status == "ok"]
        return sorted(fitted, key=lambda task: -self.score(task, self.runs[task]))

    def _too_costly(self, task: Task) -> bool:
        """Whether a model already fits better than the leader, yet its parameters leave it far behind."""
        leader = next(iter(self._ranked(task[0])), task)
        if self.runs[task].status != "ok" or self.runs[task].loglik <= self.runs[leader].loglik:
            return False
        gap = self.score(leader, self.runs[leader]) - self.score(task, self.runs[task])
        return gap > _HOPELESS * self.sample.total
