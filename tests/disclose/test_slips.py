"""Ways in which one person could show that take knowing what the columns mean."""

import numpy as np
import pytest
from support import artifact, entry, planned, three_groups


def released(folder, table, **settings):
    return artifact(folder, planned(folder, entry(folder, table, **settings)).datasets["d"].disclose)


@pytest.mark.parametrize("rule", [{"keep": 'street != "14 Acacia Avenue"'}, {"drop": 'street == "14 Acacia Avenue"'}])
def test_a_filter_keeps_its_text_to_itself_however_many_it_removes(tmp_path, rule):
    table = three_groups().assign(street=["14 Acacia Avenue"] * 6 + ["Elsewhere"] * 84)
    flow = released(tmp_path, table, filters=[rule]).overview.flow
    assert flow[-1].remaining == 84
    assert "Acacia" not in repr(flow)


def test_a_mean_that_is_mostly_one_persons_is_hidden_with_its_contrast(tmp_path):
    table = three_groups(120).assign(cost=np.random.default_rng(0).gamma(9, 300, 120))
    table.loc[table["group"].eq(1).idxmax(), "cost"] = 412_345
    clusters = released(tmp_path, table, outcomes=["cost"]).findings["main"].clusters
    assert clusters.profile.query("variable == 'cost'")["suppressed"].tolist() == [False, True, False, True]
    assert clusters.contrasts.groupby("group")["suppressed"].all().to_dict() == {1: True, 2: False}


def test_two_counts_do_not_give_the_one_person_who_is_ill_and_untreated(tmp_path):
    table = three_groups(200).assign(hiv=(np.arange(200) < 60) * 1, art=(np.arange(200) < 59) * 1)
    ill, treated = released(tmp_path, table, cross_tables=["hiv", "art"]).findings["main"].clusters.cross_tables
    assert ill["count"].notna().any()
    assert not (ill["count"] - treated["count"]).abs().eq(1).any()


def test_zeros_do_not_point_to_the_cluster_of_a_rare_flag(tmp_path):
    table = three_groups(200).assign(rare=(np.arange(200) == 0) * 1)
    profile = released(tmp_path, table, describe=["rare"]).findings["main"].clusters.profile
    assert profile.query("variable == 'rare'")["suppressed"].all()
