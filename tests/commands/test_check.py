import numpy as np
import pandas as pd
import pytest
from support import entry, save_config, three_groups

from epiclust.cli import main


def test_check_lists_every_problem(tmp_path, capsys):
    table = three_groups().astype({"a": object})
    table.loc[4, ["a", "b"]] = "<5", 999
    dataset = entry(tmp_path, table, features=["a", "b", "cc"], outcomes=["grop"], geometry="none.shp")
    assert main(["check", *save_config(tmp_path, {"datasets": {"d": dataset}})]) == 2
    printed = capsys.readouterr().out
    assert "5 problems" in printed
    assert all(part in printed for part in ("'<5'", "999 stands apart", "'cc'", "'grop'", "none.shp"))


@pytest.fixture
def checked(tmp_path, capsys):
    """The problems that `check` lists for a dataset."""

    def check(table=None, top=None, **settings):
        config = {"datasets": {"d": entry(tmp_path, table, **settings)}, **(top or {})}
        status = main(["check", *save_config(tmp_path, config)])
        problems = capsys.readouterr().out.split("\n  - ")[1:]
        assert status == (2 if problems else 0)
        return problems

    return check


def test_all_of_a_formulas_problems_come_at_once(checked):
    table = three_groups().assign(lead=["<5", *range(89)], drinks=[1, 2] * 44 + [99, 99])
    variables = {"score": "inner + aa * lead / drinks", "inner": "bb + cc"}
    problems = checked(table, variables=variables, features=["score"], filters=['sx == "F" and agee > 1'])
    causes = ["'aa'", "'bb'", "'cc'", "'sx'", "'agee'", "'<5' cannot be read", "99 stands apart"]
    assert len(problems) == len(causes)
    assert all(any(cause in problem for problem in problems) for cause in causes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"analyses": {"main": {"k": 3, "reference": 4}}}, "mentions cluster 4"),
        ({"analyses": {"main": {"names": {7: "Last"}}}}, "mentions cluster 7"),
        ({"analyses": {"main": {"method": "ward", "contiguous": True}}}, "Add `geometry`"),
        (
            {
                "analyses": {"main": {"method": "ward", "contiguous": True}},
                "geometry": {"longitude": "lon", "latitude": "lat"},
            },
            "a place for every row",
        ),
        ({"analyses": {"main": {"via_som": True, "k": 5}}, "som": {"shape": [2, 2]}}, "more than the map's units"),
        ({"features": ["group"], "analyses": {"main": {"k": 4}}}, "3 distinct rows"),
        ({"rows": "places", "associations": [{"outcomes": "a", "exposures": "b"}]}, "need `geometry`"),
        (
            {
                "rows": "places",
                "associations": [{"outcomes": "a", "exposures": "b", "adjust_for": "twice"}],
                "variables": {"twice": "2 * b"},
                "geometry": {"longitude": "lon", "latitude": "lat"},
            },
            "follows from the covariates",
        ),
        (
            {"rows": "places", "variables": {"n": "a - 21"}, "rates": {"r": {"events": "n", "population": "b"}}},
            "negative",
        ),
    ],
)
def test_what_a_run_would_refuse(checked, settings, message):
    table = three_groups().assign(lon=[np.nan, *np.linspace(4, 5, 89)], lat=np.linspace(50, 51, 90))
    (problem,) = checked(table, **settings)
    assert message in problem


def test_trees_past_their_limits(checked, monkeypatch):
    monkeypatch.setattr("epiclust.tree_limits.available_memory", lambda: 10**9)
    table = pd.DataFrame(np.random.default_rng(0).random((100_001, 3)), columns=list("abc"))
    analyses = {"w": {"method": "ward"}, "f": {"method": "flexible"}, "s": {"method": "ward", "via_som": True}}
    ward, flexible = checked(table, id=None, analyses=analyses)
    assert "up to 100,000 distinct rows, not 100,001" in ward
    assert "GB of memory" in flexible


def test_the_files_of_new_rows_are_read(checked):
    (problem,) = checked(top={"new_rows": {"later": {"model": "d.main", "path": "absent.csv"}}})
    assert "absent.csv" in problem


@pytest.mark.parametrize("tables", [["table.csv", "fasting.csv"], ["fasting.csv", "table.csv"]])
def test_a_subsample_needs_its_own_weight(checked, tables):
    everyone = three_groups().assign(WTMEC2YR=10.0)
    everyone[["id"]].assign(glucose=np.linspace(80, 120, 90), WTSAF2YR=30.0)[::3].to_csv("fasting.csv", index=False)
    variables = {"high": "glucose > 100", "half": "WTSAF2YR / 2"}

    def weighted(weight, features):
        return checked(
            everyone, path=None, tables=tables, variables=variables, features=features, survey={"weight": weight}
        )

    (problem,) = weighted("WTMEC2YR", ["a", "high"])
    assert "`weight: WTSAF2YR`" in problem
    assert weighted("WTSAF2YR", ["a", "high"]) == weighted("half", ["a", "high"]) == []
    # With the subsample's table first, its people are the only rows.
    assert bool(weighted("WTMEC2YR", ["a", "b"])) == (tables[0] == "fasting.csv")


@pytest.mark.parametrize(
    ("table", "feature", "weight"), [("GLU_D.xpt.gz", "LBXGLU", "WTSAF2YR"), ("DR1TOT_D.xpt.gz", "DR1TKCAL", None)]
)
def test_the_examination_weight_in_nhanes(checked, data_dir, table, feature, weight):
    tables = [str(data_dir / "nhanes" / name) for name in ("DEMO_D.xpt", table)]
    problems = checked(path=None, tables=tables, id="SEQN", features=[feature], survey={"weight": "WTMEC2YR"})
    assert [f"`weight: {weight}`" in problem for problem in problems] == ([True] if weight else [])
