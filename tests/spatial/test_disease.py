"""Rates and their scans, from a config to the results."""

import json
import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2
from support import NO_EVIDENCE, ROOT, artifact, cleaned, planned, results_of, shareable_text, write_squares

from epiclust.errors import InputError
from epiclust.settings.config import read_yaml
from epiclust.simulate.city import blood_lead
from epiclust.spatial.shading import ratio_classes, round_classes

IDS = [f"p{number:02}" for number in range(100)]
PLANTED = ["p34", "p43", "p44", "p45", "p54"]
QUICK = {"simulations": 99}
RATE = {"events": "cases", "population": "people"}


def town(folder, risk=0.01, excess=5, **settings):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"id": IDS, "ward": [f"Ward {name}" for name in IDS], "people": rng.integers(800, 1200, 100)})
    table["cases"] = rng.binomial(table["people"], risk * np.where(table["id"].isin(PLANTED), excess, 1))
    table["size"] = rng.normal(size=100)
    table.to_csv(folder / "town.csv", index=False)
    write_squares(folder / "town.gpkg", IDS)
    defaults = {"path": "town.csv", "id": "id", "name": "ward", "rows": "places", "geometry": "town.gpkg"}
    return table, defaults | {"rates": {"ill": RATE}, "scan": QUICK} | settings


def scans_of(folder, dataset, **top):
    return artifact(folder, planned(folder, dataset, **top).datasets["d"].disease.scan)


def tallies_of(folder, dataset, **top):
    return artifact(folder, planned(folder, dataset, **top).datasets["d"].disease.rates)


def test_a_rate_alone_gives_its_cluster_and_its_list(tmp_path):
    table, dataset = town(tmp_path)
    results = results_of(tmp_path, dataset)
    inside = table[table["id"].isin(PLANTED)]
    total, cases = table["cases"].sum(), inside["cases"].sum()
    expected = total * inside["people"].sum() / table["people"].sum()
    ratio = cases * np.log(cases / expected) + (total - cases) * np.log((total - cases) / (total - expected))
    first = pd.read_csv(results / "tables/ill.disease_clusters.csv").iloc[0]
    assert first.iloc[:6].tolist() == pytest.approx([1, 5, cases, expected, ratio, 0.01])
    places = pd.read_csv(results / "places.csv")
    assert sorted(places["id"][:5]) == sorted(places["id"][places["disease_cluster"] == 1]) == PLANTED
    assert places["low"][0] == pytest.approx(chi2.ppf(0.025, 2 * places["events"][0]) / 2 / places["expected"][0])
    assert places.set_index("id")["hot_spot"]["p44"]
    assert gpd.read_file(results / "places.gpkg")["name"].tolist() == places["name"].tolist()
    page = (results / "report.html").read_text()
    assert "Where is disease high?" in page
    assert "Ward p44" in page
    assert "Are the clusters real?" not in page
    assert json.loads((results / "summary.json").read_text())["disease_clusters"]["ill"]["space"]["verdict"] == "found"


def test_features_neither_hide_a_place_from_the_scan_nor_rerun_it(tmp_path):
    table, dataset = town(tmp_path)
    table.assign(size=table["size"].mask(table["id"].isin(PLANTED))).to_csv(tmp_path / "town.csv", index=False)
    clustered = dataset | {"features": ["size"], "evidence": NO_EVIDENCE, "analyses": {"main": {"k": 2}}}
    alone, beside = (planned(tmp_path, one).datasets["d"].disease.scan for one in (dataset, clustered))
    assert alone.output == beside.output
    results = results_of(tmp_path, clustered)
    assert pd.read_csv(results / "tables/ill.disease_clusters.csv")["ids"][0] == "; ".join(PLANTED)
    assert "about kinds of place" in (results / "report.html").read_text()


def test_shards_change_nothing(tmp_path):
    _, dataset = town(tmp_path, excess=1.3)
    whole, split = (scans_of(tmp_path, dataset | {"scan": QUICK | {"shards": shards}}) for shards in (1, 3))
    assert 0.01 < whole.scans[0].table["p"].max() < 1
    for first, second in zip(whole.scans, split.scans, strict=True):
        pd.testing.assert_frame_equal(first.table, second.table)


@pytest.mark.parametrize(("risk", "model"), [(0.01, "poisson"), (0.2, "bernoulli")])
def test_a_large_share_of_those_tested_gets_bernoullis_model(tmp_path, risk, model):
    assert tallies_of(tmp_path, town(tmp_path, risk)[1]).tallies[0].counts[0].model == model


def test_no_events_and_no_geometry_still_give_a_report(tmp_path):
    _, dataset = town(tmp_path, risk=0)
    assert "No zone departs" in (results_of(tmp_path, dataset) / "report.html").read_text()
    _, dataset = town(tmp_path, geometry=None)
    results = results_of(tmp_path, dataset)
    assert "No search for disease clusters was made" in (results / "report.html").read_text()
    assert sorted(pd.read_csv(results / "places.csv")["id"][:5]) == PLANTED


