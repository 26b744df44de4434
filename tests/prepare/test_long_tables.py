"""Long tables give what pandas gives by hand, whether they are small or read in bulk."""

import numpy as np
import pandas as pd
import pytest
from support import artifact, built, cleaned, entry, planned, preparing

from epiclust.errors import InputError
from epiclust.prepare import long_rows
from epiclust.read import bulk

NAN = np.nan


@pytest.fixture(params=["small", "bulk"])
def size(request, monkeypatch):
    """The same files, also by the ways that are kept for millions of rows."""
    if request.param == "bulk":
        monkeypatch.setattr(bulk, "LARGE_BYTES", 0)
        monkeypatch.setattr(bulk, "_END_BYTES", 500)
        monkeypatch.setattr(bulk, "_PIECE_BYTES", 5000)
        monkeypatch.setattr(long_rows, "_ROWS_PER_CHUNK", 300)
        monkeypatch.setattr(long_rows, "_SAMPLE_ROWS", 200)
        monkeypatch.setattr(long_rows, "_MOST_COMBINATIONS", 1000)


def foods(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"{person:03}" for person in rng.integers(60, size=rows)],
            "day": rng.permutation(rows),
            "code": rng.choice([11000, 11500, 24000, 57000], rows),
            "meal": rng.choice(["Lunch", "Late snack"], rows),
            "kcal": rng.integers(100, 600, rows).astype(float),
            "grams": rng.gamma(4, 50, rows).round(5),
        }
    )


def dataset_of(folder, rows, variables=None, features=("x",), **steps):
    tables = [{"path": "table.csv", **steps}]
    return entry(folder, rows.convert_dtypes(), path=None, tables=tables, variables=variables, features=list(features))


def ingested(folder, dataset):
    (job,) = preparing(folder, dataset).tables.values()
    return artifact(folder, job)


def summarised(folder, rows, variables=None, **steps):
    return ingested(folder, dataset_of(folder, rows, variables, **steps)).frame.set_index("id").sort_index()


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected), check_dtype=False, check_names=False)


def test_each_statistic(tmp_path, size):
    rows = foods()
    rows.loc[::97, "grams"] = NAN
    summaries = {name: f"{name}(grams)" for name in ("sum", "mean", "count", "min", "max", "first", "last")}
    summaries |= {"rows": "count()", "product": "sum(kcal * day / 2)", "meal": "last(meal)"}
    groups = rows.sort_values("day").assign(product=rows["kcal"] * rows["day"] / 2).groupby("id")
    expected = groups["grams"].agg(["sum", "mean", "count", "min", "max", "first", "last"])
    expected["sum"] = groups["grams"].sum(skipna=False)
    expected = expected.assign(rows=groups.size(), product=groups["product"].sum(), meal=groups["meal"].last())
    assert_same(summarised(tmp_path, rows, summarise=summaries, order_by="day"), expected)


