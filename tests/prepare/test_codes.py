"""Codes are text: they are not merged or rounded as numbers would be."""

import json

import numpy as np
import pandas as pd
import pytest
from support import built, cleaned, entry, planned, results_of, three_groups

DIAGNOSES = ["250.1", "250.10", "250.0", "250.00", "038.9", "38.9"]


def with_codes(codes):
    return three_groups().assign(c=np.resize(codes, 90))


@pytest.mark.parametrize("codes", [DIAGNOSES, [*DIAGNOSES, "V10"]])
def test_codes_that_are_equal_as_numbers(tmp_path, codes):
    table = with_codes(codes)
    dataset = entry(tmp_path, table, variables={"c": {"unordered": True}})
    assert cleaned(tmp_path, dataset)[0]["c"].nunique() == len(codes)
    for code in codes:
        _, reasons = cleaned(tmp_path, entry(tmp_path, table, features=["a"], filters=[{"drop": f'c == "{code}"'}]))
        assert reasons.index.tolist() == table["id"][table["c"] == code].tolist()


def test_recoding_tells_them_apart(tmp_path):
    dataset = entry(tmp_path, with_codes(["250.1", "250.10"]), variables={"c": {"recode": {"250.1": 1, "250.10": 2}}})
    assert cleaned(tmp_path, dataset)[0]["c"].tolist() == [1, 2] * 45


def test_measurements_are_still_numbers(tmp_path):
    table = with_codes(["1.5", "1.50", "2", "99.00", "99", "low"])
    dataset = entry(tmp_path, table, variables={"c": {"missing": [99], "recode": {"low": 0}}})
    assert cleaned(tmp_path, dataset)[0]["c"].tolist() == [1.5, 1.5, 2, 0] * 15


@pytest.mark.parametrize("test", ['id == "1234567890123456705"', "record in [1234567890123456705]"])
def test_long_ids_in_a_filter(tmp_path, test):
    ids = [str(1234567890123456700 + row) for row in range(90)]
    dataset = entry(tmp_path, three_groups().assign(id=ids, record=ids), filters=[{"drop": test}])
    assert cleaned(tmp_path, dataset)[1].index.tolist() == [ids[5]]


@pytest.mark.parametrize(("variable", "kept"), [({}, 45), ({"valid": ["NA"]}, 68), ({"recode": {"NA": "AM"}}, 68)])
def test_a_category_called_na(tmp_path, variable, kept):
    dataset = entry(tmp_path, with_codes(["EU", "NA", "AS", ""]), variables={"c": variable})
    assert len(cleaned(tmp_path, dataset)[0]) == kept


def test_a_model_of_format_1_still_takes_equal_numbers_for_one_code(tmp_path):
    table = three_groups().assign(c=lambda rows: rows["group"].map({0: "250.10", 1: "V10", 2: "401"}))
    dataset = entry(tmp_path, table, features=["c"], variables={"c": {"unordered": True}})
    arrays = dict(np.load(results_of(tmp_path, dataset) / "models/main.npz"))
    description = json.loads(arrays["description"].tobytes())
    description["recipe"]["plane"] = None
    table.replace({"250.10": "250.1"}).to_csv(tmp_path / "new.csv", index=False)
    assigned = {}
    for version in (1, 2):
        arrays["description"] = np.frombuffer(json.dumps(description | {"format_version": version}).encode(), np.uint8)
        np.savez(tmp_path / f"model{version}.npz", **arrays)
        new_rows = {"new": {"model": f"model{version}.npz", "path": "new.csv", "id": "id"}}
        job = planned(tmp_path, dataset, new_rows=new_rows).assigned["new"]
        assigned[version] = len(pd.read_csv(built(tmp_path, job) / "assignments.csv"))
    assert assigned == {1: 90, 2: (table["group"] != 0).sum()}
