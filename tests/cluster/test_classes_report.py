"""The latent classes in a report: the PHQ-9 study, rows with gaps, and what the gate lets through."""

import numpy as np
import pandas as pd
import pytest
import yaml
from mixed_people import people, plain_em, study
from support import NO_EVIDENCE, ROOT, artifact, built, entry, evaluation, planned, results_of

from epiclust import load_results
from epiclust.errors import InputError
from epiclust.evidence.null_reference import NullReference
from epiclust.pipeline.workflow import Plan

ITEMS = [f"DPQ0{item}0" for item in range(1, 10)]
WELL, BODILY, LOW = [0.85, 0.1, 0.03, 0.02], [0.1, 0.3, 0.3, 0.3], [0.05, 0.15, 0.3, 0.5]
CHANCES = np.array([[WELL] * 9, [WELL] * 2 + [BODILY] * 4 + [WELL] * 3, [LOW] * 9])


def answers(rows=1200):
    rng = np.random.default_rng(0)
    group = rng.choice(3, rows, p=[0.55, 0.3, 0.15])
    items = (rng.random((rows, 9, 1)) > CHANCES[group].cumsum(axis=2)).sum(axis=2)
    return pd.DataFrame(np.where(rng.random(items.shape) < 0.03, 9, items), columns=ITEMS).assign(
        SEQN=np.arange(rows),
        RIDAGEYR=rng.integers(18, 80, rows),
        RIAGENDR=rng.integers(1, 3, rows),
        RIDSTATR=2,
        INDFMPIR=rng.uniform(0, 5, rows).round(2),
        WTMEC2YR=rng.uniform(5000, 20_000, rows).round(1),
        SDMVSTRA=rng.integers(1, 11, rows),
        SDMVPSU=rng.integers(1, 3, rows),
    )


def test_the_depression_study_recovers_planted_classes(tmp_path):
    table = answers()
    table.to_csv(tmp_path / "answers.csv", index=False)
    config = yaml.safe_load((ROOT / "config/studies/nhanes_depression.yaml").read_text(encoding="utf-8"))
    dataset = config["datasets"]["nhanes_depression"] | {"tables": ["answers.csv"]}
    dataset["evidence"] = NO_EVIDENCE | {"nulls": 2}
    dataset["analyses"]["main"]["k"] = [2, 3, 4]
    results = results_of(tmp_path, dataset)
    assert len(load_results(results).assignments) == ((table[ITEMS] == 9).sum(axis=1) <= 2).sum()
    fit = pd.read_csv(results / "confidential/main.class_fit.csv").set_index("k")
    assert fit["parameters"].tolist() == [27, 55, 83, 111]
    assert fit["bic"].idxmin() == 3
    assert (fit["p"].dropna() <= 0.05).tolist() == [True, True, False]
    evidence = pd.read_csv(results / "confidential/main.evidence.csv").set_index("k")
    assert fit["bic"][evidence.index].tolist() == pytest.approx((-evidence["bic"]).tolist())
    items = pd.read_csv(results / "confidential/main.class_items.csv")["estimate"].to_numpy().reshape(36, 3)
    np.testing.assert_allclose(items.T, CHANCES.reshape(3, 36), atol=0.12)
    partition = artifact(tmp_path, evaluation(tmp_path, dataset))
    by_number = np.argsort(partition.model.numbers[:-1])
    np.testing.assert_allclose(items.T, partition.model.model["probabilities"][by_number], atol=1e-3)
    posteriors = pd.read_csv(results / "confidential/main.class_posteriors.csv", index_col=0).to_numpy()
    assert posteriors.sum(axis=1) == pytest.approx(1)
    assert np.diag(posteriors).min() > 0.85
    assert "cannot show that the classes are distinct kinds" in (results / "report.html").read_text(encoding="utf-8")


