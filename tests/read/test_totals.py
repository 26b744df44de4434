"""Totals are left out or asked about, wherever they stand and whatever they are called. Real rows stay."""

import numpy as np
import pandas as pd
import pytest
from support import cleaned, entry

from epiclust.errors import InputError
from epiclust.read.tables import Reading, read_table

COUNTS = ["deaths", "people"]
FOOTER = '"---"\n' + "".join(f'"{line}. Some words about the figures."\n"Caveats"\n' for line in range(40))


def with_rate(table):
    return table.assign(rate=(1e5 * table["deaths"] / table["people"]).round(1))


def places(count=30, seed=0):
    rng = np.random.default_rng(seed)
    people = rng.integers(5_000, 90_000, count)
    names = [f"Place {number}" for number in range(count)]
    return with_rate(pd.DataFrame({"area": names, "deaths": rng.poisson(people / 300), "people": people}))


def total_of(table, **labels):
    return with_rate(pd.DataFrame([labels | table[COUNTS].sum().to_dict()]))


def by_year():
    years = [places(12, year).assign(year=year) for year in range(2016, 2021)]
    return pd.concat(years).sort_values(["area", "year"])[["area", "year", *COUNTS, "rate"]]


def read(folder, table, footer="", **options):
    (folder / "t.txt").write_text(table.convert_dtypes().to_csv(index=False, sep="\t") + footer)
    return read_table(folder / "t.txt", Reading("t.txt", **options))


def assert_only(real, table):
    assert table.question is None
    assert table.frame["people"].tolist() == real["people"].tolist()


@pytest.mark.parametrize("name", ["Total", "State total", "All counties", "Illinois", None])
@pytest.mark.parametrize("at", [0, 11, 30])
@pytest.mark.parametrize("keys", [[], ["area"]])
def test_a_grand_total(tmp_path, name, at, keys):
    real = places()
    table = read(tmp_path, pd.concat([real[:at], total_of(real, area=name), real[at:]]), FOOTER, keys=keys)
    assert_only(real, table)
    assert len(table.totals) == 1


@pytest.mark.parametrize("labels", [{"note": "Total"}, {}, {"year": "All years"}])
@pytest.mark.parametrize("first", [False, True])
def test_subtotals_between_groups(tmp_path, labels, first):
    real = by_year()
    groups = [[rows, total_of(rows, area=area, **labels)] for area, rows in real.groupby("area")]
    pieces = [piece for group in groups for piece in (group[::-1] if first else group)]
    written = pd.concat([*pieces, total_of(real, **labels)])
    table = read(tmp_path, written[[name for name in ["note", *real] if name in written]], FOOTER, keys=["area"])
    assert_only(real, table)
    assert len(table.totals) == 13


def test_a_nation_among_its_states_in_each_year(tmp_path):
    real = by_year()
    nation = [total_of(rows, area="Ruritania", year=year) for year, rows in real.groupby("year")]
    assert_only(real, read(tmp_path, pd.concat([real[:20], *nation, real[20:]])))


def test_states_above_their_counties(tmp_path):
    real = places(40)
    groups = [real[start:stop] for start, stop in [(0, 9), (9, 12), (12, 30), (30, 40)]]
    pieces = [piece for name, rows in zip("ABCD", groups, strict=True) for piece in (total_of(rows, area=name), rows)]
    assert_only(real, read(tmp_path, pd.concat(pieces), keys=["area"]))


@pytest.mark.parametrize("name", [None, "All counties", "Whole state"])
def test_a_group_of_one_keeps_its_row(tmp_path, name):
    real = places(40).assign(state=np.repeat(list("ABCDE"), [9, 1, 12, 2, 16]))
    pieces = [
        piece for state, rows in real.groupby("state") for piece in (rows, total_of(rows, state=state, area=name))
    ]
    assert_only(real, read(tmp_path, pd.concat(pieces)))


def test_a_last_row_of_gaps_is_no_footnote(tmp_path):
    real = places(4).assign(area=["Adams", "Brown", "Clay", "St. Clair"])
    real.loc[3, [*COUNTS, "rate"]] = np.nan
    assert read(tmp_path, real, "\nProvisional figures\n").frame["area"].tolist() == real["area"].tolist()


def test_a_total_of_rounded_estimates(tmp_path):
    real = places()
    total = total_of(real, area="Illinois")
    total[COUNTS] += [2, -3]
    assert_only(real, read(tmp_path, pd.concat([total, real])))