def test_a_cluster_that_rests_on_suppressed_counts_fails_at_their_lower_bounds(tmp_path):
    table, dataset = town(tmp_path, variables={"cases": {"suppressed": [{"code": "*", "between": [5, 55]}]}})
    table["cases"] = table["cases"].astype(str).mask(table["id"].isin(PLANTED), "*")
    table.to_csv(tmp_path / "town.csv", index=False)
    first = scans_of(tmp_path, dataset).scans[0].table.iloc[0]
    assert (first["observed"], first["verdict"]) == (150, "found")
    assert first["p_at_upper_bounds"] <= 0.05 < first["p_at_lower_bounds"]


def test_a_covariate_that_explains_the_excess_removes_the_cluster(tmp_path):
    table, dataset = town(tmp_path, rates={"ill": RATE | {"adjust_for": ["kind"]}})
    table.assign(kind=np.where(table["id"].isin(PLANTED), "old", "new")).to_csv(tmp_path / "town.csv", index=False)
    assert scans_of(tmp_path, dataset).alarms[0].verdict == "none"


def test_dated_rates_are_scanned_together_and_allow_for_their_trend(tmp_path):
    rates = {
        f"in_{year}": {"events": f"c{year}", "population": "people", "label": "Ill", "year": year} for year in (1, 2, 3)
    }
    table, dataset = town(tmp_path, rates=rates)
    rng = np.random.default_rng(2)
    table.assign(
        c1=rng.poisson(table["people"] * 0.04), c2=rng.poisson(table["people"] * 0.02), c3=table["cases"]
    ).to_csv(tmp_path / "town.csv", index=False)
    first = scans_of(tmp_path, dataset).scans[-1].table.iloc[0]
    assert (first["ids"], first["first_year"], first["last_year"]) == ("; ".join(PLANTED), 3, 3)


def long_tables(folder, **rate):
    """Two places, two ages, and censuses four years apart."""
    (folder / "places.csv").write_text("id\n" + "\n".join("abcde"))
    people = [
        (name, year, age, 1000 * (1 + (age == "65+") * (name == "a")))
        for name in "abcde"
        for year in (2000, 2004)
        for age in ("0-64", "65+")
    ]
    pd.DataFrame(people, columns=["id", "year", "age", "people"]).to_csv(folder / "people.csv", index=False)
    (folder / "cases.csv").write_text(
        "id,year,age,cases\na,2001,65+,20\na,2002,65+,20\nb,2001,65+,20\nb,2002,0-64,50\nz,2002,65+,7\n"
    )
    given = {"table": "cases.csv", "population_table": "people.csv", "time": "year", "strata": ["age"], "per": 1000}
    return {"path": "places.csv", "id": "id", "rows": "places", "rates": {"ill": RATE | given | rate}}


def test_long_tables_are_standardised_by_their_strata(tmp_path):
    tally = tallies_of(tmp_path, long_tables(tmp_path, standard={"0-64": 3, "65+": 1})).tallies[0]
    assert tally.years == [2001, 2002]
    assert tally.places["expected"].tolist() == pytest.approx([30, 20, 20, 20, 20])
    assert tally.places["standardised_rate"][:2].tolist() == pytest.approx([10 / 4, (3 * 25 + 10) / 4], rel=1e-3)
    assert re.search(r"left out: 7\..*z", tally.notes[0])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a,2001,65 and up,1", "strata that 'people.csv' lacks"),
        ("a,2001,65+,-1", "negative"),
        ("a,2001.5,65+,1", "whole years"),
    ],
)
def test_a_long_table_that_cannot_be_counted_is_refused(tmp_path, line, message):
    dataset = long_tables(tmp_path)
    with (tmp_path / "cases.csv").open("a") as file:
        file.write(line)
    with pytest.raises(InputError, match=message):
        tallies_of(tmp_path, dataset)


def test_codes_declared_for_a_summarised_file_hold_in_its_rate(tmp_path):
    table, dataset = town(tmp_path, path=None, name=None, variables={"cases": {"missing": [5000]}})
    table.assign(cases=table["cases"].mask(table["id"] == "p00", 5000)).to_csv(tmp_path / "town.csv", index=False)
    dataset["tables"] = [{"path": "town.csv", "summarise": {"total": "sum(cases)"}}]
    dataset["rates"] = {"ill": RATE | {"table": "town.csv"}}
    assert tallies_of(tmp_path, dataset).tallies[0].places["events"].sum() == table["cases"][1:].sum()


