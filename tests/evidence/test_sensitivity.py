import numpy as np
import planted
import pytest

from epiclust.cluster.procedure import Procedure
from epiclust.evidence import refit
from epiclust.evidence.resampling import Sample
from epiclust.evidence.sensitivity import sensitivity


def changes(x, method, k, **options):
    procedure, sample = Procedure(method, (k,)), Sample(x, np.ones(len(x)))
    found = sensitivity(procedure, sample, k, procedure.fit(x, sample.weights)[k], **options)
    return {(one.kind, one.name): one.ari for one in found}


@pytest.mark.parametrize("most_rows", [150, 4000])
def test_only_the_feature_that_holds_the_clusters_matters(monkeypatch, most_rows):
    monkeypatch.setattr(refit, "MOST_ROWS", most_rows)
    x, _ = planted.one_feature(0, separation=12)
    leave_out = {"signal": [0], "noise": [1, 2], "everything": list(range(6))}
    found = changes(x, "kmeans", 2, leave_out=leave_out, recodings={"doubled": 2 * x, "flat": 0 * x}, seeds=1)
    assert found == {
        ("variable", "signal"): pytest.approx(0, abs=0.05),
        ("variable", "noise"): 1,
        ("coding", "doubled"): 1,
        ("seed", "seed 1"): 1,
    }


def test_ties_move_a_tree_of_flags_but_not_one_of_measurements():
    flags = changes(planted.correlated_flags(0)[0], "flexible", 5, leave_out={}, recodings={})
    measured = changes(planted.correlated_normal(0)[0], "flexible", 5, leave_out={}, recodings={})
    assert [kind for kind, _ in flags] == ["ties"] * 3
    assert max(flags.values()) < 0.95
    assert min(measured.values()) == 1
