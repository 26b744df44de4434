import numpy as np

from epiclust.cluster.fit import Fit
from epiclust.evidence.choice import Candidate, choose_method, decide, further_ks, methods_to_fit
from epiclust.evidence.contest import GroupTest
from epiclust.evidence.verdict import Decision, Replication

ROWS = np.arange(60)
THREE_GROUPS = GroupTest(20, False, ROWS, ROWS % 3)
NO_GROUPS = GroupTest(-5, False, ROWS, ROWS % 2)


def candidate(k, replication, **evidence):
    return Candidate(k=k, tested=True, replication=Replication(replication, replication, replication), **evidence)


def apart(k):
    return candidate(k, 1.0, index=1, separate=True, distinct=True, divided=True)


def test_overlapping_groups_are_not_merged_for_a_deeper_gap():
    assert decide([apart(2), candidate(3, 0.9), candidate(4, 0.9)], THREE_GROUPS) == Decision(
        "weak", 3, "groups", False
    )


def test_a_finer_partition_that_does_not_reproduce_yields_to_the_gap():
    assert decide([apart(2), candidate(3, 0.4), candidate(4, 0.4)], THREE_GROUPS).k == 2


def test_a_mixture_does_not_split_distinct_groups_into_more_than_the_test_counts():
    distinct = candidate(3, 1.0, icl=-100, separate=True, distinct=True)
    assert decide([distinct, candidate(4, 0.8, icl=-80)], THREE_GROUPS).k == 3
    assert decide([distinct, candidate(4, 0.8, icl=-80)], GroupTest(20, False, ROWS, ROWS % 4)).k == 4


def test_a_named_index_is_not_overruled():
    assert decide([apart(2), candidate(3, 0.9, index=0)], THREE_GROUPS, index_is_named=True).k == 2


def test_a_continuum_gets_the_finest_partition_that_reproduces():
    decision = decide([candidate(2, 0.95), candidate(3, 0.8), candidate(4, 0.5)], NO_GROUPS)
    assert decision == Decision("none", 3, "finest_reproducible", False)
    assert decide([candidate(2, 0.2), candidate(3, 0.4), candidate(4, 0.3)], NO_GROUPS).reason == "most_replicable"


def test_only_a_nearly_empty_gap_shows_groups_by_itself_and_not_among_shares():
    assert decide([apart(2)], NO_GROUPS).verdict == "supported"
    assert decide([candidate(2, 1.0, separate=True, distinct=True)], NO_GROUPS).verdict == "none"
    assert decide([apart(2)], GroupTest(-5, True, ROWS, ROWS % 2)).verdict == "none"


def test_without_either_test_there_is_no_verdict():
    assert decide([Candidate(k=2, index=0), Candidate(k=3, index=1)], None) == Decision("untested", 3, "index", True)


def test_the_range_grows_twice_for_groups_and_once_for_a_continuum():
    groups, continuum = decide([apart(5), apart(6)], NO_GROUPS), decide([candidate(5, 1), candidate(6, 1)], NO_GROUPS)
    assert further_ks(groups, 6) == further_ks(continuum, 6) == (7, 8, 9, 10)
    assert further_ks(groups, 10)[-1] == 16
    assert further_ks(groups, 16) == further_ks(continuum, 10) == ()
    assert further_ks(decide([candidate(5, 0.2), candidate(6, 0.3)], NO_GROUPS), 6) == ()
    assert further_ks(decide([apart(5), candidate(6, 0.3)], NO_GROUPS), 6) == ()


def test_auto_prefers_the_model_unless_k_means_is_clearly_closer_or_enough():
    assert methods_to_fit("measurements", NO_GROUPS) == ("kmeans",)
    assert methods_to_fit("categories", THREE_GROUPS) == ("latent_class", "kmeans")
    right, wrong = {3: Fit(ROWS % 3, {})}, {3: Fit(ROWS // 20, {})}
    near = {3: Fit(np.where(ROWS < 9, 0, ROWS % 3), {})}
    assert choose_method({"gmm": near, "kmeans": near}, "measurements", THREE_GROUPS, np.ones(60)).method == "gmm"
    assert choose_method({"gmm": right, "kmeans": right}, "measurements", THREE_GROUPS, np.ones(60)).method == "kmeans"
    assert choose_method({"gmm": wrong, "kmeans": near}, "measurements", THREE_GROUPS, np.ones(60)).method == "kmeans"


def test_groups_counted_on_coarse_columns_do_not_overrule_a_gap():
    test = GroupTest(20, False, ROWS, ROWS % 3, coarse=True)
    assert decide([apart(2), candidate(3, 0.9, index=0, separate=True)], test).k == 2


def test_one_cluster_is_kept_if_it_was_offered_and_no_cut_reproduces():
    assert decide([Candidate(k=1), candidate(2, 0.3)], NO_GROUPS).k == 1
    assert decide([Candidate(k=1), candidate(2, 0.9)], NO_GROUPS).k == 2