def test_groups_from_a_column_a_formula_and_a_lookup(tmp_path, size):
    rows = foods()
    pd.DataFrame({"food": ["011000", "11500", "24000"], "kind": ["milk", "milk", "meat"]}).to_csv(
        tmp_path / "kinds.csv", index=False
    )
    found = summarised(
        tmp_path,
        rows,
        where='meal == "lunch" and day > 400',
        rename={"kcal": "energy"},
        lookup={"path": "kinds.csv", "id": "food", "match": "code"},
        summarise={
            "kcal": {"of": "sum(energy)", "by": "floor(code / 10000)"},
            "top": {"of": "max(energy)", "by": "kind"},
            "n": {"of": "count()", "by": "code", "if_none": "gap"},
        },
    )
    picked = rows.query("meal == 'Lunch' and day > 400")
    kinds = picked["code"].map({11000: "milk", 11500: "milk", 24000: "meat", 57000: "missing"})
    expected = [
        picked.pivot_table("kcal", "id", picked["code"] // 10000, "sum", fill_value=0).add_prefix("kcal_"),
        picked.pivot_table("kcal", "id", kinds, "max")[["meat", "milk", "missing"]].add_prefix("top_"),
        picked.pivot_table("kcal", "id", "code", "count").add_prefix("n_"),
    ]
    assert (expected[0] == 0).any(axis=None)
    assert_same(found, pd.concat(expected, axis=1).sort_index())


def test_a_refusal_code_is_not_summed(tmp_path, size):
    rows = foods()
    rows.loc[700, "kcal"] = 9999
    with pytest.raises(InputError, match="'kcal': 9999 stands apart"):
        summarised(tmp_path, rows, summarise={"x": "sum(kcal)"})
    found = summarised(tmp_path, rows, {"kcal": {"missing": [9999]}}, summarise={"x": "sum(kcal)"})
    assert_same(found, {"x": rows["kcal"].replace(9999, NAN).groupby(rows["id"]).sum(skipna=False)})


def test_text_among_numbers_is_asked_about(tmp_path, size):
    rows = foods().astype({"grams": object})
    rows.loc[700, "grams"] = "trace"
    with pytest.raises(InputError, match="'trace' cannot be read as a number"):
        summarised(tmp_path, rows, summarise={"x": "sum(grams)"})
    found = summarised(tmp_path, rows, {"grams": {"recode": {"trace": 0}}}, summarise={"x": "sum(grams)"})
    assert_same(found, {"x": rows["grams"].replace("trace", 0).astype(float).groupby(rows["id"]).sum()})


def test_subtotals_are_not_summed_again(tmp_path, size):
    rows = foods().assign(note="")
    totals = rows.groupby("id", as_index=False)[["kcal", "grams"]].sum().assign(note="Total")
    written = pd.concat([rows, totals]).sort_values("id", kind="stable")
    expected = {"x": totals.set_index("id")["kcal"]}
    assert_same(summarised(tmp_path, written, summarise={"x": "sum(kcal)"}), expected)
    found = summarised(tmp_path, written, where='note == "Total"', rename={"kcal": "x"})
    assert_same(found[["x"]], expected)


def test_suppressed_counts_stay_intervals_through_a_sum(tmp_path):
    rows = pd.DataFrame({"id": np.repeat(np.arange(20), 3), "cases": np.arange(60) % 17 + 10, "tested": 50.0})
    rows = rows.astype({"cases": object})
    rows.loc[[0, 1], "cases"] = "*"
    rows.loc[1, "tested"] = 3
    variables = {"cases": {"suppressed": [{"code": "*", "between": [1, 5]}]}, "share": "cases / tests"}
    summaries = {"cases": "sum(cases)", "tests": "sum(tested)"}
    dataset = dataset_of(tmp_path, rows, variables, ["cases", "share"], summarise=summaries)
    stored = artifact(tmp_path, preparing(tmp_path, dataset).clean)
    row = stored.rows == 0
    assert [values[row, 0].item() for values in (stored.bounds["low"], stored.values, stored.bounds["high"])] == [
        12 + 2,
        12 + 3 + 2,
        12 + 5 + 3,
    ]
    assert stored.suppressed.tolist() == row.tolist()


def test_a_sum_that_equals_a_missing_code_is_kept(tmp_path):
    rows = pd.DataFrame({"id": np.repeat(np.arange(20), 2), "cases": np.arange(40) + 40})
    rows.loc[[0, 1, 2], "cases"] = [49, 50, 99]
    dataset = dataset_of(tmp_path, rows, {"cases": {"missing": [99]}}, ["cases"], summarise={"cases": "sum(cases)"})
    features, reasons = cleaned(tmp_path, dataset)
    assert features["cases"]["0"] == 99
    assert reasons.to_dict() == {"1": "Missing cases"}


def test_an_id_that_a_joined_table_lacks(tmp_path):
    rows = foods()
    pd.DataFrame({"id": range(70), "age": np.arange(70) % 40 + 20}).to_csv(tmp_path / "people.csv", index=False)
    summaries = {"unknown": "count()", "none": {"of": "count()", "if_none": 0}}
    dataset = dataset_of(tmp_path, rows, {"kcal": {"missing": [-1]}}, ["none"], summarise=summaries)
    dataset["tables"].insert(0, "people.csv")
    assert cleaned(tmp_path, dataset)[0]["none"].tolist() == [*rows.groupby("id").size(), *[0] * 10]
    assert cleaned(tmp_path, dataset | {"features": ["unknown"]})[1].index.tolist() == list(map(str, range(60, 70)))


def test_the_population_picks_rows_before_ids_must_be_unique(tmp_path):
    rows = pd.DataFrame(
        {"id": np.tile(np.arange(20), 2), "year": np.repeat([2019, 2020], 20), "x": np.arange(40.0) + 50}
    )
    dataset = entry(tmp_path, rows[:-1], features=["x"])
    with pytest.raises(InputError, match=r"more than one row.*`where`.*`summarise`"):
        cleaned(tmp_path, dataset)
    features, reasons = cleaned(tmp_path, dataset | {"population": "year == 2020"})
    assert features["x"].tolist() == list(range(70, 89))
    assert reasons.to_dict() == {"19": "Not year == 2020"}


@pytest.mark.parametrize(
    ("dates", "first"),
    [(["2020-02-01", "2019-12-31"], 2), (["02/01/2020", "12/31/2019"], 2), (["1/2/2020", "2/1/2020"], None)],
)
def test_dates_put_rows_in_order(tmp_path, dates, first):
    rows = pd.DataFrame({"id": ["a", "a"], "date": dates, "v": [1, 2]})
    if first is None:
        with pytest.raises(InputError, match="day or the month first"):
            summarised(tmp_path, rows, summarise={"x": "first(v)"}, order_by="date")
    else:
        assert summarised(tmp_path, rows, summarise={"x": "first(v)"}, order_by="date")["x"].item() == first


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ({"summarise": {"x": "sum(gram)"}}, "no column 'gram'. The nearest valid name is 'grams'"),
        ({"summarise": {"x": "sum(kcal) / sum(grams)"}}, "not a summary"),
        ({"summarise": {"id": "count()"}}, "two columns named 'id'"),
        ({"where": 'meal == "Tea"'}, "true of no row"),
    ],
)
def test_mistakes_are_named(tmp_path, size, steps, message):
    with pytest.raises(InputError, match=message):
        summarised(tmp_path, foods(), **steps)


