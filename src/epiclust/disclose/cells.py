"""Which cells of a dataset's tables may be shown, given all that have been shown before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.disclose.audit import FEWEST, Audit
from epiclust.disclose.pooling import is_few
from epiclust.estimate.variables import Described, Variable

# A value gives full cover to another once it lies this many standard deviations from the commonest or the lowest.
_FULL_COVER = 1 / 3
_MOST_HIDDEN_BESIDE_A_ZERO = 2


@dataclass(frozen=True)
class Grouping:
    """`index` has each row's group, or −1. Of a group whose size is not `shown`, nothing is."""

    name: str
    index: Ints
    shown: np.ndarray


@dataclass(eq=False)
class _Account:
    """One audit as it grows."""

    audit: Audit


class Cells:
    """A cell is shown if no sum or difference of it and the cells before it is a total over fewer than five people.

    So ask first for the tables that matter most. `linked` variables are counted against each other in some table.
    """

    def __init__(self, described: Described, cross_tabulated: Sequence[str], linked: Sequence[str]) -> None:
        self.size, self._cross_tabulated = len(described.values), cross_tabulated
        self._sizes = _Account(Audit.of(np.ones(self.size)))
        self._families = _families(described, linked)
        self._accounts: dict[str, list[_Account]] = {}
        self._groupings: list[Grouping] = []
        self._decided: dict[tuple[str, str], np.ndarray] = {}
        self.everyone = self.grouping("everyone", np.zeros(self.size, dtype=np.int64))

    def grouping(self, name: str, index: Ints) -> Grouping:
        """Groups whose sizes are shown. Declare them all before asking for any cell."""
        self._sizes.audit, labels = self._sizes.audit.split(index + 1)
        shown = np.zeros(index.max() + 1, dtype=bool)
        for group in np.argsort(-np.bincount(index[index >= 0]), kind="stable"):
            shown[group] = _release([(self._sizes, labels == group + 1)])
        self._groupings.append(Grouping(name, index, shown))
        return self._groupings[-1]

    def shown(self, variable: Variable, values: Floats, grouping: Grouping) -> np.ndarray:
        """Levels × groups, with a last row for the gaps and a last column for all rows. A number has one row."""
        return np.column_stack([self._decide(variable, values, one) for one in (self.everyone, grouping)][::-1])

    def shows_count(self, name: str, flags: np.ndarray, sources: Sequence[str] = ()) -> bool:
        """Whether to show how many rows are flagged."""
        return bool(self._decide(Variable.flag(name, sources=sources), flags.astype(float), self.everyone)[1, 0])

    def shown_so_far(
        self, variable: Variable, values: Floats, grouping: Grouping, steps: Ints, size: int
    ) -> np.ndarray:
        """Groups × steps: whether to show how many of a flag's rows have come by each of `size` steps.

        `steps` has the one at which each flagged row comes, and `size` for every other row.
        """
        allowed, accounts = self.shown(variable, values, grouping)[1, :-1], self._accounts[variable.name]
        labels = {}
        for account in accounts:
            account.audit, labels[account] = account.audit.split((grouping.index + 1) * (size + 1) + steps)
        shown = np.zeros((len(allowed), size), dtype=bool)
        for group in np.flatnonzero(allowed):
            first = (group + 1) * (size + 1)
            for step in range(size):
                sets = [(account, (own >= first) & (own <= first + step)) for account, own in labels.items()]
                shown[group, step] = _release(sets)
        return shown

    def _decide(self, variable: Variable, values: Floats, grouping: Grouping) -> np.ndarray:
        if (key := (variable.name, grouping.name)) not in self._decided:
            if variable.name not in self._accounts:
                self._accounts[variable.name] = self._open(variable, values)
            if variable.kind != "number" and self._leaves_a_uniform_rest(variable, values, grouping):
                grouping = replace(grouping, shown=np.zeros_like(grouping.shown))
            self._decided[key] = _shown_cells(variable, values, grouping, self._accounts[variable.name])
        return self._decided[key]

    def _leaves_a_uniform_rest(self, variable: Variable, values: Floats, grouping: Grouping) -> bool:
        """Whether a group and a like one shown before differ by people who all have one level, as their counts say."""
        for other in self._groupings[1:]:
            if (before := self._decided.get((variable.name, other.name))) is None:
                continue
            shape = (len(grouping.shown) + 1, len(other.shown) + 1, len(before))
            cells = np.ravel_multi_index((grouping.index + 1, other.index + 1, variable.positions(values)), shape)
            # Without the gaps, and with a first row and column for those in no group.
            both = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)[..., :-1]
            ours, theirs = both.sum(axis=1), both.sum(axis=0)
            for group, like in enumerate(both[1:, 1:].sum(axis=2).argmax(axis=1) + 1, 1):
                gained, lost = ours[group] - both[group, like], theirs[like] - both[group, like]
                is_near = FEWEST <= gained.sum() + lost.sum() < both[group, like].sum()
                if is_near and before[:, like - 1].any() and (_is_uniform(gained, lost) or _is_uniform(lost, gained)):
                    return True
        return False

    def _open(self, variable: Variable, values: Floats) -> list[_Account]:
        present = (~np.isnan(values)).astype(np.float64)
        accounts = [_Account(Audit.of(present))]
        if variable.kind == "number":
            return [*accounts, _Account(Audit.of(_cover(values)))]
        if variable.name in self._cross_tabulated and not present.all():
            accounts.append(_Account(Audit.of(np.ones(self.size))))
        accounts += [account for sources, account in self._families if sources.intersection(variable.sources)]
        # Sizes are known whether or not this variable is ever tabulated by them.
        for account in accounts:
            for grouping in self._groupings:
                account.audit, labels = account.audit.split(grouping.index + 1)
                for group in np.flatnonzero(grouping.shown):
                    _release([(account, labels == group + 1)])
        return accounts


