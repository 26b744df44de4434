import numpy as np
import pandas as pd
import pytest

from epiclust.prepare.sentinels import suspected_codes
from epiclust.read.tables import Reading, read_table

RNG = np.random.default_rng(0)
MEASURED = RNG.normal(27, 5, 100).round(1).tolist()
CHANGES = RNG.normal(0, 1, 100).round(1).tolist()


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        ([*range(18)] * 5, [98, 99]),
        ([*range(31)] * 3, [997, 998, 999]),
        ([*range(80)] * 3, [666, 777, 999]),
        ([*range(5, 50)] * 2, [-9, -8, -1]),
        ([*range(31)] * 3, [-9, -1]),
        ([1, 2] * 50, [-1]),
        (MEASURED, [-1]),
        (MEASURED, [999.9]),
        (MEASURED, [99.8, 99.9]),
        (MEASURED, [-666666666, 999]),
        (CHANGES, [-999]),
        (CHANGES, [-99.9, -9]),
        ([*range(-3, 4)] * 9, [-9]),
        ([40_000, 52_000, 61_000], [-999999999, -666666666]),
    ],
)
def test_every_code_of_a_column_is_found(real, codes):
    assert suspected_codes(np.array(real + codes * 2, dtype=float)) == codes


@pytest.mark.parametrize(
    "values",
    [
        [*range(-9, 10)] * 3,
        [-1, 1] * 20,
        [-1, 0, 1] * 20,
        [-2, -1, 1, 2] * 20,
        [*range(-2, 30)] * 3,
        [*range(60, 95), 96, 98, 98, 99],
        [*np.arange(970, 990) / 10, 99.9, 99.9],
        [*np.arange(500, 1000, 7) / 10, 99.9],
        [*MEASURED, 250],
        [*CHANGES, -12.5],
    ],
)
def test_real_extremes_pass(values):
    assert suspected_codes(np.array(values, dtype=float)) == []


def test_what_is_suspected_in_nhanes_is_a_code_in_its_codebook(data_dir):
    codebook = pd.read_csv(data_dir / "nhanes" / "codebook.csv", dtype={"code": str})
    for name in ("BMX", "BMX_J", "BPX", "LAB06", "DR1TOT_J", "SMQ_J"):
        frame = read_table(data_dir / "nhanes" / f"{name}.xpt", Reading(f"{name}.xpt")).frame
        for variable, column in frame.select_dtypes(float).items():
            listed = codebook["code"][(codebook["table"] == name) & (codebook["variable"] == variable)]
            assert set(suspected_codes(column.to_numpy())) <= set(pd.to_numeric(listed, errors="coerce")), variable