@pytest.mark.parametrize("repeats_steps", [True, False])
def test_new_rows_are_summarised_as_the_models_were(tmp_path, repeats_steps):
    rows = foods()
    rows.loc[rows["id"] == "007", "kcal"] = -1
    steps = {"summarise": {"kcal": {"of": "sum(kcal)", "by": "code"}}}
    dataset = dataset_of(tmp_path, rows, {"kcal": {"missing": [-1]}}, ["kcal_11000", "kcal_24000"], **steps)
    rows.to_csv(tmp_path / "same.csv", index=False)
    rows[rows["code"] != 24000].to_csv(tmp_path / "no_meat.csv", index=False)
    new_rows = {
        name: {"model": "d.main", "id": "id", "tables": [{"path": f"{name}.csv", **(steps if repeats_steps else {})}]}
        for name in ("same", "no_meat")
    }
    plan = planned(tmp_path, dataset, new_rows=new_rows)
    same, no_meat = (pd.read_csv(built(tmp_path, plan.assigned[name]) / "assignments.csv") for name in new_rows)
    fitted = pd.read_csv(built(tmp_path, plan.reports["d"]) / "assignments.csv")
    assert len(fitted) == len(no_meat) == 59
    assert same[["id", "main"]].equals(fitted[["id", "main"]])


def test_foods_sum_to_the_published_energy(tmp_path, data_dir):
    foods_eaten = {"path": str(data_dir / "nhanes/DR1IFF_D.csv.xz"), "summarise": {"energy": "sum(DR1IKCAL)"}}
    dataset = {
        "id": "SEQN",
        "tables": [str(data_dir / "nhanes/DR1TOT_D.xpt.gz"), foods_eaten],
        "features": ["energy", "DR1TKCAL"],
    }
    features, _ = cleaned(tmp_path, dataset)
    assert len(features) == 9169
    assert features["energy"].equals(features["DR1TKCAL"])


def test_the_mortality_file(tmp_path, data_dir):
    path = data_dir / "nhanes/NHANES_2005_2006_MORT_2015_PUBLIC.dat"
    table = {"path": str(path), "columns": {"SEQN": [1, 14], "dead": [16, 16], "months": [46, 48]}}
    frame = ingested(tmp_path, {"id": "SEQN", "tables": [table], "features": ["months"]}).frame
    assert (len(frame), frame["dead"].sum()) == (10_348, 774)


def test_new_yorks_blank_counts_are_intervals(tmp_path, data_dir):
    path, count = data_dir / "new_york/blood_lead_by_zip.csv.gz", "Total Elevated Blood Levels"
    dataset = {
        "id": "Zip",
        "tables": [{"path": str(path), "summarise": {"elevated": f"sum(`{count}`)", "tested": "sum(Tests)"}}],
        "variables": {count: {"suppressed": [{"when": f"missing(`{count}`)", "between": [1, 5]}]}},
        "features": ["elevated"],
    }
    table = ingested(tmp_path, dataset)
    raw = pd.read_csv(path, dtype={"Zip": str}, thousands=",").rename(columns=str.strip)
    assert len(table.frame) == 1416
    for end, value in (("low", 1), ("high", 5)):
        expected = raw[count].fillna(value).groupby(raw["Zip"]).sum()
        assert table.versions[end]["elevated"].tolist() == expected[table.frame["Zip"]].tolist()


@pytest.mark.parametrize(
    ("formula", "message"), [("aa + bb", "no column 'aa'.*no column 'bb'"), ("lg(a) + sqr(b)", "'lg'.*'sqr'")]
)
def test_all_of_a_summarys_problems_come_at_once(tmp_path, formula, message):
    tables = [{"path": "table.csv", "summarise": {"total": f"sum({formula})"}}]
    with pytest.raises(InputError, match=message):
        cleaned(tmp_path, entry(tmp_path, path=None, tables=tables, features=["total"]))
