import pytest
import yaml

from epiclust.errors import InputError
from epiclust.settings.config import read_yaml, validate

START = "datasets:\n  d:\n    path: t.csv\n    rows: places\n    features: [a]\n    "


def from_file(folder, line):
    (folder / "c.yaml").write_text(START + line)
    return validate(read_yaml(folder / "c.yaml")).datasets["d"]


def test_yes_and_no_can_name_categories_and_clusters():
    lines = "variables: {a: {categories: {1: Yes, 2: No, 3: Maybe}}}\n    analyses: {main: {names: {1: No}}}"
    dataset = validate(yaml.safe_load(START + lines)).datasets["d"]
    assert dataset.variables["a"].categories == {"1": "Yes", "2": "No", "3": "Maybe"}
    assert dataset.analyses["main"].names == {1: "No"}


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("rates: {r: {events: a, population: b, per: 100,000}}", "write a number without one"),
        ("rates: {r: {events: a, population: b, per: 1,000,000}}", "write a number without one"),
        ("population: {keep: a > 25,000 and b > 1}", "write a number without one"),
        ("population: {keep: a > 2,500}", "write a number without one"),
        ("variables: {m: {formula: max(a, b), label: M}}", "put text that holds one in quotes"),
        ("variables: {m: max(a, b)}", "put text that holds one in quotes"),
        ("filters: [max(a, b) > 1]", "put text that holds one in quotes"),
        ("variables: {a: {label: Lead, blood}}", "put text that holds one in quotes"),
        ("variables: {a: {categories: {1: Yes, daily}}}", "put text that holds one in quotes"),
        ("describe: [NO]", "put the word in quotes"),
        ("analyses: {main: {k:3}}", "space after the colon"),
    ],
)
def test_traps_are_explained_with_or_without_the_text(tmp_path, line, hint):
    with pytest.raises(InputError, match=hint):
        validate(yaml.safe_load(START + line))
    with pytest.raises(InputError, match=hint):
        from_file(tmp_path, line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("variables: {a: {recode: {1: 25,000}}}", "Line 6: 25,000 is read as 25"),
        ("variables: {a: {missing: [10,000]}}", "10,000 is read as two values"),
        ("variables: {a: {missing: [077]}}", "077 is read as 63"),
        ("features: [b]", "`features` is given twice"),
        ("population: {keep: a in [1, 2]}", "Put text in quotes"),
    ],
)
def test_traps_that_only_the_text_shows(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        from_file(tmp_path, line)


def test_what_only_resembles_a_trap_passes(tmp_path):
    lines = "variables: {a: &a {missing: [777,999, 07], recode: {1: 5,998: null}}, b: {<<: *a, missing: ['077']}}"
    variables = from_file(tmp_path, lines).variables
    assert (variables["a"].missing, variables["b"].recode) == (["7", "777", "999"], {"1": 5, "998": None})
