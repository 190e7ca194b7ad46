"""Splits a kernel into a smooth part and a near term, and tabulates the near term."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...numerics import Array

Radial = Callable[[Array], Array]

# The leading bits of a float number its octave and its 64th of that octave. These bins of squared
# distance narrow towards zero, so that one cubic in each follows a cusp as well as a tail.
_DROPPED_BITS = 46
_SMALLEST_SQUARE = 2.0**-80


def bin_of(squares: Array) -> Array:
    return np.asarray(squares).view(np.int64) >> _DROPPED_BITS


def start_of(bins: Array) -> Array:
    return np.asarray(bins << _DROPPED_BITS).view(np.float64)


_FIRST_BIN = int(bin_of(np.array(_SMALLEST_SQUARE)))


class Smoothed:
    """The kernel, continued inside a radius by a polynomial in the squared distance."""

    def __init__(self, kernel: Radial, radius: float, degree: int) -> None:
        self.kernel = kernel
        # On the edge of a bin, so that the table ends where the near term does.
        self.limit = float(start_of(bin_of(np.array(radius * radius))))
        # Nodes this close give nearly Taylor's polynomial, and need no derivatives.
        self._nodes = self.limit * (1 + 0.02 * (np.arange(degree + 1) - degree // 2))
        self._differences = _divided_differences(self._nodes, kernel(self._nodes.copy()))

    def __call__(self, squares: Array) -> Array:
        inside = squares < self.limit
        values = np.empty_like(squares)
        values[inside] = self._polynomial(squares[inside])
        values[~inside] = self.kernel(squares[~inside])
        return values

    def _polynomial(self, squares: Array) -> Array:
        total = np.zeros_like(squares)
        for node, difference in zip(self._nodes[::-1], self._differences[::-1]):
            total *= squares - node
            total += difference
        return total


@dataclass(frozen=True, eq=False)
class NearTable:
    """Kernel minus smoothed kernel, for several radii, as a cubic in each bin."""

    cubics: Array  # (bins, 4) rising powers of the squared distance
    offsets: Array  # for each radius, what takes a bin to its row

    @classmethod
    def of(cls, kernels: list[Smoothed]) -> NearTable:
        # Lists of near centres are made per cell, so they reach past the radius: up to twice it.
        ends = [int(bin_of(np.array(4 * each.limit))) + 1 - _FIRST_BIN for each in kernels]
        edges = start_of(_FIRST_BIN + np.arange(max(ends) + 1))
        nodes = edges[:-1] + np.array([[0], [0.25], [0.75], [1]]) * np.diff(edges)
        squares = nodes - _SMALLEST_SQUARE
        exact = kernels[0].kernel(squares.flatten()).reshape(squares.shape)
        parts = []
        for each, end in zip(kernels, ends):
            near = exact[:, :end] - each._polynomial(squares[:, :end])
            near[:, edges[:end] >= each.limit] = 0
            parts.append(_powers(nodes[:, :end], near).T)
        offsets = np.cumsum([0, *ends[:-1]]) - _FIRST_BIN
        return cls(np.ascontiguousarray(np.concatenate(parts)), offsets)

    def __call__(self, squares: Array, offsets: Array) -> Array:
        squares = squares + _SMALLEST_SQUARE
        rows = bin_of(squares)
        rows += offsets
        cubics = self.cubics.take(rows, axis=0, mode="clip")
        values = cubics[:, 3] * squares
        for power in (2, 1):
            values += cubics[:, power]
            values *= squares
        values += cubics[:, 0]
        return values


def _divided_differences(nodes: Array, values: Array) -> Array:
    """Newton's form of the polynomial through the values, along the first axis."""
    table = values.copy()
    for step in range(1, len(nodes)):
        table[step:] = (table[step:] - table[step - 1 : -1]) / (nodes[step:] - nodes[:-step])
    return table


def _powers(nodes: Array, values: Array) -> Array:
    """The same polynomial as rising powers."""
    table = _divided_differences(nodes, values)
    for step in range(len(nodes) - 2, -1, -1):
        table[step:-1] -= nodes[step] * table[step + 1 :]
    return table