def test_the_depression_study_on_nhanes(data_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = {"like": "nhanes_depression", "evidence": NO_EVIDENCE}
    plan = Plan({"data_dir": str(data_dir), "datasets": {"d": dataset}}, [], remember=False)
    found = load_results(built(tmp_path, plan.reports["d"]))
    assert len(found.assignments) == 4831
    assert found.tables["main.class_fit"].set_index("k")["bic"].idxmin() == 5


def test_the_depression_study_downloads_its_files_as_they_are_published(tmp_path):
    downloads = planned(tmp_path, {"like": "nhanes_depression"}).downloads.values()
    assert {one.parameters.reading.name for one in downloads} == {"DEMO_D.xpt", "DPQ_D.xpt"}


def test_rows_with_gaps_are_fitted_and_assigned_by_what_they_have(tmp_path):
    frame, group = people(apart=2)
    frame = frame.astype({"smokes": float}).mask(np.random.default_rng(1).random(frame.shape) < 0.1)
    dataset = study(
        tmp_path, frame, missing_data={"method": "model", "max_missing": 4}, evidence={"bootstraps": 5, "nulls": 5}
    )
    partition = artifact(tmp_path, evaluation(tmp_path, dataset))
    standardised = frame.assign(**{name: frame[name] / frame[name].std(ddof=0) for name in ("bmi", "pressure")})
    loglik, shares = plain_em(standardised, np.ones(len(frame)), group)
    assert partition.scores[3]["loglik"] == pytest.approx(loglik, abs=1e-2)
    frame.assign(region=None).rename_axis("id").to_csv(tmp_path / "later.csv")
    plan = planned(tmp_path, dataset, new_rows={"later": {"model": "d.main", "path": "later.csv", "id": "id"}})
    assigned = pd.read_csv(built(tmp_path, plan.assigned["later"]) / "assignments.csv")
    assert (assigned["main"] == shares.argmax(axis=1)[assigned["id"]] + 1).mean() > 0.95
    page = (built(tmp_path, plan.reports["d"]) / "report.html").read_text(encoding="utf-8")
    assert "modelled as normal (2), categorical (2) and Poisson (1)" in page
    assert "imputed" not in page


def test_nulls_keep_the_gaps_and_the_correlation():
    rng = np.random.default_rng(0)
    x = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 4000)
    x[rng.random(x.shape) < 0.25] = np.nan
    drawn = NullReference(x, np.ones(len(x)), "mixed").draw(rng)
    assert np.array_equal(np.isnan(drawn), np.isnan(x))
    assert pd.DataFrame(drawn).corr().iloc[0, 1] == pytest.approx(0.7, abs=0.06)


def test_gaps_are_refused_to_a_method_that_cannot_take_them(tmp_path):
    with pytest.raises(InputError, match="the analysis 'main' is neither"):
        planned(tmp_path, entry(tmp_path, missing_data="model"))


def test_a_variable_may_name_its_family(tmp_path):
    def codes(**variables):
        job = evaluation(tmp_path, study(tmp_path, people()[0], variables=variables)).inputs["coded"]
        return artifact(tmp_path, job).codes

    assert codes(visits={"modelled_as": "measurement"})[-1]["modelled_as"] == "measurement"
    with pytest.raises(InputError, match="'bmi' has fractions"):
        codes(bmi={"modelled_as": "count"})


@pytest.mark.parametrize("method", ["mixed", "two_part"])
def test_a_tiny_class_and_a_rare_answer_stay_confidential(tmp_path, method):
    frame = people(60, apart=3)[0].drop(columns="smokes")
    frame.loc[:3, ["bmi", "pressure"]] = [[91.37, 291.5], [92.81, 294.5], [93.44, 297.5], [94.26, 299.5]]
    frame.loc[10:11, "region"] = "Atlantis"
    frame = frame if method == "mixed" else frame.drop(columns="region")
    results = results_of(tmp_path, study(tmp_path, frame, analyses={"main": {"method": method, "k": 4}}))
    (exact_fit, exact), (fit, items) = (
        [pd.read_csv(results / folder / f"main.class_{name}.csv", dtype={"cluster": str}) for name in ("fit", "items")]
        for folder in ("confidential", "tables")
    )
    assert exact_fit["smallest_rows"].iloc[-1] == 4
    assert fit["smallest_rows"].isna().all()
    assert fit["smallest_percent"].isna().tolist() == (exact_fit["smallest_rows"] < 5).tolist()
    assert "4" in set(exact["cluster"]) - set(items["cluster"])
    assert exact["label"].str.contains("Atlantis").any() == (method == "mixed")
    assert "Atlantis" not in (results / "report.html").read_text(encoding="utf-8")
    profile = pd.read_csv(results / "tables/main.profiles.csv", dtype={"cluster": str})
    both = items.merge(profile, on=["label", "cluster"], suffixes=("", "_in_profile"))
    assert both["estimate"][both["suppressed_in_profile"]].isna().all()
    assert both["suppressed_in_profile"].any() == (method == "mixed")
