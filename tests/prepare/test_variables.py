"""What a variable means: its order, its file's labels, its adjustment, its intervals and its wild values."""

import numpy as np
import pandas as pd
import pytest
from support import built, cleaned, entry, planned, three_groups

from epiclust.errors import InputError
from epiclust.prepare.codebook import Entry
from epiclust.prepare.extremes import extreme_distances


def people(rows=120):
    rng = np.random.default_rng(1)
    return three_groups(rows).assign(
        sex=rng.choice(["f", "m"], rows),
        region=rng.integers(1, 5, rows),
        energy=rng.normal(2000, 300, rows).round(),
        w=rng.uniform(1, 3, rows).round(2),
    )


def assigned(folder, dataset, table):
    table.to_csv(folder / "later.csv", index=False)
    plan = planned(folder, dataset, new_rows={"later": {"model": "d.main", "path": "later.csv", "id": "id"}})
    results = built(folder, plan.assigned["later"])
    return [pd.read_csv(results / f"{name}.csv", dtype={"id": str}) for name in ("assignments", "exclusions")]


@pytest.mark.parametrize("function", ["mean", "sum", "min", "max", "coalesce", "mean_present"])
def test_a_row_wise_function_of_one_argument_is_refused(tmp_path, function):
    with pytest.raises(InputError, match="row by row"):
        planned(tmp_path, entry(tmp_path, variables={"centred": f"a - {function}(a)"}))


def test_the_mean_of_the_readings_that_exist(tmp_path):
    table = three_groups()
    table.loc[:9, "b"], table.loc[:2, "a"] = np.nan, np.nan
    variables = {"present": "mean_present(a, b)", "both": "mean(a, b)"}
    features, excluded = cleaned(tmp_path, entry(tmp_path, table, variables=variables, features=["present"]))
    np.testing.assert_allclose(features["present"], table[["a", "b"]].mean(axis=1)[3:])
    assert len(excluded) == 3
    assert len(cleaned(tmp_path, entry(tmp_path, table, variables=variables, features=["both"]))[1]) == 10


def test_z_scores_within_groups_come_from_the_rows_that_pass_the_filters(tmp_path):
    table = people()
    variables = {"a": {"standardise_within": ["sex", "region"]}}
    features, _ = cleaned(tmp_path, entry(tmp_path, table, variables=variables, filters=["energy > 1700"]))
    kept = table[table["energy"] > 1700]
    expected = kept.groupby(["sex", "region"])["a"].transform(lambda own: (own - own.mean()) / own.std())
    np.testing.assert_allclose(features["a"], expected)


def test_residuals_are_those_of_weighted_least_squares(tmp_path):
    table = people()
    variables = {
        "a": {"residual_on": ["energy", "sex", "region"]},
        "region": {"categories": {1: "N", 2: "E", 3: "S", 4: "W"}},
    }
    features, _ = cleaned(tmp_path, entry(tmp_path, table, variables=variables, survey={"weight": "w"}))
    terms = np.column_stack([table["energy"], table["sex"] == "m", pd.get_dummies(table["region"])]).astype(float)
    root = np.sqrt(table["w"].to_numpy())
    fitted = terms @ np.linalg.lstsq(terms * root[:, None], table["a"] * root)[0]
    np.testing.assert_allclose(features["a"], table["a"] - fitted + np.average(table["a"], weights=table["w"]))


def test_new_rows_are_adjusted_as_the_training_rows_were(tmp_path):
    table = people()
    variables = {"a": {"standardise_within": "sex"}, "b": {"residual_on": "energy"}}
    dataset = entry(tmp_path, table, variables=variables)
    everyone, _ = assigned(tmp_path, dataset, table)
    one_group = table[table["group"] == 1].copy()
    one_group.loc[one_group.index[0], "sex"] = "x"
    some, excluded = assigned(tmp_path, dataset, one_group)
    pd.testing.assert_frame_equal(some, everyone.loc[one_group.index[1:]].reset_index(drop=True))
    assert excluded["id"].tolist() == [one_group["id"].iloc[0]]


def test_a_group_too_small_to_standardise_is_named(tmp_path):
    table = people()
    table.loc[0, "sex"] = "x"
    with pytest.raises(InputError, match=r"column 'a'.*group 'x'"):
        cleaned(tmp_path, entry(tmp_path, table, variables={"a": {"standardise_within": "sex"}}))


