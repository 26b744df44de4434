import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from support import entry, results_of, shareable_text, three_groups

from epiclust import load_results
from epiclust.evaluate.privacy import cells_to_hide, groups_to_pool, is_small
from epiclust.spatial.bins import bin_points


@pytest.mark.parametrize("seed", range(60))
def test_no_small_count_can_be_worked_out_from_the_totals(seed):
    rng = np.random.default_rng(seed)
    counts = rng.choice([0, 1, 2, 4, 5, 9, 40], (rng.integers(2, 5), rng.integers(1, 5)))
    counts[rng.integers(len(counts))] += 5 * (counts.sum(axis=0) < 5)
    hidden = cells_to_hide(counts)
    assert hidden[:, :-1][is_small(counts)].all()
    assert hidden[:, -1][is_small(counts.sum(axis=1))].all()
    levels, groups = np.indices(counts.shape).reshape(2, -1)
    known = [groups == group for group in set(groups)] + [levels == level for level in np.flatnonzero(~hidden[:, -1])]
    known = np.array(known + list(np.eye(counts.size, dtype=bool)[~hidden[:, :-1].ravel()]), dtype=float)
    for cell in np.eye(counts.size)[is_small(counts).ravel()]:
        lowest, highest = (sign * linprog(sign * cell, A_eq=known, b_eq=known @ counts.ravel()).fun for sign in (1, -1))
        assert lowest < 0.5 or highest > 4.5


def test_small_clusters_are_pooled_until_they_can_be_shown():
    assert groups_to_pool(np.array([50, 20, 6, 2])).tolist() == [False, False, True, True]
    assert groups_to_pool(np.array([50, 4, 3])).tolist() == [False, True, True]
    assert not groups_to_pool(np.array([50, 5])).any()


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
    table.loc[:1, "a"] = [90.5, 91.5]
    table["rare"] = np.where(np.arange(300) % 100 == 7, "yes", "no")
    dataset = entry(
        tmp_path,
        table,
        geometry={"x": "x", "y": "y", "crs": "EPSG:32616"},
        filters=[{"drop": f"id == {int(table['id'][9])}"}, f"x != {table['x'][10]}"],
        describe=["x"],
        cross_tables=["rare"],
        outcomes=["rare"],
        analyses={"main": {"k": 4}, "tree": {"method": "ward", "k": 4}},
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