def _is_uniform(gained: Ints, lost: Ints) -> bool:
    """Whether all who were gained have one level, which none of the lost has."""
    return np.count_nonzero(gained) == 1 and lost[gained.argmax()] == 0


def _release(sets: Sequence[tuple[_Account, np.ndarray]]) -> bool:
    """Enter every set in its account, or none of them."""
    audits: dict[_Account, Audit] = {}
    for account, chosen in sets:
        extended = audits.get(account, account.audit).releasing(chosen)
        if extended is None:
            return False
        audits[account] = extended
    for account, audit in audits.items():
        account.audit = audit
    return True


def _shown_cells(variable: Variable, values: Floats, grouping: Grouping, accounts: list[_Account]) -> np.ndarray:
    levels = 1 if variable.kind == "number" else len(variable.levels) + 1
    level = np.zeros(len(values), dtype=np.int64) if levels == 1 else variable.positions(values)
    cells = (grouping.index + 1) * levels + level
    counts = np.bincount(cells, minlength=(len(grouping.shown) + 1) * levels).reshape(-1, levels)[1:].T
    labels = {}
    for account in accounts:
        account.audit, labels[account] = account.audit.split(cells)
    shown = np.zeros(counts.shape, dtype=bool)
    # Larger groups and cells go first, so that the smallest is the one hidden to cover another.
    for group in np.argsort(-counts.sum(axis=0), kind="stable"):
        whole = [(account, labels[account] // levels == group + 1) for account in accounts]
        if grouping.shown[group] and _release(whole):
            for position in np.argsort(-counts[:, group], kind="stable"):
                cell = (group + 1) * levels + position
                shown[position, group] = _release([(account, labels[account] == cell) for account in accounts])
    # If no hidden cell could be empty, five of them that add up to five would each be one.
    hidden = ~shown & grouping.shown
    crowded = np.maximum(hidden.sum(axis=0), hidden.sum(axis=1, keepdims=True)) > _MOST_HIDDEN_BESIDE_A_ZERO
    shown &= ~(crowded & (counts == 0))
    # The zeros of a rare level would point to the group that has it.
    shown[is_few(counts.sum(axis=1)) & (np.arange(levels) < len(variable.levels))] = False
    if variable.kind == "flag":
        shown[:2] = shown[:2].all(axis=0)
    return shown


def _cover(values: Floats) -> Floats:
    """Zeros hide nobody's amount, and amounts near zero hardly hide a large one."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    floor = distinct[counts.argmax()] if 2 * counts.max() > counts.sum() else distinct[0]
    reach = _FULL_COVER * np.nanstd(values) or 1.0
    return np.nan_to_num(np.minimum(np.abs(values - floor) / reach, 1))


def _nested_flags(described: Described) -> list[list[str]]:
    """Pairs such as HIV and its treatment, whose counts a reader would subtract, since the one implies the other."""
    names = [variable.name for variable in described.variables if variable.kind == "flag"]
    holders = np.array([described[name][0].positions(described[name][1]) == 1 for name in names], dtype=np.float64)
    holders = holders.reshape(len(names), len(described.values))
    both = holders @ holders.T
    is_within = (both == np.diag(both)[:, None]) & (both >= FEWEST) & ~np.eye(len(names), dtype=bool)
    return [[names[inner], names[outer]] for inner, outer in zip(*np.nonzero(is_within), strict=True)]


def _families(described: Described, linked: Sequence[str]) -> list[tuple[set[str], _Account]]:
    """One account for each set of categorical variables that share a column, or that are counted against each other."""
    families: list[tuple[set[str], set[str]]] = [(described.sources(linked), set(linked))]
    families += [(described.sources(pair), set(pair)) for pair in _nested_flags(described)]
    for variable in described.variables:
        if variable.kind != "number":
            related = [family for family in families if family[0].intersection(variable.sources)]
            families = [family for family in families if family not in related]
            sources = set(variable.sources).union(*(family[0] for family in related))
            families.append((sources, {variable.name}.union(*(family[1] for family in related))))
    accounts = []
    for sources, names in families:
        if names:
            complete = np.logical_and.reduce([~np.isnan(described[name][1]) for name in sorted(names)])
            accounts.append((sources, _Account(Audit.of(complete.astype(np.float64)))))
    return accounts
