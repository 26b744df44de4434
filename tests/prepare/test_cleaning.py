import numpy as np
import pandas as pd
import pytest
from support import artifact, cleaned, entry, preparing, three_groups

from epiclust.errors import InputError
from epiclust.prepare.ids import match_ids
from epiclust.prepare.sentinels import suspected_codes

NAN = np.nan


def with_cell(column, value, row=3):
    table = three_groups().astype({column: object})
    table.loc[row, column] = value
    return table


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("n * 2 + 1", [3, 5, 1, NAN]),
        ("1 / n", [1, 0.5, NAN, NAN]),
        ("0 < n <= 1", [1, 0, 0, NAN]),
        ("n in [0, 2]", [0, 1, 1, NAN]),
        ("n > 5 or `other name` == 4", [0, 0, 0, 1]),
        ("n > 0 and `other name` < 4", [1, 1, 0, 0]),
        ("not n", [0, 0, 1, NAN]),
        ("10 if n == 1 else -n", [10, -2, 0, NAN]),
        ('word == "YES"', [1, 0, 1, NAN]),
        ("missing(word) + coalesce(n, 7)", [1, 2, 0, 8]),
        ("max(n, 1) * sqrt(4)", [2, 4, 2, NAN]),
        ("9 ** 9 ** 9 if n == 1 else 0", [NAN, 0, 0, NAN]),
    ],
)
def test_formulas(tmp_path, formula, expected):
    rows = pd.DataFrame({"n": [1, 2, 0, NAN], "Other Name": [1, 2, 3, 4], "word": ["yes", "No", " Yes", None]})
    table = pd.concat([rows] * 3, ignore_index=True).assign(id=range(12))
    features, _ = cleaned(tmp_path, entry(tmp_path, table, variables={"f": formula}, features=["f"]))
    np.testing.assert_array_equal(features["f"].reindex(list("0123")), expected)


def test_every_row_is_kept_or_has_a_reason(tmp_path):
    table = three_groups().assign(w=1.0)
    table.loc[0, "a"], table.loc[1, "w"], table.loc[2, "b"], table.loc[3, "id"] = NAN, 0, -99, None
    filters = [{"drop": "b < 0", "reason": "Impossible"}]
    features, reasons = cleaned(
        tmp_path,
        entry(tmp_path, table, variables={"b": {"valid": [-99]}}, filters=filters, survey={"weight": "w"}),
    )
    assert reasons.tolist() == ["Missing a", "Zero or missing survey weight", "Impossible", "No id"]
    assert features.index.tolist() == table["id"][4:].tolist()


def test_codes_recodes_skips_and_intervals(tmp_path):
    table = pd.DataFrame(
        {
            "id": range(8),
            "v": ["1", "77", "6", "", "*1-4", "N/D", "2.5", "3"],
            "never": [0, 0, 0, 1, 0, 0, 0, 0],
        }
    )
    variable = {
        "missing": [77, "n/d"],
        "recode": {6: 0},
        "skips": [{"when": "never == 1", "value": -1}],
        "suppressed": [{"code": "*1-4", "between": [1, 4]}],
    }
    features, reasons = cleaned(tmp_path, entry(tmp_path, table, features=["V"], variables={"v": variable}))
    assert features["V"].tolist() == [1, 0, -1, 2.5, 2.5, 3]
    assert reasons.index.tolist() == ["1", "5"]


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (with_cell("a", "<5"), {}, r"(?s)'table.csv', column 'a': '<5'.*a: \{missing: \[\"<5\"\]\}"),
        (with_cell("a", "inf"), {}, "column 'a' holds infinity"),
        (with_cell("a", 999), {}, r"(?s)column 'a': 999 stands apart.*valid: \[999\]"),
        (with_cell("a", "12%"), {}, "'12%' cannot be read"),
        (with_cell("id", "07310000"), {}, "'07310000' stand in more than one row"),
        (three_groups().assign(b=NAN), {}, "column 'b' is empty"),
        (None, {"features": ["a", "grup"]}, "no column 'grup' in 'table.csv'.*'group'"),
        (None, {"filters": ["a > 1000"]}, "No rows are left"),
        (None, {"filters": ["a"]}, "not true or false"),
        (None, {"variables": {"a": "b + 1", "b": "a + 1"}}, "circle"),
        (three_groups().assign(w=-1.5), {"survey": {"weight": "w"}}, "column 'w' has negative"),
        (three_groups().assign(w=0), {"survey": {"weight": "w"}}, "no weight above zero"),
        (None, {"path": "nowhere.csv"}, "no file at nowhere.csv"),
        (None, {"variables": {"a": "easting()"}}, "Add `geometry`"),
    ],
)
def test_bad_input_is_named(tmp_path, table, settings, message):
    with pytest.raises(InputError, match=message):
        cleaned(tmp_path, entry(tmp_path, table, **settings))


