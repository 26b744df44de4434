import numpy as np
import pandas as pd
import pytest
from support import ROOT, cleaned, entry

from epiclust.errors import InputError
from epiclust.prepare.columns import Columns
from epiclust.prepare.joins import alone
from epiclust.prepare.questionnaire import read_items, weekly_frequencies
from epiclust.read.tables import Reading, read_table
from epiclust.settings.config import read_yaml, validate

ITEMS = """item,group,scale,factor,none_if,follow_up,follow_up_scale,follow_up_group
apple,fruit,weekly,,,,,
melon,Fruit,weekly,0.5,any_melon == 0,,,
bread,brown,weekly,,,white_share,share,white
water,water,weekly,,,,,
"""
ANSWERS = pd.DataFrame(
    [
        [2, 3, 1, 3, 2, 2],
        [2, 88, 0, 3, 88, 1],
        [1, 1, 1, 1, 88, 1],
        [88, 88, 1, 2, 1, 2],
        *[[3, 2, 1, 2, 1, 3]] * 3,
        [88, 2, 1, 2, 1, 3],
    ],
    columns=["apple", "melon", "any_melon", "bread", "white_share", "water"],
).assign(id=range(8))


def study(folder, answers=ANSWERS, **changes):
    (folder / "items.csv").write_text(ITEMS)
    scales = {"weekly": {1: 0, 2: 2, 3: 8}, "share": {1: 0, 2: 0.75}}
    questionnaire = {
        "items": "items.csv",
        "scales": scales,
        "missing": [88],
        "max_missing": 1,
        "neighbours": 3,
        "reference": "Water",
    }
    return cleaned(folder, entry(folder, answers, features=None, questionnaire=questionnaire | changes))


def test_answers_become_shares_of_food_groups(tmp_path):
    features, reasons = study(tmp_path)
    assert reasons.to_dict() == {"2": "No food reported", "3": "More than 1 questionnaire items missing"}
    assert features.loc["0"].to_dict() == {"brown": 12.5, "fruit": 37.5, "white": 37.5}
    # A skipped follow-up takes the mean share of those who answered it, here 0.75 / 5.
    assert features.loc["1"].tolist() == pytest.approx([68, 20, 12])
    assert features.loc["7"].equals(features.loc["6"])
    assert study(tmp_path, relative=False, reference=None)[0].loc["0"].tolist() == [2, 6, 2, 6]


def test_an_answer_off_the_scale_is_refused(tmp_path):
    with pytest.raises(InputError, match="column 'apple': the answer '4'"):
        study(tmp_path, ANSWERS.replace({"apple": {3: 4}}))


def test_frequencies_equal_cdcs_conversion(data_dir):
    settings = (
        validate(read_yaml(ROOT / "config/studies/nhanes_ffq.yaml")).datasets["nhanes_ffq"].questionnaire.model_dump()
    )
    items = read_items(
        read_table(ROOT / "resources/nhanes_ffq_items.csv", Reading("items.csv", ["item"])),
        settings["scales"],
    )
    answers = alone(read_table(data_dir / "nhanes/FFQRAW_D.xpt", Reading("FFQRAW_D.xpt", ["SEQN"])), "SEQN")
    ours = pd.DataFrame(
        weekly_frequencies(Columns(answers, {}), items, settings) / 7,
        answers.ids.astype(int),
        [item["item"] for item in items],
    )
    theirs = (
        pd.read_csv(data_dir / "nhanes/FFQDC_D.csv.xz")
        .groupby(["SEQN", "FFQ_VAR"])["FFQ_FREQ"]
        .sum()
        .unstack()
        .reindex(ours.index)
    )
    # CDC's numbers for items on each scale that it does not split by season or by a follow-up.
    numbers = {
        "FFQ0001": 1,
        "FFQ0002": 2,
        "FFQ0003": 132,
        "FFQ0016": 18,
        "FFQ0018": 20,
        "FFQ0032": 38,
        "FFQ0047": 52,
        "FFQ0108": 109,
        "FFQ0120": 120,
        "FFQ0127": 127,
    }
    # Its table cuts frequencies to two decimals, so that 0.028 is 0.02.
    for item, number in numbers.items():
        answered = answers.frame[item].to_numpy() < 88
        assert answered.sum() > 5000
        np.testing.assert_allclose(ours[item][answered], theirs[number][answered].fillna(0), atol=0.0081, err_msg=item)
