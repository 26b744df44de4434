import json

import jsonschema
import pytest
from support import ROOT

from epiclust.commands.schema import json_schema, reference_page
from epiclust.errors import InputError
from epiclust.settings.config import read_yaml, validate

SMALLEST = {"path": "t.csv", "features": ["a"]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"featurs": []}, "d.featurs: there is no setting 'featurs'.*'features'"),
        ({"analyses": {"main": {"via_sum": True}}}, "'via_som'"),
        ({"analyses": {"main": {"method": "k-means"}}}, "nearest valid name is 'kmeans'"),
        ({"analyses": {"main": {"beta": -0.5}}}, "`beta` is not an option of kmeans"),
        ({"analyses": {"main": {"k": 10_000}}}, "500"),
        ({"analyses": {"../up": {}}}, "part of a path"),
        ({"variables": {"a": {"mising": [7]}}}, "'missing'"),
        ({"geometry": {"path": "s.shp", "idd": "x"}}, "'id'"),
        ({"variables": {"a": 'distance_to("rods")'}}, "not under `layers`"),
        ({"features": ["a", "A"]}, "listed twice"),
        ({"like": "nhanes_199"}, "'nhanes_1999'"),
    ],
)
def test_mistakes_are_refused_with_the_nearest_valid_name(settings, message):
    with pytest.raises(InputError, match=message):
        validate({"datasets": {"d": SMALLEST | settings}})


@pytest.mark.parametrize(
    "formula",
    [
        "__import__('os')",
        "open('x')",
        "a.real",
        "a[0]",
        "(lambda: 1)()",
        "[x for x in a]",
        "f'{a}'",
        "(b := 1)",
        "log(x=1)",
        "a = 1",
        "a" + " + a" * 200,
        "(" * 300 + "a" + ")" * 300,
        "a" * 6000,
    ],
    ids=lambda formula: formula[:18],
)
def test_a_formula_is_only_a_formula(formula):
    with pytest.raises(InputError, match=r"filters\.0\.keep"):
        validate({"datasets": {"d": SMALLEST | {"filters": [formula]}}})


def test_a_study_is_varied_without_copying_it():
    variant = {
        "like": "nhanes_1999",
        "subgroup": "RIAGENDR == 2",
        "analyses": {"main": {"k": 3}, "classes": None},
    }
    women = validate({"datasets": {"women": variant}}).datasets["women"]
    assert (women.analyses["main"].method, women.analyses["main"].k) == ("flexible", [3])
    assert "classes" not in women.analyses
    assert women.filter_formulas[:2] == ["RIDAGEYR >= 20", "RIAGENDR == 2"]


def test_null_removes_a_setting_whether_or_not_it_was_inherited():
    variant = {"like": "nhanes_1999", "tables": None, "path": "mine.csv", "survey": None, "rates": None}
    mine = validate({"datasets": {"mine": variant}}).datasets["mine"]
    assert (mine.path, mine.tables, mine.survey, mine.rates) == ("mine.csv", [], None, {})
    assert validate({"datasets": {"d": SMALLEST, "e": {"like": "d", "tables": None}}}).datasets["e"].path == "t.csv"


def test_the_examples_run_only_when_nothing_is_asked_for():
    assert len(validate({"seed": 1}).datasets) == 5
    assert list(validate({"datasets": {"d": SMALLEST}}).datasets) == ["d"]


@pytest.mark.parametrize("path", sorted((ROOT / "config").rglob("*.yaml")), ids=lambda path: path.stem)
def test_bundled_configs_meet_the_models_and_the_schema(path):
    raw = read_yaml(path)
    config = validate(raw)
    jsonschema.validate(json.loads(json.dumps(raw)), json_schema())
    assert all(dataset.synthetic or dataset.credits for dataset in config.datasets.values())


def test_the_schema_and_the_reference_page_are_current():
    assert json.loads((ROOT / "workflow/schemas/config.schema.json").read_text(encoding="utf-8")) == json_schema()
    assert (ROOT / "docs/config.md").read_text(encoding="utf-8").rstrip() == reference_page()
