import pandas as pd
from support import built, checksums, entry, planned, rules_run, snakemake, three_groups

SMALL = {"geometries": ["ellipsoids"], "variables": 3, "starts": 5, "separation": 0.3}


def test_a_simulation_reuses_its_shards_and_does_not_depend_on_them(tmp_path):
    snakemake(tmp_path, {"simulations": {"s": SMALL | {"replicates": 3, "shard_size": 3}}})
    output = snakemake(tmp_path, {"simulations": {"s": SMALL | {"replicates": 6, "shard_size": 3}}})
    assert rules_run(output).count("simulate") == 1
    whole = planned(tmp_path, entry(tmp_path), simulations={"s": SMALL | {"replicates": 6}}).simulations["simulation/s"]
    assert checksums(tmp_path / "results/simulation/s/tables") == checksums(built(tmp_path, whole) / "tables")
    assert pd.read_csv(tmp_path / "results/simulation/s/tables/ari.csv")["mean"].min() > 0.9


def test_the_timed_comparison_covers_every_method_and_share(tmp_path):
    results = built(
        tmp_path,
        planned(tmp_path, entry(tmp_path, three_groups(400), rows="places")).comparisons["comparison/d"],
    )
    runs = pd.read_csv(results / "tables/kmeans.csv")
    assert runs.groupby(["data", "method"])["percent"].nunique().tolist() == [10] * 6
    assert runs.query("percent == 100 and data == 'raw'")["mse_db"].min() < -6


def test_the_timed_comparison_leaves_out_shares_too_small_for_k(tmp_path):
    dataset = entry(tmp_path, three_groups(30), analyses={"main": {"k": [4, 5, 6]}})
    results = built(tmp_path, planned(tmp_path, dataset).comparisons["comparison/d"])
    percents = set(pd.read_csv(results / "tables/kmeans.csv")["percent"])
    assert 10 not in percents
    assert {50, 100} <= percents
    assert "k = 5" in (results / "report.html").read_text(encoding="utf-8")
