"""Draws the core's charts. It uses neither pyplot nor Qt, so a task may call it."""

from __future__ import annotations

import importlib.util
import io
import itertools
import textwrap
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.charts import BarChart, Chart, HeatMap, Histogram, LineChart, ScatterChart

_DOTS_PER_INCH = 96
_FONT_SIZE = 8.5
_LETTER_WIDTH = 7  # pixels, roughly
_MARKERS = "o^sDvP*X<"
_DASHES = ("-", "--", ":", "-.")
# matplotlib shares its font and text caches between threads.
_drawing = threading.Lock()


@dataclass(frozen=True)
class _Theme:
    paper: str
    ink: str
    grid: str
    colours: tuple[str, ...]  # Okabe and Ito's, which the colour-blind can tell apart


_SHARED = ("#009e73", "#cc79a7", "#d55e00")
_LIGHT = _Theme("#ffffff", "#222222", "#dddddd", ("#0072b2", "#e69f00", *_SHARED, "#56b4e9", "k"))
_DARK = _Theme("#2b2b2b", "#eeeeee", "#4d4d4d", ("#56b4e9", "#e69f00", *_SHARED, "#f0e442", "w"))


def can_draw() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def png(chart: Chart, width: int, height: int, dark: bool = False, scale: float = 1.0) -> bytes:
    """Sizes are screen pixels. `scale` multiplies the dots, for a dense screen or for print."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    image = io.BytesIO()
    with _drawing:
        drawn = figure(chart, width, height, dark)
        drawn.set_dpi(_DOTS_PER_INCH * scale)
        FigureCanvasAgg(drawn).print_png(image)
    return image.getvalue()


def figure(chart: Chart, width: int, height: int, dark: bool = False) -> Any:
    from matplotlib.figure import Figure

    theme = _DARK if dark else _LIGHT
    size = width / _DOTS_PER_INCH, height / _DOTS_PER_INCH
    drawn = Figure(size, _DOTS_PER_INCH, facecolor=theme.paper, constrained_layout=True)
    axes = drawn.add_subplot(facecolor=theme.paper, axisbelow=True)
    if title := textwrap.fill(chart.title, max(20, width // (_LETTER_WIDTH + 1))):
        drawn.suptitle(_plain(title), color=theme.ink, fontsize=_FONT_SIZE + 1, fontweight="bold")
    _DRAWERS[type(chart)](axes, chart, theme)
    _add_legend(axes, theme, width)
    for each in drawn.axes:
        _style(each, theme)
    return drawn


def _plain(text: str) -> str:
    return text.replace("$", r"\$")  # or matplotlib reads it as a formula


def _label(axes: Any, x_label: str, y_label: str) -> None:
    axes.set(xlabel=_plain(x_label), ylabel=_plain(y_label))


def _style(axes: Any, theme: _Theme) -> None:
    axes.tick_params(which="both", colors=theme.ink, labelsize=_FONT_SIZE)
    for axis in (axes.xaxis, axes.yaxis):
        for text in (axis.label, axis.get_offset_text()):
            text.set(color=theme.ink, fontsize=_FONT_SIZE)
    for spine in axes.spines.values():
        spine.set_color(theme.grid)


def _add_legend(axes: Any, theme: _Theme, width: int) -> None:
    """Above the plot, where it hides no data."""
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        columns = max(1, int(0.8 * width) // (_LETTER_WIDTH * max(map(len, labels)) + 30))
        axes.legend(
            handles,
            labels,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncol=columns,
            frameon=False,
            fontsize=_FONT_SIZE,
            labelcolor=theme.ink,
            borderaxespad=0,
            columnspacing=1,
            handletextpad=0.4,
        )


def _make_logarithmic(axes: Any, axis: str, values: Iterable[Any]) -> None:
    from matplotlib import ticker

    positive = [value for each in values for value in np.ravel(each) if 0 < value < np.inf]
    if not positive:
        return
    axes.set(**{f"{axis}scale": "log"})
    ticks = getattr(axes, f"{axis}axis")
    if max(positive) < 50 * min(positive):
        ticks.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ticks.set_major_formatter(ticker.FormatStrFormatter("%g"))
    ticks.set_minor_formatter(ticker.NullFormatter())


def _finite(values: Any) -> Any:
    return np.where(np.isfinite(values), values, np.nan)


def _shortened(names: tuple[str, ...], width: float) -> tuple[str, ...]:
    """Without what is in brackets, where they would squeeze the plot and still differ."""
    short = tuple(name.partition(" (")[0] for name in names)
    roomy = all(_LETTER_WIDTH * len(name) < 0.4 * width for name in names)
    return names if roomy or len(set(short)) < len(names) else short


def _bars(axes: Any, chart: BarChart, theme: _Theme) -> None:
    rows, thickness = np.arange(len(chart.categories)), 0.8 / max(1, len(chart.series))
    colours = itertools.cycle(theme.colours)
    for index, (label, values) in enumerate(chart.series.items()):
        at = rows - 0.4 + (index + 0.5) * thickness
        axes.barh(at, _finite(values), thickness, label=_plain(label), color=next(colours))
    axes.set_yticks(rows)
    axes.set_yticklabels(list(map(_plain, _shortened(chart.categories, axes.figure.bbox.width))))
    axes.set_ylim(max(1, len(rows)) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x", color=theme.grid)
    _label(axes, chart.value_label, "")
    if chart.logarithmic:
        _make_logarithmic(axes, "x", chart.series.values())


def _lines(axes: Any, chart: LineChart, theme: _Theme) -> None:
    looks = zip(*map(itertools.cycle, (theme.colours, _DASHES, _MARKERS)))
    for (label, (x, y)), (colour, dash, marker) in zip(chart.series.items(), looks):
        look = {"color": colour, "linestyle": dash, "marker": marker if len(x) <= 30 else ""}
        axes.plot(x, _finite(y), label=_plain(label), linewidth=1.4, markersize=4, **look)
    if chart.x_names:
        axes.set_xticks(range(len(chart.x_names)))
        axes.set_xticklabels(list(map(_plain, chart.x_names)), rotation=40, ha="right")
    axes.grid(color=theme.grid)
    _label(axes, chart.x_label, chart.y_label)
    if chart.logarithmic:
        _make_logarithmic(axes, "y", (y for _, y in chart.series.values()))


def _scatter(axes: Any, chart: ScatterChart, theme: _Theme) -> None:
    looks = zip(itertools.cycle(theme.colours), itertools.cycle(_MARKERS))
    # The largest set goes underneath.
    for (label, (x, y)), (colour, marker) in zip(chart.series.items(), looks):
        size, order = 4.5 if len(x) <= 300 else 2.5, 2 + 1 / (1 + len(x))
        look = {"color": colour, "markersize": size, "markeredgewidth": 0, "zorder": order}
        axes.plot(x, y, marker, label=_plain(label), alpha=0.8, **look)
    if chart.equal_axes:
        axes.set_aspect("equal", adjustable="datalim")
        for line in (axes.axhline, axes.axvline):
            line(0, color=theme.ink, linewidth=0.6)
    axes.locator_params(nbins=6)
    axes.grid(color=theme.grid)
    _label(axes, chart.x_label, chart.y_label)


def _histogram(axes: Any, chart: Histogram, theme: _Theme) -> None:
    sets = {label: values[np.isfinite(values)] for label, values in chart.series.items()}
    together = np.concatenate([np.empty(0), *sets.values()])
    edges = np.histogram_bin_edges(together, int(np.clip(2 * len(together) ** (1 / 3), 5, 40)))
    step = 0.9 * (edges[1] - edges[0]) / max(1, len(sets))
    colours = itertools.cycle(theme.colours)
    for index, (label, values) in enumerate(sets.items()):
        at, counts = edges[:-1] + index * step, np.histogram(values, edges)[0]
        axes.bar(at, counts, step, align="edge", label=_plain(label), color=next(colours))
    axes.locator_params(axis="x", nbins=6)
    axes.locator_params(axis="y", nbins=6, integer=True)
    axes.grid(axis="y", color=theme.grid)
    _label(axes, chart.x_label, "Points")


def _heat_map(axes: Any, chart: HeatMap, theme: _Theme) -> None:
    from matplotlib import colors, ticker

    values = np.ma.masked_invalid(chart.values)
    # A few wild cells would leave all the others one colour.
    wide = values.count() and values.max() > 30 * values.min() > 0
    norm = colors.LogNorm() if wide else None
    cells = axes.pcolormesh(chart.x, chart.y, values, shading="nearest", norm=norm)
    bar = axes.figure.colorbar(cells, ax=axes, label=_plain(chart.value_label), format="%g")
    bar.ax.yaxis.set_minor_formatter(ticker.NullFormatter())
    if chart.marked:
        look = {"color": "w", "markeredgecolor": "k", "markersize": 13, "clip_on": False}
        axes.plot(*chart.marked, "*", **look)
    _label(axes, chart.x_label, chart.y_label)


_DRAWERS: dict[type, Callable[[Any, Any, _Theme], None]] = {
    BarChart: _bars,
    LineChart: _lines,
    ScatterChart: _scatter,
    Histogram: _histogram,
    HeatMap: _heat_map,
}