def test_a_total_over_suppressed_counts(tmp_path):
    real = places().astype({"deaths": object})
    total = total_of(real, area="All counties")
    real.loc[[3, 7], "deaths"] = "Suppressed"
    assert_only(real, read(tmp_path, pd.concat([real, total]), keys=["area"]))


@pytest.mark.parametrize(("name", "columns"), [("Illinois", ["deaths", "rate"]), ("State total", ["rate"])])
def test_a_doubtful_total_is_asked_about(tmp_path, name, columns):
    real = places()
    written = pd.concat([real, total_of(real, area=name)])[["area", *columns]]

    def kept(**table):
        dataset = entry(tmp_path, written, path=None, tables=[{"path": "table.csv", **table}], id="area")
        return cleaned(tmp_path, dataset | {"features": ["rate"]})

    with pytest.raises(InputError, match=rf"Row 32 \({name}.*`totals: drop`.*`totals: keep`"):
        kept()
    assert len(kept(totals="keep")[0]) == 31
    features, reasons = kept(totals="drop")
    assert len(features) == 30
    assert reasons[name].startswith("A total of other rows (row 32")


def test_real_rows_with_such_names_stay(tmp_path):
    real = places()
    real.loc[[0, 9, 29], "area"] = ["All Saints", "Total Wine Plaza", "Overall Creek"]
    real["surgery"] = np.where(np.arange(30) % 5 == 4, "Total", "Partial")
    assert_only(real, read(tmp_path, real, keys=["area"]))


@pytest.mark.parametrize("seed", range(12))
def test_small_counts_add_up_by_chance(tmp_path, seed):
    rng = np.random.default_rng(seed)
    size = [12, 40, 400][seed % 3]
    answers = pd.DataFrame(rng.poisson([0.3, 1, 2, 2, 5, 9], (size, 6)), columns=[*"abcde", "people"])
    answers = answers.assign(twice=2 * answers["e"], sex=rng.choice(["f", "m", None], size, p=[0.45, 0.45, 0.1]))
    assert_only(answers, read(tmp_path, answers))


@pytest.mark.parametrize(
    "name",
    [
        "chicago/Chicago_Health_Statistics.csv",
        "chicago/chicago_tracts_filled.csv",
        "new_york/blood_lead_by_zip.csv.gz",
        "nhanes/FFQDC_D.csv.xz",
        "nhanes/DR1TOT_J.xpt",
    ],
)
def test_real_files_have_no_totals(data_dir, name):
    table = read_table(data_dir / name, Reading(name))
    assert (table.totals, table.question) == ([], None)


def test_regions_that_their_parts_name_are_left_out(tmp_path):
    real = places(60).assign(parent=[f"Region {number}" for number in np.random.default_rng(0).integers(9, size=60)])
    regions = [total_of(rows, area=name, parent="England") for name, rows in real.groupby("parent")]
    table = read(tmp_path, pd.concat([total_of(real, area="England"), *regions, real]), keys=["area"])
    assert (table.frame["area"].tolist(), table.question) == (real["area"].tolist(), None)


def test_people_who_name_their_mother_all_stay(tmp_path):
    people = places(60).assign(mother=[f"Place {row % 10}" if row >= 10 else None for row in range(60)])
    table = read(tmp_path, people, keys=["area"])
    assert (len(table.frame), table.question) == (60, None)


def test_a_state_that_adds_cases_of_unknown_county_is_asked_about(tmp_path):
    state = total_of(places(), area="Minnesota")
    state[COUNTS] += [17, 2300]
    assert "Minnesota" in read(tmp_path, pd.concat([places(), state]), keys=["area"]).question


def test_a_lone_short_line_is_refused_and_trimmed_ends_are_not(tmp_path):
    lines = places(40).to_csv(index=False).splitlines()
    (tmp_path / "t.csv").write_text("\n".join([*lines[:10], "Place 9,51000,333.3", *lines[11:]]))
    with pytest.raises(InputError, match="Line 11 has fewer cells"):
        read_table(tmp_path / "t.csv", Reading("t.csv"))
    trimmed = [line.rpartition(",")[0] if number % 5 == 1 else line for number, line in enumerate(lines)]
    (tmp_path / "t.csv").write_text("\n".join(trimmed))
    assert read_table(tmp_path / "t.csv", Reading("t.csv")).frame["rate"].isna().sum() == 8
