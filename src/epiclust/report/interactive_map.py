"""The data behind the report's map: shapes as SVG paths, and what to colour them by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import shapely
from pyproj import Transformer

from epiclust.arrays import Floats, Ints
from epiclust.artifacts.estimated import Description, Painted, RowsBehind
from epiclust.artifacts.released import Grid
from epiclust.disclose.grid import grid_of
from epiclust.parameters.presenting import LayerLook
from epiclust.report.naming import Legend
from epiclust.report.wording import number, only_first
from epiclust.spatial.geography import Geography
from epiclust.spatial.outlines import LAYER_STYLES, LayerStyle, in_view, strokes, window
from epiclust.spatial.shading import SHADES, round_classes

MOST_SHAPES = 10_000
_MOST_VALUES = 100_000
_MOST_FIELDS = 20
_MOST_VERTICES = 150_000
_GRID = 20_000
_WORLD = 40_075_016.686
_MIXED_COLOUR = "#d9dde2"
_SUPPRESSED_COLOUR = "#a9b8c9"


@dataclass(frozen=True, kw_only=True)
class Atlas:
    """Shapes with a title each, painted by analysis, and with `values` by label. `note` says what the shapes are.

    `intervals` has the two ends of values that may be suppressed, and `reasons` a phrase for each outlier.
    """

    places: Geography
    titles: Sequence[str]
    painted: Mapping[str, Painted]
    values: Mapping[str, Floats]
    intervals: Mapping[str, Floats]
    reasons: Mapping[str, list[str]]
    note: str


def atlas_of_squares(grid: Grid) -> Atlas:
    titles = [f"Square of {grid.side:,.0f} m"] * len(grid.squares.xy)
    note = "Each square shows its commonest cluster, and is outlined if it has five or more outliers."
    return Atlas(
        places=grid.squares, titles=titles, painted=grid.painted, values={}, intervals={}, reasons={}, note=note
    )


def atlas_of_rows(
    places: Geography, titles: Sequence[str], behind: Mapping[str, RowsBehind], description: Description
) -> Atlas:
    """Too many rows for a page are shown as squares."""
    rows, described = np.flatnonzero(places.placed), description.study.described
    painted = {name: one.painted for name, one in behind.items()}
    if len(rows) > MOST_SHAPES:
        return atlas_of_squares(grid_of(places, painted))
    variables = [one for one in described.variables if one.kind != "category" and not one.is_location]
    shown = variables[: min(_MOST_FIELDS, _MOST_VALUES // max(len(rows), 1))]
    return Atlas(
        places=places.take(rows),
        titles=[titles[row] for row in rows.tolist()],
        painted={
            name: Painted(index=one.index[rows], flagged=one.flagged[rows], untrained=None)
            for name, one in painted.items()
        },
        values={one.label: described[one.name][1][rows] for one in shown},
        intervals={
            one.label: description.intervals[one.name][rows] for one in shown if one.name in description.intervals
        },
        reasons={name: list(compress(one.reasons, places.placed[one.members.flagged])) for name, one in behind.items()},
        note=only_first(len(shown), len(variables), "variables"),
    )


class _Sheet:
    """The plane on a whole-number grid with y downwards. Under tiles it is their Mercator plane."""

    def __init__(self, shapes: np.ndarray, crs: str | None, tiles: str | None) -> None:
        self.view = window(shapes)
        self.mercator = Transformer.from_crs(crs, "EPSG:3857", always_xy=True) if crs and tiles else None
        (self.west, south), (east, self.north) = self._moved(self.view.reshape(2, 2))
        self.unit = max(east - self.west, self.north - south) / _GRID
        self.size = [round((east - self.west) / self.unit), round((self.north - south) / self.unit)]
        self.metres = np.hypot(*(self.view[2:] - self.view[:2])) / np.hypot(*self.size)
        placing = {"world": _WORLD, "west": self.west + _WORLD / 2, "north": _WORLD / 2 - self.north}
        self.tiles = self.mercator and {"url": tiles} | {name: metres / self.unit for name, metres in placing.items()}

    def _moved(self, xy: Floats) -> Floats:
        return np.column_stack(self.mercator.transform(*xy.T)) if self.mercator else xy

    def _cells(self, xy: Floats) -> Ints:
        return np.rint((self._moved(xy) - (self.west, self.north)) / (self.unit, -self.unit)).astype(np.int64)

    def paths(self, shapes: np.ndarray, most_vertices: int) -> list[str]:
        tolerance = 3 * self.metres
        while len((outlines := strokes(shapes, tolerance))[0]) > most_vertices and tolerance < 200 * self.metres:
            tolerance *= 2
        cells, (_, starts, owners) = self._cells(outlines[0]), outlines
        steps = np.where(starts[:, None], cells, np.diff(cells, axis=0, prepend=0))
        pieces: list[list[str]] = [[] for _ in shapes]
        for (x, y), start, owner in zip(steps.tolist(), starts.tolist(), owners.tolist(), strict=True):
            pieces[owner].append(f"M{x} {y}l0 0" if start else f" {x} {y}")
        dotted = np.flatnonzero(shapely.get_dimensions(shapes) == 0)
        points, owners = shapely.get_coordinates(shapes[dotted], return_index=True)
        for (x, y), owner in zip(self._cells(points).tolist(), dotted[owners].tolist(), strict=True):
            pieces[owner].append(f"M{x} {y}h0")
        return ["".join(parts).replace(" -", "-") for parts in pieces]


def map_data(
    atlas: Atlas, legends: Mapping[str, Legend], layers: Mapping[str, LayerLook], tiles: str | None
) -> dict[str, object] | None:
    """What map.js reads."""
    places, shapes = atlas.places, atlas.places.geometries()
    if not len(shapes):
        return None
    themes = [_clusters_theme(name, atlas, legend) for name, legend in legends.items()]
    outliers = themes[0]["outliers"] if themes else []
    for name, column in atlas.values.items():
        if not np.isnan(column).all():
            themes.append(_values_theme(name, atlas) | {"outliers": outliers})
    sheet = _Sheet(shapes, places.crs, tiles)
    context = [_layer(sheet, "No data", places.backdrop, LayerStyle("#ececec", 1), filled=True)]
    context += [
        _layer(sheet, layer.label, places.layers[name], LAYER_STYLES[layer.kind], filled=layer.kind == "water")
        for name, layer in sorted(layers.items())
    ]
    return {
        "shapes": sheet.paths(shapes, _MOST_VERTICES),
        "dimension": int(shapely.get_dimensions(shapes).max()),
        "titles": atlas.titles,
        "size": sheet.size,
        "metres": sheet.metres,
        "tiles": sheet.tiles,
        "themes": themes,
        "fields": [{"name": name, "values": _texts(name, atlas)} for name in atlas.values],
        "note": atlas.note,
        "layers": [layer for layer in context if layer],
    }


def _is_suppressed(name: str, atlas: Atlas) -> np.ndarray:
    if name not in atlas.intervals:
        return np.zeros(len(atlas.titles), dtype=bool)
    low, high = atlas.intervals[name].T
    return low < high


def _texts(name: str, atlas: Atlas) -> list[str]:
    texts = list(map(number, atlas.values[name]))
    for row in np.flatnonzero(_is_suppressed(name, atlas)):
        low, high = atlas.intervals[name][row]
        texts[row] = f"{number(low)} to {number(high)} (suppressed)"
    return texts


def _values_theme(name: str, atlas: Atlas) -> dict[str, object]:
    """The middle of a suppressed value's interval was not measured, so it gets no shade."""
    is_suppressed = _is_suppressed(name, atlas)
    measured = np.where(is_suppressed, np.nan, atlas.values[name])
    classes, labels = (np.full(len(measured), -1), []) if np.isnan(measured).all() else round_classes(measured)
    colours = [SHADES[round(shade)] for shade in np.linspace(0, len(SHADES) - 1, len(labels))]
    if is_suppressed.any():
        classes[is_suppressed] = len(labels)
        labels.append("Suppressed: known only as a range")
        colours.append(_SUPPRESSED_COLOUR)
    return {"name": name, "classes": classes.tolist(), "labels": labels, "colours": colours}


