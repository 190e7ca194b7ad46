"""Charts as plain data. The fronts draw them where matplotlib is installed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Union

from .numerics import Array


@dataclass(frozen=True, eq=False)
class BarChart:
    title: str
    value_label: str
    categories: tuple[str, ...]
    series: Mapping[str, Array]  # label: a value per category
    logarithmic: bool = False


@dataclass(frozen=True, eq=False)
class LineChart:
    title: str
    x_label: str
    y_label: str
    series: Mapping[str, tuple[Array, Array]]  # label: x, y
    logarithmic: bool = False
    x_names: tuple[str, ...] = ()  # tick labels for x = 0, 1, 2 and so on


@dataclass(frozen=True, eq=False)
class ScatterChart:
    title: str
    x_label: str
    y_label: str
    series: Mapping[str, tuple[Array, Array]]
    equal_axes: bool = True


@dataclass(frozen=True, eq=False)
class Histogram:
    title: str
    x_label: str
    series: Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class HeatMap:
    title: str
    x_label: str
    y_label: str
    value_label: str
    x: Array
    y: Array
    values: Array  # (len(y), len(x))
    marked: tuple[float, float] | None = None  # x, y


Chart = Union[BarChart, LineChart, ScatterChart, Histogram, HeatMap]
