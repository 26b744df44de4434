"""The verdict as a user meets it: from a config to the results."""

import numpy as np
import pandas as pd
import planted
import pytest
from sklearn.metrics import adjusted_rand_score
from support import NO_EVIDENCE, artifact, entry, evaluation, planned, results_of

from epiclust import load_results
from epiclust.report.sections.verdict import why_this_k

SOME_EVIDENCE = NO_EVIDENCE | {"bootstraps": 10, "nulls": 19}


def study(folder, x, analysis, evidence=SOME_EVIDENCE, others=None, **settings):
    features = pd.DataFrame(x).add_prefix("v")
    table = features.assign(id=range(len(x)), **(others or {}))
    return entry(folder, table, features=list(features), evidence=evidence, analyses={"main": analysis}, **settings)


def key_findings(report):
    return report.read_text(encoding="utf-8").partition('<section id="verdict"')[2].partition("</section>")[0]


def test_noise_is_not_to_be_interpreted_and_its_outcomes_do_not_lead(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 8))
    ill = (x.sum(axis=1) + rng.normal(size=300) > 0).astype(int)
    results = results_of(tmp_path, study(tmp_path, x, {"method": "auto"}, others={"ill": ill}, outcomes=["ill"]))
    about = load_results(results).summary["analyses"]["main"]
    assert (about["method"], about["verdict"], about["reproducible"]) == ("k-means", "none", False)
    assert 0 <= about["replication"] < 0.4
    assert about["advice"].startswith("Do not interpret")
    for report in (results / "report.html", results / "confidential/report.html"):
        assert "between the clusters (crude" not in key_findings(report)
        assert "outcomes are not among the key findings" in key_findings(report)


def test_a_continuum_comes_with_its_loadings_and_scores(tmp_path):
    rng = np.random.default_rng(0)
    trait = rng.normal(size=400)
    x = np.outer(trait, [2, 1.5, -2, 0]) + rng.normal(size=(400, 4))
    dataset = study(tmp_path, x, {"k": 2}, others={"band": np.array(list("abc"))[np.digitize(x[:, 3], [-1, 1])]})
    results = results_of(tmp_path, dataset | {"features": ["v0", "v1", "v2", "band"]})
    about = load_results(results).summary["analyses"]["main"]
    assert about["verdict"] == "none"
    scores = pd.read_csv(results / "continuum.csv")["main.component1"]
    assert abs(np.corrcoef(scores, trait)[0, 1]) > 0.9
    between = scores.groupby(np.digitize(x[:, 3], [-1, 1])).transform("mean").std(ddof=0)
    expected = [*(np.corrcoef(scores, column)[0, 1] for column in x.T[:3]), between]
    exact = pd.read_csv(results / "confidential/main.loadings.csv")["component1"]
    assert exact.tolist() == pytest.approx(expected, abs=1e-4)
    shared = pd.read_csv(results / "tables/main.loadings.csv")["component1"]
    assert shared.tolist() == pytest.approx(expected, abs=0.1)
    assert (20 * shared).tolist() == pytest.approx((20 * shared).round().tolist())


@pytest.mark.parametrize(("analysis", "ks", "at_edge"), [({}, [8], False), ({"k": [2, 3, 4]}, [2, 3, 4], True)])
def test_only_the_default_range_grows(tmp_path, analysis, ks, at_edge):
    x = 12 * np.eye(8)[np.arange(320) % 8] + np.random.default_rng(0).normal(size=(320, 8))
    partition = artifact(tmp_path, evaluation(tmp_path, study(tmp_path, x, analysis)))
    assert partition.numbers.max() in ks
    assert ("a larger one may do better" in why_this_k(partition.evidence)) == at_edge


def test_a_mixtures_table_of_fit_covers_the_range_that_grew(tmp_path):
    x = 12 * np.eye(7)[np.arange(210) % 7] + np.random.default_rng(0).normal(size=(210, 7))
    dataset = study(tmp_path, x, {"method": "gmm", "models": ["EII"]})
    findings = artifact(tmp_path, planned(tmp_path, dataset).datasets["d"].estimates["main"]).findings
    assert findings.fitting.evidence.k == 7
    assert [fit.k for fit in findings.classes.table.fits] == list(range(1, 11))


def test_auto_takes_a_mixture_for_long_groups_that_k_means_would_cut_across(tmp_path):
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 2
    x = np.outer(rng.normal(0, 8, 300), [1, 1, 1]) + np.outer(truth, [5, -5, 0]) + rng.normal(size=(300, 3))
    found = load_results(results_of(tmp_path, study(tmp_path, x, {"method": "auto"})))
    about = found.summary["analyses"]["main"]
    assert about["method"].startswith("Gaussian mixture")
    assert "the features are measurements" in about["method_reason"]
    assert adjusted_rand_score(truth, found.assignments["main"]) > 0.95


@pytest.mark.parametrize(
    ("generate", "method"), [(planted.binary_classes, "latent_class"), (planted.diet_classes, "two_part")]
)
def test_auto_tries_the_model_that_suits_the_columns_and_saves_its_coding(tmp_path, monkeypatch, generate, method):
    monkeypatch.setattr("epiclust.evidence.choice.SAME_GROUPS", 2)
    x, truth = generate(1)
    partition = artifact(tmp_path, evaluation(tmp_path, study(tmp_path, x, {"method": "auto"})))
    assert (partition.model.method, partition.numbers.max()) == (method, truth.max() + 1)
    assert {code["kind"] for code in partition.model.codes} == {"as_is"}


def test_auto_takes_the_mixed_model_for_measurements_with_flags(tmp_path, monkeypatch):
    monkeypatch.setattr("epiclust.evidence.choice.SAME_GROUPS", 2)
    x, truth = planted.well_separated(1)
    flag = np.random.default_rng(0).random(len(x)) < np.where(truth, 0.2, 0.8)
    partition = artifact(tmp_path, evaluation(tmp_path, study(tmp_path, np.c_[x, flag], {"method": "auto"})))
    assert (partition.method, partition.numbers.max()) == ("mixed", truth.max() + 1)


@pytest.mark.parametrize("method", ["mixed", "latent_class"])
def test_the_steps_of_a_scale_load_with_their_sign(tmp_path, method):
    rng = np.random.default_rng(0)
    x = np.digitize(np.outer(rng.normal(size=300), [1, 1, 1, -1]) + rng.normal(size=(300, 4)), [-1, 0, 1]) + 1
    job = evaluation(tmp_path, study(tmp_path, x, {"method": method, "k": 2}))
    components, rows = artifact(tmp_path, job).components, artifact(tmp_path, job.inputs["coded"]).rows
    expected = [np.corrcoef(components.scores[:, 0], column)[0, 1] for column in x[rows].T]
    assert components.loadings[:, 0].tolist() == pytest.approx(expected)


def test_without_evidence_nothing_more_is_run(tmp_path):
    dataset = study(tmp_path, planted.well_separated(1)[0], {"method": "auto"}, NO_EVIDENCE)
    assert "groups" not in {job.stage for job in planned(tmp_path, dataset).reports["d"].lineage.values()}
    partition = artifact(tmp_path, evaluation(tmp_path, dataset))
    evidence = partition.evidence
    assert (partition.method, evidence.verdict, evidence.replication) == ("kmeans", "untested", None)
    assert partition.components is None