def test_ids_match_however_they_were_saved():
    def match(wanted, offered):
        return match_ids(pd.Series(wanted, dtype="str"), pd.Series(offered, dtype="str"), "f").tolist()

    assert match(["01001", "2", "ab", "9"], ["AB", "2.0", "1001"]) == [2, 1, 0, -1]
    assert match(["01", "1", "3"], ["1", "3", "01"]) == [2, 0, 1]
    assert match(["01", "1"], ["1"]) == [-1, 0]
    with pytest.raises(InputError, match="more than one spelling"):
        match(["01", "1"], ["1.0"])
    with pytest.raises(InputError, match="no id matches"):
        match(["1"], ["2"])


def test_a_join_names_the_file_that_lacks_a_row(tmp_path):
    table = three_groups()
    table.assign(id=table["id"].astype(float))[["id", "c"]].iloc[:0:-1].to_csv(tmp_path / "more.csv", index=False)
    features, reasons = cleaned(
        tmp_path, entry(tmp_path, table.drop(columns="c"), path=None, tables=["table.csv", "more.csv"])
    )
    assert features["c"].tolist() == table["c"][1:].tolist()
    assert reasons.to_dict() == {table["id"][0]: "Missing c (not in more.csv)"}


def test_a_name_in_two_tables_is_refused_only_when_used(tmp_path):
    three_groups(seed=1)[["id", "c"]].to_csv(tmp_path / "more.csv", index=False)
    settings = {"path": None, "tables": ["table.csv", "more.csv"]}
    assert len(cleaned(tmp_path, entry(tmp_path, features=["a"], **settings))[0]) == 90
    with pytest.raises(InputError, match="`rename`"):
        cleaned(tmp_path, entry(tmp_path, **settings))


def test_small_areas_are_summed_through_a_crosswalk(tmp_path):
    pd.DataFrame({"tract": range(12), "homes": [*range(11), NAN]}).to_csv(tmp_path / "tracts.csv", index=False)
    pd.DataFrame({"t": range(12), "area": np.arange(12) // 2}).to_csv(tmp_path / "walk.csv", index=False)
    tables = [
        "table.csv",
        {
            "path": "tracts.csv",
            "id": "tract",
            "sum_through": {"path": "walk.csv", "small": "t", "large": "area"},
        },
    ]
    features, reasons = cleaned(
        tmp_path,
        entry(tmp_path, pd.DataFrame({"id": range(6)}), path=None, tables=tables, features=["homes"]),
    )
    assert features["homes"].tolist() == [1, 5, 9, 13, 17]
    assert reasons.index.tolist() == ["5"]


def test_cycles_are_stacked_with_shared_weights(tmp_path):

    table = three_groups().assign(w=6.0, s=1)
    table[40:].rename(columns={"a": "a_new"}).to_csv(tmp_path / "later.csv", index=False)
    cycles = [
        {"name": "1999", "tables": ["table.csv"], "years": 4},
        {"name": "2003", "tables": ["later.csv"]},
    ]
    dataset = entry(tmp_path, table[:40], path=None, cycles=cycles, survey={"weight": "w", "strata": "s"})
    with pytest.raises(InputError, match="Cycle '2003' has no such column"):
        cleaned(tmp_path, dataset)
    cycles[1]["rename"] = {"a_new": "a"}
    assert cleaned(tmp_path, dataset)[0]["a"].tolist() == table["a"].tolist()
    stored = artifact(tmp_path, preparing(tmp_path, dataset).clean)
    np.testing.assert_allclose(stored.design.weights, [4] * 40 + [2] * 50)
    assert stored.design.strata.tolist() == [0] * 40 + [1] * 50


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([1, 2] * 50 + [7, 9], [7, 9]),
        ([1, 2, 3, 4, 5] * 20 + [9], [9]),
        ([*range(37)] * 3 + [99], [99]),
        ([*range(0, 366, 5), 777, 999], [777, 999]),
        ([*range(50), -9], [-9]),
        ([*range(1, 10)] * 9, []),
        ([*range(18, 100)], []),
        ([0] * 90 + [1] * 60 + [2] * 30 + [3] * 9 + [4, 4, 5, 7], []),
        ([*np.linspace(0, 5, 50), 7], []),
    ],
)
def test_sentinels(values, codes):
    assert suspected_codes(np.array(values, dtype=float)) == codes


def test_no_refusal_code_of_nhanes_passes_as_a_measurement(data_dir):
    from epiclust.read.tables import Reading, read_table

    codebook = pd.read_csv(data_dir / "nhanes" / "codebook.csv", dtype={"code": str})
    refusals = codebook[codebook["meaning"].str.fullmatch("Refused|Don't [Kk]now") & (codebook["count"] > 0)]
    missed, tried = [], 0
    for name in ("DEMO", "SMQ", "ALQ", "PAQ", "HOQ", "HIQ", "SMQ_J", "ALQ_J", "PAQ_J"):
        frame = read_table(data_dir / "nhanes" / f"{name}.xpt", Reading(f"{name}.xpt")).frame
        for variable in refusals["variable"][refusals["table"] == name].unique():
            tried += frame[variable].count() >= 20
            missed += (
                [variable] if frame[variable].count() >= 20 and not suspected_codes(frame[variable].to_numpy()) else []
            )
    assert tried > 100
    assert len(missed) <= 0.03 * tried, missed
