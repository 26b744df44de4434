from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import shapely
import yaml
from support import NO_EVIDENCE, cleaned, results_of, three_groups, write_squares

from epiclust.cli import main
from epiclust.report.geopackage import write_shapes


def initialised(*files):
    Path("my.yaml").unlink(missing_ok=True)
    assert main(["init", *map(str, files)]) == 0
    assert main(["check", "my.yaml"]) == 0
    (dataset,) = yaml.safe_load(Path("my.yaml").read_text(encoding="utf-8"))["datasets"].values()
    return dataset


def of_table(table, *others):
    table.to_csv("t.csv", index=False)
    return initialised("t.csv", *others)


def reason_for(column):
    """The reason that the config gives for leaving a column out."""
    text = Path("my.yaml").read_text(encoding="utf-8").partition("# Not features")[2].replace("\n    #     ", " ")
    listed = (line.partition("# - ")[2].rpartition(": ") for line in text.splitlines())
    return next(reason for reason, _, names in listed if column in names.split(", "))


def counties(rows=60):
    rng = np.random.default_rng(0)
    population = rng.integers(2000, 60_000, rows)
    fips = [f"{1001 + 2 * row:05}" for row in range(rows)]
    return pd.DataFrame({"fips": fips, "deaths": rng.poisson(population / 1000), "population": population})


def test_init_guesses_a_survey(tmp_path):
    rng = np.random.default_rng(0)
    table = three_groups().assign(
        lon=rng.uniform(4, 5, 90), lat=rng.uniform(50, 51, 90), survey_weight=rng.uniform(1, 9, 90), same=1
    )
    table.assign(**{"no": [1, 2] * 44 + [7, 9], "a: b #c": rng.random(90)}).to_excel(
        tmp_path / "my table.xlsx", index=False
    )
    dataset = initialised("my table.xlsx")
    assert (dataset["id"], dataset["rows"], dataset["survey"]) == (
        "id",
        "people",
        {"weight": "survey_weight"},
    )
    assert dataset["geometry"] == {"longitude": "lon", "latitude": "lat"}
    assert set(dataset["features"]) == {"a", "b", "c", "group", "no", "a: b #c"}
    assert dataset["variables"] == {"no": {"missing": [7, 9]}}
    assert main(["init", "my table.xlsx"]) == 2


def test_init_finds_the_key_to_a_shapefile(tmp_path):
    three_groups().rename(columns={"id": "code"}).to_csv(tmp_path / "t.csv", index=False)
    write_squares(tmp_path / "s.shp", three_groups()["id"][::-1])
    dataset = initialised("s.shp", "t.csv")
    assert (dataset["id"], dataset["rows"], dataset["geometry"]) == (
        "code",
        "places",
        {"path": "s.shp", "id": "id"},
    )


def test_init_on_real_files(data_dir):
    chicago = initialised(
        data_dir / "chicago/Chicago_Health_Statistics.csv",
        data_dir / "chicago/Boundaries - Community Areas (current).geojson",
    )
    assert (chicago["id"], chicago["rows"]) == ("Community Area", "places")
    nhanes = initialised(*(data_dir / f"nhanes/{name}.xpt" for name in ("DEMO_J", "BMX_J")))
    assert (nhanes["id"], nhanes["survey"]) == (
        "SEQN",
        {"weight": "WTMEC2YR", "strata": "SDMVSTRA", "units": "SDMVPSU"},
    )


@pytest.mark.parametrize("key", ["extract_id", "postcode", "zip", "district_nurse_id", "ward_round_id"])
def test_an_id_that_only_sounds_like_a_place_leaves_privacy_on(key):
    table = three_groups().rename(columns={"id": key}).assign(lon=np.linspace(4, 5, 90), lat=np.linspace(51, 50, 90))
    assert of_table(table)["rows"] == "people"


@pytest.mark.parametrize(
    "personal", [{"patient": range(90)}, {"Sex": ["F", "M"] * 45}, {"age": range(90)}, {"date_of_birth": "1990-01-01"}]
)
def test_a_column_about_persons_outweighs_areas(personal):
    table = three_groups().rename(columns={"id": "tract"})
    write_squares(Path("s.gpkg"), table["tract"])
    assert of_table(table, "s.gpkg")["rows"] == of_table(table)["rows"] == "places"
    assert of_table(table.assign(**personal), "s.gpkg")["rows"] == "people"
    assert of_table(table.assign(**personal))["rows"] == "people"


