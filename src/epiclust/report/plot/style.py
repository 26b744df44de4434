"""One look for every figure, and saving it."""

import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

WIDTH = 8.0
INK, MUTED, FAINT = "#22262b", "#68707a", "#d9dde2"

matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "font.size": 8.5,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": MUTED,
        "axes.linewidth": 0.6,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "grid.color": FAINT,
        "grid.linewidth": 0.5,
        "legend.frameon": False,
        "figure.dpi": 150,
        "savefig.dpi": 200,
        # Text stays editable, and the same figure is the same file.
        "svg.fonttype": "none",
        "svg.hashsalt": "epiclust",
        # A dollar sign in a label is text, not the start of mathematics.
        "text.parse_math": False,
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
        **dict.fromkeys(("xtick.color", "ytick.color"), MUTED),
    }
)


def new_figure(height: float, width: float = WIDTH) -> Figure:
    figure = Figure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def wrap(text: str, width: int, lines: int = 2) -> str:
    return textwrap.fill(text, width, max_lines=lines, placeholder="…")


def cluster_legend(figure: Figure, titles: Sequence[str], colours: Sequence[str], extra: Sequence[Any] = ()) -> None:
    """Below the panels, with `extra` handles in a column of their own. With many clusters, by number only."""
    many = len(titles) > 12
    labels = [title.split()[0] if many else wrap(title, 80 if extra else 110) for title in titles]
    handles = [Patch(facecolor=colour, label=label) for label, colour in zip(labels, colours, strict=True)][:60]
    columns = 8 if many else 4 if not titles else 2 if extra or max(map(len, labels)) < 45 else 1
    if extra and columns == 2:
        lines, blank = max(len(handles), len(extra)), Patch(visible=False, label=" ")
        handles, extra = ([*column, *[blank] * (lines - len(column))] for column in (handles, extra))
    figure.legend(handles=[*handles, *extra], loc="outside lower center", ncols=columns, fontsize=8, handlelength=1.3)


def described(figure: Figure) -> str:
    """The figure's label if it was given one, and otherwise what its axes and its key say."""
    words = {
        "Panels": [axes.get_title("left") for axes in figure.axes],
        "Axes": [label for axes in figure.axes for label in (axes.get_xlabel(), axes.get_ylabel())],
        "Key": [text.get_text() for legend in figure.legends for text in legend.get_texts()],
    }
    listed = {part: "; ".join(dict.fromkeys(filter(str.strip, texts))) for part, texts in words.items()}
    text = figure.get_label() or " ".join(f"{part}: {texts}." for part, texts in listed.items() if texts)
    return " ".join(str(text).split())


def save(figure: Figure, png: Path, preview: Path, synthetic: bool) -> tuple[int, int]:
    """Write the PNG, an SVG beside it and a small copy for the report. Returns the size in pixels."""
    if synthetic:
        margin = 0.16 / figure.get_figheight()
        figure.text(
            0.995,
            1 - margin / 4,
            "Synthetic data",
            ha="right",
            va="top",
            color=MUTED,
            fontsize=7.5,
            style="italic",
        )
        if engine := figure.get_layout_engine():
            engine.set(rect=(0, 0, 1, 1 - margin))  # type: ignore[call-arg]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        figure.canvas.draw()
        image = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")  # type: ignore[attr-defined]
        # The layout is the slow part of drawing, and is already done.
        figure.set_layout_engine(None)
        figure.savefig(png.with_suffix(".svg"), metadata={"Date": None})
    image.save(png, compress_level=2, dpi=(figure.dpi, figure.dpi))
    image.save(preview, quality=85, method=1)
    return image.size
