import re

import numpy as np
import pandas as pd
import pytest

from epiclust.estimate.profiles import profile
from epiclust.estimate.survey import Design
from epiclust.estimate.variables import Described, Variable
from epiclust.report.cluster_names import names_of

ORDINALS = ["", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
CLAIM = re.compile(
    rf"(?:({'|'.join(ORDINALS[1:])}) )?"
    r"(highest in|lowest in|most often|least often|above average in|below average in|more often|less often) (.+)"
)


def profile_of(table, index, flags=()):
    variables = [Variable.flag(name) if name in flags else Variable(name, name, "number") for name in table]
    keys = [str(group + 1) for group in range(index.max() + 1)]
    described = Described(variables, table.to_numpy(float))
    sizes = pd.DataFrame({"cluster": keys, "rows": np.bincount(index)})
    return profile(described, list(table), Design.simple(len(index)), index, keys), list(table), sizes


def names_for(means, flags=()):
    """Of clusters of 100 rows each, with these means or shares."""
    count = len(next(iter(means.values())))
    index, within = np.repeat(np.arange(count), 100), np.tile(np.arange(100) / 100, count)
    table = pd.DataFrame({name: np.array(values, dtype=float)[index] for name, values in means.items()})
    for name in table:
        table[name] = within < table[name] if name in flags else table[name] + within
    return names_of(*profile_of(table, index, flags))


@pytest.mark.parametrize("seed", range(40))
def test_every_word_of_a_name_holds_for_the_rows_of_its_cluster(seed):
    rng = np.random.default_rng(seed)
    count, columns = rng.integers(2, 9), ["fruit", "sweets", "age", "renting"][: rng.integers(1, 5)]
    index = rng.permutation(400) % count
    centres = rng.normal(0, rng.choice([0.1, 1, 3]), (count, len(columns)))
    table = pd.DataFrame(centres[index] + rng.normal(size=(400, len(columns))), columns=columns)
    if "renting" in table:
        table["renting"] = (table["renting"] > table["renting"].median()).astype(float)
    names = names_of(*profile_of(table, index, ["renting"]))
    scores = (table.groupby(index).mean() - table.mean()) / table.std()
    assert len(set(names)) == count
    for group, name in enumerate(names):
        assert len(name) <= 64
        if name == "near the average":
            assert scores.loc[group].abs().max() < 0.3
            continue
        for phrase in name.split("; "):
            ordinal, words, subjects = CLAIM.fullmatch(phrase).groups("")
            sign = 1 if words.startswith(("highest", "most", "above", "more")) else -1
            for subject in re.split(", | and ", subjects):
                signed = sign * scores[subject]
                if words.split()[0].endswith("st"):
                    assert (signed > signed[group]).sum() == ORDINALS.index(ordinal)
                else:
                    assert signed[group] > 0.29


def test_clusters_along_one_feature_are_told_apart_by_rank():
    assert names_for({"Blood lead (µg/dL)": [0, 1, 14, 16, 19]}) == [
        "lowest in blood lead",
        "below average in blood lead",
        "third highest in blood lead",
        "second highest in blood lead",
        "highest in blood lead",
    ]


@pytest.mark.parametrize(
    ("means", "name"),
    [
        ({"Homes from before 1940 (%)": [10, 60]}, "lowest in % homes from before 1940"),
        ({"Black (%)": [10, 60]}, "lowest in % Black"),
        ({"Vitamin C (mg)": [10, 60]}, "lowest in vitamin C"),
        ({"Without exercise": [0.1, 0.9]}, "more often with exercise"),
        ({"Lead in 1997": [0, 9], "Lead in 2000": [0, 9]}, "lowest in lead in 1997 and 2000"),
        ({"Pulse (rest)": [0, 9], "Pulse (work)": [3, 0]}, "lowest in pulse (rest); highest in pulse (work)"),
    ],
)
def test_names_read_as_english(means, name):
    assert names_for(means, ["Without exercise"])[0] == name


def test_a_hidden_mean_rules_out_a_superlative_and_a_doubtful_sketch_names_nothing():
    index = np.repeat([0, 1, 2], [200, 200, 10])
    table = pd.DataFrame({"age": np.array([0.0, 5, 9])[index], "renting": np.arange(410) % 2})
    lines, features, sizes = profile_of(table, index, ["renting"])
    lines.loc[lines["group"] == 2, "standardised_difference"] = np.nan
    lines["sketch"] = np.where((lines["group"] == 2) & (lines["variable"] == "renting"), 0.8, np.nan)
    assert names_of(lines, features, sizes) == ["below average in age", "above average in age", "not described here"]