@pytest.mark.parametrize("kind", ["adjoining plots", "scattered farms", "buffers", "shared tracts"])
def test_patients_own_polygons_are_no_areas(kind):
    across, up = np.arange(90) % 10, np.arange(90) // 10

    def squares(step, side):
        west, south = 440_000 + step * across, 4_630_000 + step * up
        return shapely.box(west, south, west + side, south + side)

    shapes = {
        "adjoining plots": squares(30, 30),
        "scattered farms": squares(3000, 800),
        "buffers": shapely.buffer(shapely.centroid(squares(700, 1)), 500),
        "shared tracts": squares(1000, 1000)[np.arange(90) // 2],
    }
    write_shapes(Path("s.gpkg"), "s", three_groups()[["id"]], shapes[kind], "EPSG:32616")
    dataset = of_table(three_groups(), "s.gpkg")
    assert (dataset["rows"], dataset["geometry"]["path"]) == ("people", "s.gpkg")


@pytest.mark.parametrize("folder", [".", "2020", "2021"])
def test_a_config_elsewhere_reads_the_file_that_it_was_written_for(tmp_path, monkeypatch, capsys, folder):
    for place, rows in {".": 40, "2020": 50, "2021": 60}.items():
        Path(place).mkdir(exist_ok=True)
        three_groups(rows).to_csv(f"{place}/data.csv", index=False)
    assert main(["init", "2020/data.csv", "--output", "2020/my.yaml"]) == 0
    monkeypatch.chdir(folder)
    assert main(["check", str(tmp_path / "2020/my.yaml")]) == 0
    assert "50 of 50 rows" in capsys.readouterr().out


def test_codes_and_bookkeeping_are_left_out_with_a_reason():
    rng = np.random.default_rng(0)
    reasons = {
        "County Code": ("Codes of places", rng.integers(1, 9, 90)),
        "Zip": ("Codes of places", rng.integers(12_000, 12_050, 90)),
        "phone": ("Phone and personal numbers", rng.integers(5_550_100_000, 5_550_199_999, 90)),
        "contact": ("Ids and codes", rng.integers(5_550_100_000, 5_550_199_999, 90)),
        "income_001M": ("Margins of error", rng.integers(500, 9000, 90)),
        "a_se": ("Margins of error", rng.random(90)),
        "clinic_lat": ("Coordinates and the sizes of shapes", rng.uniform(40, 41, 90)),
        "proxy_used": ("About the interview or the file", rng.integers(1, 3, 90)),
        "Year": ("Dates and periods", rng.integers(2000, 2020, 90)),
        "rare": ("Too many gaps", np.where(np.arange(90) < 30, rng.random(90), np.nan)),
        "a_in_inches": ("Nearly the same as a feature", three_groups()["a"] / 2.54),
    }
    table = three_groups().assign(income_001E=rng.integers(30_000, 90_000, 90))
    dataset = of_table(table.assign(**{name: values for name, (_, values) in reasons.items()}))
    assert dataset["features"] == ["a", "b", "c", "group", "income_001E"]
    assert {name: reason_for(name) for name in reasons} == {name: reason for name, (reason, _) in reasons.items()}


@pytest.mark.parametrize(
    ("mark", "declared"),
    [
        ("No Data", {"missing": ["No Data"]}),
        ("<6", {"suppressed": [{"code": "<6", "between": [1, 5]}]}),
        ("*1-4", {"suppressed": [{"code": "*1-4", "between": [1, 4]}]}),
        ("Suppressed", {"suppressed": [{"code": "Suppressed", "between": [1, 5]}]}),
    ],
)
def test_a_marked_column_is_kept(mark, declared):
    dataset = of_table(three_groups().assign(visits=[mark, 0, *range(6, 19)] * 6))
    assert "visits" in dataset["features"]
    assert dataset["variables"] == {"visits": declared}


def test_counts_become_a_rate(tmp_path):
    table = counties()
    hidden = table["deaths"] < 10
    dataset = of_table(table.assign(deaths=table["deaths"].mask(hidden)))
    assert dataset["rates"] == {
        "deaths": {"events": "deaths", "population": "population", "per": 100_000, "label": "deaths"}
    }
    expected = 100_000 * table["deaths"].mask(hidden, (table["deaths"][~hidden].min() - 1) / 2) / table["population"]
    np.testing.assert_allclose(cleaned(tmp_path, dataset)[0]["deaths_per_100000"], expected)


def test_a_published_rate_shows_which_denominator_is_meant():
    table = counties().rename(columns={"deaths": "high"})
    table["tested"] = table["population"] // np.random.default_rng(1).integers(5, 20, 60)
    dataset = of_table(table.assign(pct=(100 * table["high"] / table["tested"]).round(2)))
    assert (dataset["rates"]["high"]["population"], dataset["features"]) == ("tested", ["pct"])


def test_a_file_of_sources_becomes_a_layer():
    table = three_groups().assign(id=range(1, 91))
    write_squares(Path("s.gpkg"), table["id"])
    plants = pd.DataFrame({"id": [1, 2, 3], "Longitude": [-87.7, -87.68, -87.65], "Latitude": [41.83, 41.85, 41.88]})
    plants.to_csv("plants.csv", index=False)
    assert of_table(table, "plants.csv", "s.gpkg")["layers"] == {
        "plants": {"path": "plants.csv", "longitude": "Longitude", "latitude": "Latitude", "kind": "source"}
    }


def test_the_finest_column_of_points_places_the_rows():
    points = [f"({41 + row / 100:.2f}, -87.5)" for row in range(90)]
    assert of_table(three_groups().assign(office="(41.5, -87.5)", home=points))["geometry"] == {"point": "home"}


def test_labels_tell_steps_from_names_and_stay_comments():
    table = three_groups().assign(v1=[1, 2, 3] * 30, v2=[1, 2, 3, 3, 9] * 18, v3=[1, 2] * 45)
    pyreadstat.write_sav(
        table,
        "t.sav",
        column_labels={"a": "Waist\nrows: places", "v3": "Interpreter used?"},
        variable_value_labels={
            "v1": {1: "North", 2: "East", 3: "West"},
            "v2": {1: "Poor", 2: "Fair", 3: "Good", 9: "Refused"},
        },
    )
    dataset = initialised("t.sav")
    assert (dataset["rows"], dataset["cross_tables"]) == ("people", ["v1"])
    assert reason_for("v3") == "About the interview or the file"
    pyreadstat.write_sav(
        table.query("v2 != 9"), "t.sav", variable_value_labels={"v2": {1: "Poor", 2: "Fair", 3: "Good"}}
    )
    assert initialised("t.sav")["variables"] == {"v2": {"ordered": True}}


def test_a_table_of_answers_is_clustered_on_them():
    answers = {"smokes": ["No", "Yes", "Once"] * 30, "drinks": ["No"] * 45 + ["Yes"] * 45}
    dataset = of_table(three_groups()[["id"]].assign(**answers))
    assert dataset["variables"] == {"smokes": {"unordered": True}, "drinks": {"unordered": True}}


def test_a_subsample_gives_its_measurement_and_its_weight():
    three_groups()[["id", "c"]].assign(WTSAF2YR=30.0)[::3].to_csv("fasting.csv", index=False)
    dataset = of_table(three_groups()[["id", "a", "b"]].assign(WTMEC2YR=10.0), "fasting.csv")
    assert (dataset["features"], dataset["survey"]) == (["a", "b", "c"], {"weight": "WTSAF2YR"})


def test_eleven_nhanes_files(data_dir):
    names = ["DEMO", "BMX", "BPX", "GHB", "GLU", "HDL", "TRIGLY", "SMQ", "DIQ", "DPQ", "DR1TOT"]
    files = {name: next(data_dir.glob(f"nhanes/{name}_D.xpt*")) for name in names}
    dataset = initialised(*files.values())
    assert {"BMXBMI", "BPXSY1", "LBXGH", "LBXGLU", "LBDHDD", "LBXTR", "DR1TKCAL"} <= set(dataset["features"])
    assert all(name.startswith(("RIDAGEYR", "BMX", "BPX", "LB", "DR1T")) for name in dataset["features"])
    assert dataset["survey"]["weight"] == "WTSAF2YR"
    assert initialised(files["DEMO"], files["DR1TOT"])["survey"]["weight"] == "WTDRD1"
    assert initialised(files["DEMO"])["survey"]["weight"] == "WTINT2YR"


def by_year(years=(2018, 2019, 2020)):
    rng = np.random.default_rng(2)
    return pd.concat(counties().assign(year=year, deaths=rng.integers(0, 40, 60)) for year in years)


def test_counts_by_year_and_sex_are_added_up_once(tmp_path):
    sexes = pd.concat([by_year().assign(sex="F"), by_year().assign(sex="M", deaths=lambda rows: rows["deaths"] // 2)])
    totals = sexes.groupby(["fips", "year"], as_index=False)[["deaths", "population"]].sum()
    dataset = of_table(pd.concat([sexes, totals.assign(sex="Persons")]))
    sums = totals.groupby("fips").sum()
    (rate,) = dataset["rates"].values()
    assert (dataset["id"], dataset["rows"]) == ("fips", "places")
    found = cleaned(tmp_path, dataset | {"features": [rate["events"], rate["population"]]})[0]
    assert found[rate["events"]].to_dict() == sums["deaths"].to_dict()


def test_measurements_by_year_take_the_latest(tmp_path):
    table = by_year().rename(columns={"deaths": "a", "population": "b"})
    found = cleaned(tmp_path, of_table(table))[0]
    assert found["a"].tolist() == table.query("year == 2020")["a"].tolist()


def test_measures_in_rows_become_columns(tmp_path):
    wide = three_groups().rename(columns={"id": "LocationID"}).drop(columns="group")
    long = wide.melt("LocationID", var_name="MeasureId", value_name="Data_Value").assign(Type="Crude")
    other = long.assign(Type="Age-adjusted", Data_Value=long["Data_Value"] + 1)
    found = cleaned(tmp_path, of_table(pd.concat([long, other])))[0]
    np.testing.assert_allclose(found[["value_a", "value_b", "value_c"]], wide[["a", "b", "c"]])


def test_a_persons_visits_and_items_become_one_row(tmp_path):
    people = three_groups().rename(columns={"id": "patient_id"})
    foods = pd.concat(people[["patient_id"]].assign(kcal=people[name], food=range(100, 190)) for name in "ab")
    foods.to_csv("foods.csv", index=False)
    dataset = of_table(pd.concat([people.assign(visit=2, c=0), people.assign(visit=1)]), "foods.csv")
    found = cleaned(tmp_path, dataset)[0]
    assert (dataset["rows"], dataset["features"]) == ("people", ["a", "b", "c", "group", "kcal_sum"])
    np.testing.assert_allclose(found[["c", "kcal_sum"]], np.column_stack([people["c"], people["a"] + people["b"]]))


def test_a_list_of_cases_is_no_table_of_areas():
    rng = np.random.default_rng(0)
    cases = three_groups().drop(columns="id").assign(county=rng.integers(1, 20, 90), year=rng.integers(2018, 2021, 90))
    dataset = of_table(cases)
    assert (dataset["path"], dataset["rows"]) == ("t.csv", "people")


def test_a_doubtful_total_is_left_out(tmp_path):
    table = counties()[["fips"]].assign(rate=np.linspace(3, 9, 60))
    table.loc[60] = "State total", 6.2
    assert len(cleaned(tmp_path, of_table(table))[0]) == 60


def test_areas_around_patients_are_a_boundary():
    write_squares(Path("s.gpkg"), range(90))
    dataset = of_table(three_groups().assign(lon=np.linspace(-87.7, -87.6, 90), lat=41.85), "s.gpkg")
    assert (dataset["rows"], dataset["layers"]) == ("people", {"s": {"path": "s.gpkg", "kind": "boundary"}})


def test_a_map_of_a_few_of_the_rows_narrows_the_study(tmp_path):
    write_squares(Path("s.gpkg"), three_groups()["id"][:30])
    assert len(cleaned(tmp_path, of_table(three_groups(), "s.gpkg"))[0]) == 30


def test_new_yorks_blood_lead_goes_from_init_to_a_map(tmp_path, data_dir):
    path = data_dir / "new_york/blood_lead_by_zip.csv.gz"
    dataset = initialised(path)
    assert (dataset["id"], dataset["rows"], dataset["geometry"]) == ("Zip", "places", {"point": "Zip Code Location"})

    published = pd.read_csv(path, dtype={"Zip": str}, thousands=",").rename(columns=str.strip)
    # A blank is from 1 to 5, and no more than those tested.
    middle = (1 + published["Tests"].clip(upper=5)) / 2
    sums = published.assign(high=published["Total Elevated Blood Levels"].fillna(middle)).groupby("Zip")
    expected = (1000 * sums["high"].sum() / sums["Tests"].sum())[sums["Tests"].sum() >= 50]
    rates = cleaned(tmp_path, dataset)[0].iloc[:, 0]
    assert rates.to_dict() == pytest.approx(expected.to_dict())

    results = results_of(tmp_path, dataset | {"evidence": NO_EVIDENCE})
    assert all((results / f"figures/{name}.png").exists() for name in ("main.map_clusters", "map_smoothed_rates"))