def test_nothing_passed_on_points_to_a_home(tmp_path):
    rng = np.random.default_rng(3)
    x, y = rng.uniform(100_000, 110_000, (2, 400)).round()
    is_case = rng.random(400) < np.where(np.hypot(x - 103_000, y - 103_000) < 1500, 0.95, 0.2)
    ids = [f"person{number}" for number in range(400)]
    pd.DataFrame({"id": ids, "x": x, "y": y, "status": np.where(is_case, "case", "control")}).to_csv(
        tmp_path / "people.csv", index=False
    )
    dataset = {"path": "people.csv", "id": "id", "geometry": {"x": "x", "y": "y", "metres_per_unit": 1}}
    results = results_of(tmp_path, dataset | {"case_control": {"case": "status"}, "scan": QUICK})
    first = pd.read_csv(results / "confidential/case_control.disease_clusters.csv").iloc[0]
    members = np.isin(ids, first["ids"].split("; "))
    assert first["observed"] == is_case[members].sum() > 0.8 * members.sum()
    assert np.hypot(x - 103_000, y - 103_000)[members].max() < 2500
    shared = shareable_text(results)
    assert "Cluster found" in shared
    assert not re.search(rf"person\d|radius_metres|{first['places']} people|{first['observed']:.0f} cases", shared)
    assert (
        json.loads((results / "summary.json").read_text())["disease_clusters"]["case_control"]["space"]["most_likely"]
        is None
    )
    assert not [*results.glob("figures/*disease*"), *results.glob("tables/*disease*"), *results.glob("places.*")]


def test_one_case_among_few_people_is_smoothed_away(tmp_path):
    table, dataset = town(tmp_path, variables={"risk": "smoothed(cases, people)"}, features=["risk"])
    table.loc[0, ["cases", "people"]] = 1, 10
    table.to_csv(tmp_path / "town.csv", index=False)
    risks = cleaned(tmp_path, dataset)[0]["risk"]
    assert risks["p00"] < 0.02 < risks[PLANTED].min()


def test_class_breaks_are_round_shared_and_never_hairline():
    early = np.linspace(11, 19, 50)
    both = np.r_[early, 2 * early]
    (low, labels), (high, same) = round_classes(early, both), round_classes(2 * early, both)
    assert labels == same == ["under 15", "15 to 20", "20 to 25", "25 to 30", "30 or more"]
    assert low.max() < high.min()
    assert len(set(round_classes(np.linspace(33.7, 33.9, 50), least_step=5)[0])) == 1
    assert ratio_classes(np.array([0.95, 1.05, np.nan]))[0].tolist() == [3, 3, -1]


def test_the_lead_examples_planted_excess_is_recovered(tmp_path):
    example = read_yaml(ROOT / "config/examples.yaml")["datasets"]["example_lead"]
    dataset = example | {"rates": {"severe": example["rates"]["severe"]}, "scan": QUICK | {"connected": False}}
    first = scans_of(tmp_path, dataset).scans[0].table.iloc[0]
    truth = blood_lead(np.random.default_rng(2010))["blood_lead.csv"]
    planted, found = set(truth["area"][truth["planted_excess"] == 1]), set(first["ids"].split("; "))
    assert first["verdict"] == "found"
    assert len(planted & found) > 0.8 * len(planted | found)


def test_the_new_york_study_gives_the_known_answers(tmp_path, data_dir):
    study = {"like": "new_york_leukaemia"}
    scans = scans_of(tmp_path, study, data_dir=str(data_dir))
    table = scans.scans[0].table[:2]
    assert table["places"].tolist() == [24, 11]
    assert table["log_likelihood_ratio"].tolist() == pytest.approx([13.0581, 7.9718], abs=1e-4)
    assert table["p"][0] <= 0.003
    assert scans.alarms[0].leading.names[0] == "Binghamton city"
    assert scans.sources[0].test.p_overdispersed < 0.01
    term = tallies_of(tmp_path, study, data_dir=str(data_dir)).regressions[-1].fit.terms[0]
    assert (term.coefficient, term.se) == pytest.approx((0.1489302, 0.0352352), abs=1e-6)


def test_the_new_mexico_study_gives_the_known_answers(tmp_path, data_dir):
    first = scans_of(tmp_path, {"like": "new_mexico_brain_cancer"}, data_dir=str(data_dir)).scans[0].table.iloc[0]
    names = "Bernalillo; Guadelupe; LosAlamos; SanMiguel; Sandoval; SantaFe; Socorro; Torrance; Valencia"
    assert first[["ids", "first_year", "last_year", "observed"]].tolist() == [names, 1985, 1989, 236]
    assert first["expected"] == pytest.approx(176.22, rel=0.01)
    assert first["log_likelihood_ratio"] == pytest.approx(10.9798, abs=1e-4)
    assert 0.003 < first["p"] < 0.03


def test_humbersides_counts_get_bernoullis_scan(tmp_path, data_dir):
    columns = {"geo": ["id", "x", "y"], "cas": ["id", "cases"], "ctl": ["id", "controls"]}
    dataset = {
        "id": "id",
        "rows": "places",
        "tables": [{"path": f"humberside/NHumberside.{end}", "columns": names} for end, names in columns.items()],
        "geometry": {"x": "x", "y": "y", "metres_per_unit": 10},
        "variables": {"people": "cases + controls"},
        "rates": {"ill": RATE},
        "scan": QUICK,
    }
    table = scans_of(tmp_path, dataset, data_dir=str(data_dir)).scans[0].table[:2]
    assert sorted(table["ids"]) == ["14; 18; 19; 26", "169; 170; 172; 173"]
    assert table["log_likelihood_ratio"].tolist() == pytest.approx([4.8365] * 2, abs=1e-4)
