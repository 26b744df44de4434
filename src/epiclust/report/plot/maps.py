"""Maps of points, lines and polygons, with their context, a legend and a scale bar."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any

import numpy as np
import shapely
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch, Rectangle
from matplotlib.path import Path

from epiclust.arrays import Floats, Ints
from epiclust.parameters.presenting import LayerLook
from epiclust.report.plot.style import INK, cluster_legend, new_figure, wrap
from epiclust.spatial.geography import Geography
from epiclust.spatial.outlines import LAYER_STYLES, crowded_window, in_view, strokes, window

_PIXELS = 1500
_MARKERS = "^dv*P"
_MARKS = ".x"
# The width of an enlarged part, as a share of the whole.
_LEAST_DETAIL = 0.04
_MOST_DETAIL = 0.4
_MOST_VECTOR_SHAPES = 5000
_MOST_POINTS = 60_000
_MOST_LARGE_POINTS = 200
_MOST_RINGS = 2000
NO_DATA: dict[str, Any] = {"facecolor": "#f4f4f4", "edgecolor": "#b9b9b9", "hatch": "/////", "linewidth": 0.3}


@dataclass
class Panel:
    """`classes` picks each shape's colour; a shape of class −1 is drawn as having no data.

    `zones` are outlined and labelled, and `marks` are dotted and named in the legend. Each is a mask of the shapes.
    """

    title: str
    classes: Ints
    colours: Sequence[str]
    ringed: np.ndarray | None = None
    faded: bool = False
    key: Sequence[str] = field(default_factory=list)
    key_title: str | None = None
    zones: Mapping[str, np.ndarray] = field(default_factory=dict)
    marks: Mapping[str, np.ndarray] = field(default_factory=dict)


class MapMaker:
    """Prepares the shapes once, for any number of figures."""

    def __init__(self, places: Geography, layers: Mapping[str, LayerLook]) -> None:
        self.places, self.layers = places, layers
        corners = np.array([np.nanmin(places.xy, axis=0), np.nanmax(places.xy, axis=0)])
        framed = shapely.points(corners) if places.shapes is None else places.shapes
        anchors = [places.layers[name] for name, layer in layers.items() if layer.kind in ("boundary", "source")]
        wider, self.view = window(np.concatenate([framed, *anchors])), window(framed)
        # A boundary or a source widens the view, unless that would leave the rows a speck in it.
        if (wider[2:] - wider[:2]).prod() < 4 * (self.view[2:] - self.view[:2]).prod():
            self.view = wider
        self.dimensions = np.zeros(len(places.xy)) if places.shapes is None else shapely.get_dimensions(places.shapes)
        self.detail = crowded_window(places.xy, self.view) if self.dimensions.max() == 2 else None
        finest = self.view if self.detail is None else self.detail
        self.tolerance = (finest[2:] - finest[:2]).max() / _PIXELS
        self.outlines = None if places.shapes is None else strokes(places.shapes, self.tolerance)
        self.backdrop = in_view(places.backdrop, self.view)
        self.context = {name: in_view(places.layers[name], self.view) for name in sorted(layers)}
        dotted = [name for name, shapes in self.context.items() if (shapely.get_dimensions(shapes) == 0).any()]
        self.markers = dict(zip(dotted, cycle(_MARKERS), strict=False))

    def figure(
        self,
        panels: Sequence[Panel],
        titles: Sequence[str] = (),
        colours: Sequence[str] = (),
        ring_label: str = "Outlier",
    ) -> Figure:
        width, height = self.view[2:] - self.view[:2]
        views = [self.view] * len(panels)
        if len(panels) == 1 and (detail := self._detail_for(panels[0])) is not None:
            panels = [panels[0], replace(panels[0], title="The framed area, enlarged", key=())]
            views = [self.view, detail]
        across = min(len(panels), 3 if height > 1.15 * width else 2)
        lines = -(-len(panels) // across)
        keyed = any(panel.key for panel in panels)
        figure = new_figure(
            lines * (min(7.8 / across * height / width, 6.6) + 0.3 + 0.75 * keyed) + 0.3 + 0.17 * min(len(titles), 12)
        )
        for place, (panel, view) in enumerate(zip(panels, views, strict=True), 1):
            axes = figure.add_subplot(lines, across, place)
            self._draw(axes, panel, across, view)
            if (last := views[-1]) is not self.view:
                axes.add_artist(
                    Rectangle(
                        tuple(last[:2]),
                        *(last[2:] - last[:2]),
                        fill=False,
                        edgecolor=INK,
                        linewidth=0.9,
                        zorder=7,
                        clip_on=False,
                    )
                )
            if panel.key:
                handles = [
                    Patch(facecolor=colour, label=label)
                    for colour, label in zip(panel.colours, panel.key, strict=False)
                ]
                axes.legend(
                    handles=handles,
                    title=panel.key_title,
                    title_fontsize=7.5,
                    loc="upper center",
                    bbox_to_anchor=(0.5, 0),
                    ncols=2,
                    fontsize=7,
                    handlelength=1.1,
                    columnspacing=0.9,
                )
        extra: list[Any] = [self._sample(name) for name, shapes in self.context.items() if len(shapes)]
        if len(self.backdrop) or any((panel.classes[self.places.placed] < 0).any() for panel in panels):
            extra.insert(0, Patch(label="No data", **NO_DATA))
        if any(panel.ringed is not None and panel.ringed.any() for panel in panels):
            is_area = self.dimensions.max() == 2
            ring = (
                Patch(fill=False, edgecolor=INK, linewidth=1.2)
                if is_area
                else Line2D([], [], marker="o", linestyle="", color=INK, markerfacecolor="none")
            )
            ring.set_label(ring_label)
            extra.insert(0, ring)
        for (label, marked), marker in zip(panels[0].marks.items(), _MARKS, strict=False):
            if marked.any():
                extra.append(Line2D([], [], marker=marker, linestyle="", color=INK, markersize=4, label=label))
        if titles or extra:
            cluster_legend(figure, titles, colours, extra)
        return figure

    def _detail_for(self, panel: Panel) -> Floats | None:
        """Round the leading zone if that is small, or else where the places crowd."""
        if not panel.zones:
            return self.detail
        west, south, east, north = window(self.places.geometries()[next(iter(panel.zones.values()))], margin=0.3)
        whole = self.view[2:] - self.view[:2]
        scale = max((east - west) / whole[0], (north - south) / whole[1], _LEAST_DETAIL)
        centre = np.array([west + east, south + north]) / 2
        half = scale * whole / 2
        centre = np.clip(centre, self.view[:2] + half, self.view[2:] - half)
        return np.r_[centre - half, centre + half] if scale < _MOST_DETAIL else self.detail

    def _draw_findings(self, axes: Any, panel: Panel, size: float) -> None:
        for marked, marker in zip(panel.marks.values(), _MARKS, strict=False):
            axes.scatter(*self.places.xy[marked].T, s=size, marker=marker, color=INK, linewidths=0.4, zorder=4)
        for label, rows in panel.zones.items():
            shapes = self.places.geometries()[rows]
            if (self.dimensions[rows] == 2).all():
                # Growing and shrinking closes the slivers between neighbours.
                grown = shapely.union_all(shapely.buffer(shapely.make_valid(shapes), self.tolerance, quad_segs=2))
                zone = grown.buffer(-self.tolerance / 2)
            else:
                zone = shapely.GeometryCollection(list(shapes)).convex_hull.buffer(15 * self.tolerance)
            outline = strokes(np.array([zone]), self.tolerance / 4)
            self._strokes(axes, outline, np.array([True]), zorder=6, fill=False, edgecolor=INK, linewidth=1.5)
            corners = shapely.get_coordinates(zone)
            axes.annotate(
                label,
                corners[corners[:, 1].argmax()],
                (0, 3),
                textcoords="offset points",
                ha="center",
                va="bottom",
                fontweight="bold",
                zorder=8,
                bbox={"facecolor": "white", "edgecolor": INK, "linewidth": 0.5, "boxstyle": "round,pad=0.2"},
            )

    def _sample(self, name: str) -> Any:
        layer = self.layers[name]
        style, label = (
            LAYER_STYLES[layer.kind],
            # matplotlib hides a label that starts with an underscore.
            (" " if layer.label.startswith("_") else "") + wrap(layer.label, 40, 1),
        )
        dimension = shapely.get_dimensions(self.context[name]).max()
        if dimension == 2 and layer.kind == "water":
            return Patch(facecolor=style.colour, label=label)
        marker: dict[str, Any] = (
            {"marker": self.markers.get(name), "linestyle": "", "markeredgecolor": "white", "markersize": 8}
            if dimension == 0
            else {}
        )
        return Line2D([], [], color=style.colour, linewidth=max(style.width, 0.9), label=label, **marker)

    def _draw(self, axes: Any, panel: Panel, across: int, view: Floats) -> None:
        axes.set(xlim=view[::2], ylim=view[1::2], aspect="equal")
        axes.set_title(wrap(panel.title, 110 // across), y=1)
        axes.set_axis_off()
        has_areas = self.dimensions.max() == 2
        for name, shapes in self.context.items():
            kind = self.layers[name].kind
            style = LAYER_STYLES[kind]
            # Areas would hide the lines that cross them, so only water stays underneath.
            order = 4 if has_areas and kind != "water" else 1
            paint = (
                {"facecolor": style.colour, "linewidth": 0}
                if kind == "water"
                else {"fill": False, "linewidth": style.width}
            )
            self._shapes(
                axes,
                shapes,
                {"edgecolor": style.colour, **paint},
                style.width,
                order,
                self.markers.get(name),
            )
        self._shapes(axes, self.backdrop, NO_DATA, 1.0, 2, ".")
        count = int(self.places.placed.sum())
        many = count > _MOST_VECTOR_SHAPES
        edge = 0 if many else np.clip(7 / np.sqrt(count) / across, 0.08, 0.5)
        fades = [False, True] if panel.faded else [False]
        for group, fade in (
            ((group, fade) for group in range(-1, len(panel.colours)) for fade in fades) if self.outlines else ()
        ):
            chosen = (panel.classes == group) & (
                ~panel.ringed == fade if panel.faded and panel.ringed is not None else True
            )
            paint = (
                NO_DATA
                if group < 0
                else {
                    "facecolor": panel.colours[group],
                    "edgecolor": "white",
                    "linewidth": edge,
                    "alpha": 0.3 if fade else 1,
                }
            )
            self._strokes(
                axes,
                self.outlines,
                chosen & (self.dimensions == 2),
                zorder=3,
                rasterized=many,
                antialiased=not many,
                **paint,
            )
            self._strokes(
                axes,
                self.outlines,
                chosen & (self.dimensions == 1),
                zorder=3,
                rasterized=many,
                fill=False,
                edgecolor=paint["facecolor"],
                linewidth=1.4,
                alpha=paint.get("alpha"),
            )
        rows = np.random.default_rng(0).permutation(np.flatnonzero(self.places.placed & (self.dimensions == 0)))[
            :_MOST_POINTS
        ]
        size = np.clip(14_000 / max(len(rows), 1) / across, 1.5, 22)
        # Ringed, since a pale class would vanish on white.
        is_few = bool(panel.key) and len(rows) <= _MOST_LARGE_POINTS
        if len(rows):
            inks = np.array([*panel.colours, NO_DATA["edgecolor"]])[panel.classes[rows]]
            axes.scatter(
                *self.places.xy[rows].T,
                s=3 * size if is_few else size,
                c=inks,
                edgecolors=INK,
                linewidths=0.4 if is_few else 0,
                alpha=0.3 if panel.faded else 0.9,
                zorder=3,
                rasterized=many,
            )
        if panel.ringed is not None:
            self._strokes(
                axes,
                self.outlines,
                panel.ringed & (self.dimensions == 2),
                zorder=5,
                fill=False,
                edgecolor=INK,
                linewidth=max(2.2 * edge, 0.4),
                rasterized=many,
            )
            rings = np.random.default_rng(0).permutation(
                np.flatnonzero(panel.ringed & self.places.placed & (self.dimensions < 2))
            )[:_MOST_RINGS]
            axes.scatter(
                *self.places.xy[rings].T,
                s=max(1.6 * size, 9),
                c=np.array(panel.colours)[panel.classes[rings]],
                edgecolors=INK,
                linewidths=0.6,
                zorder=5,
            )
        self._draw_findings(axes, panel, float(np.clip(3000 / count, 1, 12)))
        _scale_bar(axes, view)

    def _shapes(
        self,
        axes: Any,
        shapes: np.ndarray,
        paint: Mapping[str, Any],
        width: float,
        order: int,
        marker: str | None,
    ) -> None:
        if not len(shapes):
            return
        dimensions, outlines = shapely.get_dimensions(shapes), strokes(shapes, self.tolerance)
        self._strokes(axes, outlines, dimensions == 2, zorder=order, **paint)
        self._strokes(
            axes,
            outlines,
            dimensions == 1,
            zorder=order,
            fill=False,
            edgecolor=paint["edgecolor"],
            linewidth=width,
        )
        points = shapely.get_coordinates(shapes[dimensions == 0])
        axes.scatter(
            *points.T,
            marker=marker,
            s=70 if len(points) < 50 else 14,
            color=paint["edgecolor"],
            edgecolors="white",
            linewidths=0.7,
            zorder=6,
        )

    @staticmethod
    def _strokes(axes: Any, outlines: Any, chosen: np.ndarray, **paint: Any) -> None:
        if outlines and (kept := chosen[outlines[2]]).any():
            codes = np.where(outlines[1][kept], Path.MOVETO, Path.LINETO)
            # `add_patch` would walk every vertex in Python to update limits that are already set.
            axes.add_artist(PathPatch(Path(outlines[0][kept], codes), joinstyle="round", **paint)).set_in_layout(False)


def _scale_bar(axes: Any, view: Floats) -> None:
    width, height = view[2:] - view[:2]
    power = 10 ** np.floor(np.log10(width / 4))
    metres = max(step * power for step in (1, 2, 5) if step * power <= width / 4)
    start: Floats = view[:2] + np.array([0.02 * width, 0.02 * height])
    axes.plot([start[0], start[0] + metres], [start[1]] * 2, color=INK, linewidth=2, solid_capstyle="butt", zorder=7)
    label = f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"
    axes.annotate(
        label,
        start,
        (0, 3),
        textcoords="offset points",
        fontsize=7.5,
        zorder=7,
        bbox={"facecolor": "white", "linewidth": 0, "pad": 1, "alpha": 0.8},
    )