def _clusters_theme(name: str, atlas: Atlas, legend: Legend) -> dict[str, object]:
    painted = atlas.painted[name]
    labels, colours = [f"{key}: {words}" for key, words in zip(legend.keys, legend.names, strict=True)], legend.colours
    if painted.index.max() == len(labels):
        labels, colours = [*labels, "Mixed"], [*colours, _MIXED_COLOUR]
    return {
        "name": f"Clusters: {name}",
        "analysis": name,
        "classes": painted.index.tolist(),
        "outliers": np.flatnonzero(painted.flagged).tolist(),
        "reasons": atlas.reasons.get(name, []),
        "labels": labels,
        "colours": colours,
    }


def _layer(sheet: _Sheet, label: str, shapes: np.ndarray, style: LayerStyle, filled: bool) -> dict[str, object] | None:
    shapes = in_view(shapes, sheet.view, spare=1.0)[: 2 * MOST_SHAPES]
    if not len(shapes):
        return None
    dimension = shapely.get_dimensions(shapes).max()
    paint = {
        "d": "".join(sheet.paths(shapes, _MOST_VERTICES // 5)),
        "fill": style.colour if filled and dimension == 2 else "none",
        "stroke": style.colour,
        "stroke-width": 11 if dimension == 0 else 1.5 * style.width,
    }
    return {"label": label, "under": filled, "style": paint}
