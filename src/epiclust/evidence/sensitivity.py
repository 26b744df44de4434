"""How far the partition moves when a variable, the coding, the seed or the tie-breaking changes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.evidence.agreement import adjusted_rand
from epiclust.evidence.changes import Change, Kind
from epiclust.evidence.refit import Sample, refit, working_sample
from epiclust.methods import METHODS
from epiclust.parallel import spread


def sensitivity(
    procedure: Procedure,
    sample: Sample,
    k: int,
    fit: Fit,
    *,
    leave_out: Mapping[str, Sequence[int] | Ints],
    recodings: Mapping[str, Floats],
    seeds: int = 3,
) -> list[Change]:
    """`leave_out` maps a name to the columns to drop, and `recodings` to another matrix of the same rows.
    A change after which k clusters cannot be fitted is left out.
    """
    procedure, working, rows = working_sample(procedure, sample)

    def labels_of(changed: Procedure, x: Floats) -> Ints | None:
        return refit(changed, {k: fit}, x, working.weights).get(k)

    # Refitted where the changes are, so that the sampling or fewer starts do not count as sensitivity.
    like_changes = len(rows) >= np.count_nonzero(sample.weights) and not fit.resample_options
    baseline = fit.labels[rows] if like_changes else labels_of(procedure, working.x)
    if baseline is None:
        return []

    def compare(change: tuple[Kind, str, Procedure]) -> Change | None:
        kind, name, changed = change
        x = recodings[name][rows] if kind == "coding" else working.x
        if kind == "variable":
            x = np.delete(x, leave_out[name], axis=1)
        labels = labels_of(changed, np.ascontiguousarray(x, dtype=np.float64)) if x.size else None
        return None if labels is None else Change(kind, name, adjusted_rand(baseline, labels))

    changes: list[tuple[Kind, str, Procedure]] = [("variable", name, procedure) for name in leave_out]
    changes += [("coding", name, procedure) for name in recodings]
    is_tree = METHODS[procedure.method].is_tree
    for seed in range(procedure.seed + 1, procedure.seed + 1 + seeds):
        if is_tree:
            tied = replace(procedure, options=procedure.options | {"tie_seed": seed})
            changes.append(("ties", f"tie order {seed}", tied))
        if not is_tree or procedure.som is not None:
            changes.append(("seed", f"seed {seed}", replace(procedure, seed=seed)))
    return [result for result in spread(compare, changes) if result]
