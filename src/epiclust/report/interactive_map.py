"""The data behind the report's map: shapes as SVG paths, and what to colour them by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from pyproj import Transformer

from epiclust.arrays import Floats, Ints
from epiclust.report.wording import number
from epiclust.spatial.bins import MIXED, bin_points
from epiclust.spatial.geography import Geography
from epiclust.spatial.outlines import LAYER_STYLES, in_view, strokes, window
from epiclust.spatial.shading import SHADES, fifths

MOST_SHAPES = 10_000
_MOST_VALUES = 100_000
_MOST_FIELDS = 20
_MOST_VERTICES = 150_000
_GRID = 20_000
_WORLD = 40_075_016.686
_MIXED_COLOUR = "#d9dde2"


@dataclass(frozen=True)
class Partition:
    name: str
    index: Ints
    labels: list[str]
    colours: list[str]
    outliers: np.ndarray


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
    places: Geography,
    ids: Sequence[str] | None,
    partitions: Sequence[Partition],
    values: Mapping[str, Floats],
    layers: Mapping[str, Any],
    tiles: str | None,
) -> dict[str, Any] | None:
    """Without `ids` the rows are people, and only a grid of their commonest clusters is given."""
    rows = np.flatnonzero(places.placed)
    if ids is None or len(rows) > MOST_SHAPES:
        bins = bin_points(places.xy)
        shapes, values, backdrop = bins.squares, {}, bins.squares[:0]
        titles, note = (
            [f"Square of {bins.side:,.0f} m"] * len(shapes),
            "Each square shows its commonest cluster, and is outlined if it has five or more outliers.",
        )
        classes = [
            np.where((found := bins.commonest(one.index)) == MIXED, len(one.labels), found) for one in partitions
        ]
        flagged = [bins.holding(one.outliers) for one in partitions]
    else:
        shapes, titles, note, backdrop = (
            places.geometries()[rows],
            [ids[row] for row in rows.tolist()],
            "",
            places.backdrop,
        )
        classes, flagged = [one.index[rows] for one in partitions], [one.outliers[rows] for one in partitions]
        values = {
            name: column[rows]
            for name, column in list(values.items())[: min(_MOST_FIELDS, _MOST_VALUES // max(len(rows), 1))]
        }
    if not len(shapes):
        return None
    themes: list[dict[str, Any]] = []
    for one, group, outliers in zip(partitions, classes, flagged, strict=True):
        mixed = int(group.max() == len(one.labels))
        legend = {"labels": one.labels + ["Mixed"] * mixed, "colours": one.colours + [_MIXED_COLOUR] * mixed}
        themes.append(
            {
                "name": f"Clusters: {one.name}",
                "analysis": one.name,
                "classes": group.tolist(),
                "outliers": np.flatnonzero(outliers).tolist(),
                **legend,
            }
        )
    for name, column in values.items():
        if not np.isnan(column).all():
            group, labels = fifths(column)
            themes.append(
                {
                    "name": name,
                    "classes": group.tolist(),
                    "labels": labels,
                    "colours": SHADES,
                    "outliers": themes[0]["outliers"],
                }
            )
    sheet = _Sheet(shapes, places.crs, tiles)
    context = [_layer(sheet, "No data", backdrop, {"colour": "#ececec", "width": 1}, True)] if len(backdrop) else []
    context += [
        _layer(sheet, layer["label"], places.layers[name], LAYER_STYLES[layer["kind"]], layer["kind"] == "water")
        for name, layer in sorted(layers.items())
    ]
    fields = [{"name": name, "values": [number(value) for value in column]} for name, column in values.items()]
    return {
        **{
            "shapes": sheet.paths(shapes, _MOST_VERTICES),
            "dimension": int(shapely.get_dimensions(shapes).max()),
            "titles": titles,
        },
        **{
            "size": sheet.size,
            "metres": sheet.metres,
            "tiles": sheet.tiles,
            "themes": themes,
            "fields": fields,
            "note": note,
        },
        "layers": [layer for layer in context if layer],
    }


def _layer(
    sheet: _Sheet, label: str, shapes: np.ndarray, style: Mapping[str, Any], filled: bool
) -> dict[str, Any] | None:
    shapes = in_view(shapes, sheet.view, spare=1.0)[: 2 * MOST_SHAPES]
    if not len(shapes):
        return None
    dimension = shapely.get_dimensions(shapes).max()
    fill = style["colour"] if filled and dimension == 2 else "none"
    paint = {
        "fill": fill,
        "stroke": style["colour"],
        "stroke-width": 11 if dimension == 0 else 1.5 * style["width"],
    }
    return {
        "label": label,
        "under": filled,
        "style": {"d": "".join(sheet.paths(shapes, _MOST_VERTICES // 5)), **paint},
    }
