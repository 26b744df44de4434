"""Synthetic examples in an invented city, shaped like the data of Oyana (2010). `planted` is the true cluster."""

import numpy as np
import pandas as pd
import shapely

from epiclust.arrays import Floats

Files = dict[str, pd.DataFrame]

# Open water in the South Atlantic, so that the city cannot be mistaken for a real one.
_CRS, _ORIGIN = "EPSG:32728", np.array([400_000.0, 6_000_000.0])
_AREAS, _PEOPLE = 2605, 4910
_SMELTER = (5.0, 12.0)
_SMELTER_REACH = 1.5
_PERIODS = ["pre1935", "1935", "1940", "1950", "1960", "1970", "1980", "1990", "1995"]
_PERIOD_YEARS = np.array([1920, 1937, 1945, 1955, 1965, 1975, 1985, 1992, 1997])
# For each kind of neighbourhood: its centres in km, when it was built, its children, and its lead in 1997.
_DISTRICTS = [
    ([(11, 15), (9, 6)], [55, 14, 12, 7, 4, 3, 2, 2, 1], 150, 26),
    ([(4, 19), (4, 9), (12, 2)], [7, 6, 24, 36, 14, 6, 3, 2, 2], 105, 11),
    ([(4, 26), (1, 14)], [2, 1, 3, 7, 30, 34, 15, 5, 3], 80, 4),
    ([(10, 24)], [9, 2, 2, 3, 5, 8, 21, 24, 26], 45, 7),
]


def _layer(shapes: list[shapely.Geometry] | np.ndarray, **attributes: object) -> pd.DataFrame:
    """Shapes are given in kilometres from the city's corner."""
    frame = pd.DataFrame(attributes | {"shape": shapely.transform(shapes, lambda km: (_ORIGIN + 1000 * km).round(1))})
    frame.attrs["crs"] = _CRS
    return frame


def _shore(north: Floats) -> Floats:
    return 15.5 - 0.13 * north + 0.7 * np.sin(north / 3.5)


def _roads() -> list[shapely.Geometry]:
    routes = [
        [(0, 4), (5, 8), (11, 14), (12.5, 15)],
        [(10, 0), (10.5, 8), (11, 14), (7, 21), (3, 28)],
        [(0, 16), (6, 15), (11, 14)],
    ]
    return [shapely.LineString(route) for route in routes]


def blood_lead(rng: np.random.Generator) -> Files:
    north = np.linspace(-6, 34, 81)
    coast = np.column_stack([_shore(north), north])
    lake = shapely.Polygon([*coast, (30, 34), (30, -6)])
    land = shapely.Polygon([(2, 0), (20, 0), (20, 28), (1.5, 28), (1.5, 22), (0, 22), (0, 7), (2, 7)]).difference(lake)
    sites = rng.uniform((0, 0), (17, 28), (4 * _AREAS, 2))
    sites = sites[shapely.contains_xy(land, *sites.T)][:_AREAS]
    for _ in range(2):
        cells = shapely.intersection(
            shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(sites), extend_to=land, ordered=True)),
            land,
        )
        sites = shapely.get_coordinates(shapely.centroid(cells))
    wandering = sites + rng.normal(0, 0.55, sites.shape)
    planted = np.argmin(
        [np.min([np.hypot(*(wandering - centre).T) for centre in centres], axis=0) for centres, *_ in _DISTRICTS],
        axis=0,
    )
    _, built, children, lead = (
        np.array([district[part] for district in _DISTRICTS], dtype=object)[planted] for part in range(4)
    )
    homes = np.array(
        [rng.multinomial(rng.integers(350, 550), rng.dirichlet(np.array(shares, dtype=float))) for shares in built]
    )
    ids = [f"0{99_000 + area}" for area in range(_AREAS)]
    table = pd.DataFrame(
        {"area": ids, "children": rng.poisson(children.astype(float) * rng.lognormal(0, 0.12, _AREAS))}
    )
    table[[f"built_{period}" for period in _PERIODS]] = homes
    table["median_year"] = [
        np.interp(0.5, (np.cumsum(row) - row / 2) / row.sum(), _PERIOD_YEARS).round() for row in homes
    ]
    # A few areas by the shore have far more lead than their housing suggests: the planted outliers.
    hot = rng.choice(np.flatnonzero(_shore(sites[:, 1]) - sites[:, 0] < 1.5), 12, replace=False)
    risk = lead.astype(float) * rng.lognormal(0, 0.12, _AREAS) + 20 * np.isin(np.arange(_AREAS), hot)
    tests = pd.DataFrame({"area": ids, "planted": planted + 1})
    for year, decline in ((1997, 1.0), (2000, 0.65), (2003, 0.4)):
        tests[f"tested_{year}"] = rng.integers(150, 260, _AREAS)
        tests[f"elevated_{year}"] = rng.binomial(tests[f"tested_{year}"], risk * decline / 100)
    # Severe cases are equally likely everywhere but round an old smelter: the planted disease cluster.
    tests["planted_excess"] = (np.hypot(*(sites - _SMELTER).T) < _SMELTER_REACH).astype(int)
    tests["severe"] = rng.binomial(table["children"], np.where(tests["planted_excess"], 0.03, 0.01))
    layers = {
        "areas.gpkg": _layer(cells, area=ids),
        "lake.gpkg": _layer([lake]),
        "roads.gpkg": _layer(_roads()),
    }
    return {"blood_lead.csv": tests, "housing.csv": table, **layers}


def asthma(rng: np.random.Generator) -> Files:
    """Four neighbourhoods: by the works, along a road, by both a road and a dusty yard, and away from all."""
    homes = [
        ((4.0, 22.0), 0.3, 0.62),
        ((6.0, 15.0), 0.3, 0.5),
        ((10.4, 6.0), 0.28, 0.68),
        ((3.5, 11.0), 0.7, 0.3),
    ]
    planted = rng.choice(len(homes), _PEOPLE, p=[0.2, 0.27, 0.18, 0.35])
    centres, spreads, risks = (np.array(part)[planted] for part in zip(*homes, strict=True))
    km = centres + spreads[:, None] * rng.normal(size=(_PEOPLE, 2)) * np.where(planted[:, None] == 1, (4, 1), 1)
    east, north = (_ORIGIN + 1000 * km).round(1).T
    people = {"person": [f"P{number:05}" for number in rng.permutation(_PEOPLE)], "x": east, "y": north}
    people |= {
        "status": np.where(rng.random(_PEOPLE) < risks, "case", "control"),
        "age": rng.integers(18, 80, _PEOPLE),
        "planted": planted + 1,
    }
    sites = _layer(shapely.points([(4.0, 22.0), (10.4, 6.0)]), kind=["works", "particulates"])
    return {"people.csv": pd.DataFrame(people), "roads.gpkg": _layer(_roads()), "sites.gpkg": sites}


def points(rng: np.random.Generator, count: int = 36_000) -> Files:
    """Ten round clusters that touch at their edges."""
    centres = np.array(
        [(2 * column + row % 2, 1.75 * row) for row, columns in enumerate((3, 4, 3)) for column in range(columns)],
        dtype=float,
    )
    centres[3:7, 0] -= 2
    planted = rng.integers(len(centres), size=count)
    x, y = (10 * (centres[planted] + 2 + rng.normal(0, 0.33, (count, 2)))).round(3).T
    return {"points.csv": pd.DataFrame({"x": x, "y": y, "planted": planted + 1})}


def million(rng: np.random.Generator) -> Files:
    return points(rng, 1_000_000)
