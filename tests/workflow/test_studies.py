"""The bundled studies on their real files, with less evidence than a real run gathers."""

import numpy as np
import pandas as pd
import pytest
from support import NO_EVIDENCE, built

from epiclust import load_results
from epiclust.pipeline.workflow import Plan


@pytest.fixture
def study(data_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(name, **changes):
        dataset = {"like": name, "evidence": NO_EVIDENCE | {"spatial_nulls": 19}, **changes}
        plan = Plan({"data_dir": str(data_dir), "datasets": {"d": dataset}}, [], remember=False)
        results = built(tmp_path, plan.reports["d"])
        assert (results / "report.html").stat().st_size < 10e6
        found = load_results(results)
        assert len(found.assignments) + len(found.exclusions) == found.flow["remaining"][0]
        return found

    return run


def test_nhanes_1999(study, tmp_path):
    found = study("nhanes_1999")
    (diet,) = tmp_path.glob("built/*/d/ingest/DRXTOT*/table_1.parquet")
    adults = pd.read_parquet(diet).set_index("SEQN")["DRXTCARO"][found.assignments["SEQN"]]
    assert (adults.min(), round(adults.max())) == (0, 16_532)
    assert found.flow[["removed", "remaining"]].to_numpy()[1:4].tolist() == [
        [5085, 4880],
        [436, 4444],
        [205, 4239],
    ]
    assert len(found.assignments) == 3264
    cotinine = found.tables["classes.profiles"].query("variable == 'LBXCOT'")["mean"].to_numpy()
    smokers = found.tables["classes.profiles"].query("label == 'Smoking: daily'")["mean"].to_numpy()
    assert np.corrcoef(cotinine, smokers)[0, 1] > 0.9
    assert found.tables["main.coding"].set_index("feature")["percent_flagged"]["Carotene (RE)"] == pytest.approx(
        20, abs=0.5
    )


def test_nhanes_2017(study):
    assert study("nhanes_2017", analyses={"ranges": None, "classes": None}).flow["remaining"][1] == 5569


@pytest.mark.parametrize(("name", "deaths"), [("nhanes_mortality", 566), ("nhanes_recall", 619)])
def test_nhanes_with_deaths(study, name, deaths):
    found = study(name)
    assert found.flow["remaining"][1] == 4979
    assert found.tables["main.survival"]["events"][0] == found.analysis["dead"].sum() == deaths


def test_nhanes_ffq(study):
    found = study("nhanes_ffq", analyses={"kmeans": {"starts": 50}})
    assert found.flow["remaining"][1] == 1083
    assert len(found.assignments) == pytest.approx(969, abs=15)
    assert len(found.tables["agreement_by_k"]["analyses"].unique()) == 6


def test_philadelphia(study):
    found = study("philadelphia_lead", analyses={"housing": None})
    assert found.flow["remaining"].tolist()[:2] == [380, 372]
    rates = found.tables["main.rates"]
    assert (rates["rate_at_lower_bounds"] < rates["rate"]).all()
    assert found.tables["main.suppressed_bounds"]["bound"].tolist() == ["low", "high"]
    # 129 tracts are redacted, and 8 of them have no denominator.
    assert found.summary["rows_with_suppressed_values"] == 121


def test_minnesota(study):
    found = study("minnesota_lead")
    assert found.flow["remaining"].tolist()[:2] == [1335, 1331]
    assert 660 <= found.summary["rows_with_suppressed_values"] <= 668


def test_chicago(study):
    found = study("chicago_lead")
    spearman = found.tables["associations_1"].query("model == 'alone'").groupby("exposure")["spearman"]
    assert spearman.get_group("Homes from before 1940 (%)").between(0.3, 0.55).all()
    assert spearman.get_group("Confirmed lead lines (%)").abs().max() < 0.3
    assert len(found.assignments) == 77
    assert found.tables["main.rates"]["p"].isna().all()
    assert set(found.tables["main.outlier_nearness"]["layer"]) == {"city", "lake", "roads"}


def test_derbyshire(study):
    odds = study("derbyshire_asthma").tables["exposure_odds_ratios"].query("model == 'crude'")
    assert (odds["exposed_cases"] + odds["unexposed_cases"]).tolist() == [215] * 3
    assert (odds["exposed_cases"] + odds["exposed_controls"]).tolist() == [767, 159, 89]


def test_idefics_says_where_to_get_its_file(study):
    with pytest.raises(ValueError, match=r"no file at .*idefics/children.csv.*Get it from the IDEFICS consortium"):
        study("idefics")