def test_named_categories_must_say_whether_they_are_ordered(tmp_path):
    def columns(**kind):
        variables = {"region": {"categories": {1: "N", 2: "E", 3: "S", 4: "W"}, **kind}}
        dataset = entry(tmp_path, people(), features=["a", "region"], variables=variables)
        _, excluded = assigned(tmp_path, dataset, people().assign(region=[2.5, 5, *[1] * 118]))
        return excluded["reason"].tolist()

    with pytest.raises(InputError, match=r"'region'.*ordered: true.*unordered: true"):
        columns()
    never_seen = [f"region is '{code}', a category that the model never saw" for code in (2.5, 5)]
    assert columns(ordered=True) == columns(unordered=True) == never_seen


@pytest.mark.parametrize("missing_data", ["complete_cases", "mean"])
@pytest.mark.parametrize(("column", "value"), [("sex", "x"), ("flag", 2), ("region", 6)])
def test_a_category_that_the_model_never_saw_is_not_assigned(tmp_path, column, value, missing_data):
    table = people().assign(flag=np.arange(120) % 2)
    analyses = {"main": {"method": "latent_class", "k": 2}}
    dataset = entry(tmp_path, table, features=["sex", "flag", "region"], analyses=analyses, missing_data=missing_data)
    table.loc[7, column] = value
    rows, excluded = assigned(tmp_path, dataset, table)
    assert len(rows) == 119
    assert excluded.to_numpy().tolist() == [
        [table["id"][7], f"{column} is '{value}', a category that the model never saw"]
    ]


def test_which_labels_are_no_answer():
    refusals = ["Refused", "9. Don't know", "Don’t know/Not sure", "DK", "N/A", "Not applicable", "(-9) Missing"]
    answers = ["Missing teeth", "No", "None", "Never", "Refused treatment", "Known", "Yes/no", "5"]
    entry = Entry(categories={name: name for name in refusals + answers})
    assert entry.non_answers == refusals


@pytest.mark.parametrize(("divisor", "expected"), [("tested", [100, 75, 60]), ("expected", [300, 150, 60])])
def test_a_suppressed_count_is_no_more_than_its_denominator(tmp_path, divisor, expected):
    table = three_groups().assign(high=["*"] * 3 + list(range(6, 93)), tested=[1, 2, 5, *range(20, 107)])
    table["expected"] = [1, 2, 5, *[40] * 87]
    variables = {"high": {"suppressed": [{"code": "*", "between": [1, 5]}]}, "rate": f"100 * high / {divisor}"}
    features, _ = cleaned(tmp_path, entry(tmp_path, table, variables=variables, features=["a", "rate"]))
    assert features["rate"][:3].tolist() == expected


def test_wild_values_at_either_end_are_found_and_long_tails_are_not():
    rng = np.random.default_rng(0)
    values = rng.normal(27, 4, 300)
    values[[3, 4, 5]], values[9] = [270, 1e6, -500], np.nan
    assert np.flatnonzero(extreme_distances(values)).tolist() == [3, 4, 5]
    values[10:20] = 270
    assert np.flatnonzero(extreme_distances(values)).tolist() == [4]
    assert not any(extreme_distances(rng.lognormal(0, 1, 1000)).any() for _ in range(50))


@pytest.mark.parametrize(
    ("settings", "excluded"),
    [({}, 1), ({"coding": "rank"}, 0), ({"coding": "risk"}, 0), ({"variables": {"a": {"valid": [2000]}}}, 0)],
)
def test_a_wild_value_is_left_out_where_it_would_count(tmp_path, settings, excluded):
    table = three_groups()
    table.loc[5, "a"] = 2000
    assert cleaned(tmp_path, entry(tmp_path, table, **settings))[1].index.tolist() == [table["id"][5]] * excluded


@pytest.mark.parametrize(("rows", "values"), [(12, np.linspace(1, 2, 12)), (200, np.arange(200) % 5 + 1.0)])
def test_a_wild_value_is_excluded_from_a_small_table_or_a_short_scale(tmp_path, rows, values):
    table = three_groups(rows).assign(c=np.r_[5000, values[1:]])
    reasons = cleaned(tmp_path, entry(tmp_path, table))[1]
    assert reasons.to_dict() == {table["id"][0]: "Extreme value of c, far beyond all others: a probable error"}


def test_the_middle_of_a_suppressed_count_is_not_taken_for_an_error(tmp_path):
    table = three_groups().assign(tested=[6, *range(900, 989)], cases=["*", *(10 + np.arange(89) % 9)])
    variables = {"cases": {"suppressed": [{"code": "*", "between": [0, 5]}]}, "share": "100 * cases / tested"}
    assert cleaned(tmp_path, entry(tmp_path, table, variables=variables, features=["a", "share"]))[1].empty
