import json
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from support import entry, results_of, shareable_text, three_groups

from epiclust import load_results
from epiclust.disclose.audit import Audit
from epiclust.disclose.grid import bin_points
from epiclust.disclose.pooling import to_pool


@pytest.mark.parametrize("seed", range(40))
def test_no_sum_or_difference_of_released_totals_is_over_a_few_people(seed):
    rng, size = np.random.default_rng(seed), 14
    audit, released = Audit.of(np.ones(size)), []
    for _ in range(8):
        near_the_last = released and rng.random() < 0.5
        members = released[-1] ^ (rng.random(size) < 0.25) if near_the_last else rng.random(size) < 0.6
        audit, labels = audit.split(members.astype(np.int64))
        if members.any() and (extended := audit.releasing(labels == 1)):
            audit = extended
            released.append(members)
    sets = np.array(released, dtype=float)
    # Some combination is zero on all but four people only if the totals lose rank without those four.
    without = np.array([np.delete(sets, four, axis=1) for four in combinations(range(size), 4)])
    assert (np.linalg.matrix_rank(without) == np.linalg.matrix_rank(sets)).all()


def test_small_clusters_are_pooled_until_they_can_be_shown():
    assert to_pool(np.array([50, 20, 6, 2])).tolist() == [False, False, True, True]
    assert to_pool(np.array([50, 4, 3])).tolist() == [False, True, True]
    assert not to_pool(np.array([50, 5])).any()


def test_map_squares_hold_five_people_and_do_not_follow_any_one():
    xy = np.random.default_rng(0).normal(500_000, 3000, (2000, 2))
    bins = bin_points(xy)
    assert np.bincount(bins.cells[bins.cells >= 0]).min() >= 5
    assert all(bound % 250 == 0 for square in bins.squares for bound in square.bounds)


def test_what_is_safe_to_pass_on_holds_no_id_place_or_small_count(tmp_path):
    rng = np.random.default_rng(1)
    table = three_groups(300).assign(
        x=rng.uniform(440_000, 444_000, 300).round(1), y=rng.uniform(4_630_000, 4_634_000, 300).round(1)
    )
    table.loc[:1, ["a", "b", "c"]] = [[45.5, 45, 45], [46.5, 46, 46]]
    table["rare"] = np.where(np.arange(300) % 100 == 7, "yes", "no")
    dataset = entry(
        tmp_path,
        table,
        geometry={"x": "x", "y": "y", "crs": "EPSG:32616"},
        filters=[{"drop": f"id == {int(table['id'][9])}"}, f"x != {table['x'][10]}"],
        describe=["x"],
        cross_tables=["rare"],
        outcomes=["rare"],
        analyses={"main": {"method": "ward", "k": 4, "min_size": 1}, "tree": {"method": "ward", "k": 4}},
    )
    results = results_of(tmp_path, dataset)
    text, found = shareable_text(results), load_results(results)
    secrets = [
        *(key.lstrip("0") for key in table["id"]),
        *(f"{value:.0f}" for value in [*table["x"], *table["y"]]),
    ]
    assert not set(secrets) & set(re.findall(r"\d+", text.replace(",", "")) + re.findall(r"\d+", text))
    assert found.confidential["main.clusters"]["rows"].min() == 2
    assert found.confidential["main.cross_table_1"].query("level == 'yes' and cluster == 'all'")["count"].item() == 3
    counts = pd.concat(
        [frame[name] for frame in found.tables.values() for name in ("rows", "count", "outliers") if name in frame]
    )
    assert counts.notna().sum() > 5
    assert not counts.between(1, 4).any()
    assert found.tables["main.profiles"].query("variable == 'rare'")["mean"].isna().all()
    for analysis in json.loads((results / "summary.json").read_text(encoding="utf-8"))["analyses"].values():
        assert min(analysis["sizes"].values()) >= 5
    assert (results / "confidential/main.map_clusters.png").exists()
