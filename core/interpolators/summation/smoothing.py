"""Splits a kernel into a smooth part and a near term, and tabulates the near term."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from ...numerics import Array, picked, row_product

Radial = Callable[[Array], Array]

# The leading bits of a float number its octave and its 64th of that octave. These bins of squared
# distance narrow towards zero, so that one cubic in each follows a cusp as well as a tail.
_DROPPED_BITS = 46
_SMALLEST_SQUARE = 2.0**-80
_SAMPLES_PER_CELL = 4
_FILTER_CELLS = 96  # how far the loss at one place depends on the kernel
# Meeting the kernel at these squared radii matches three derivatives. The slightest kink would show
# where the radius passes between close centres with large opposite weights.
_JOINT = 1 + 0.002 * np.array([0, 1, -1, 2])


def bin_of(squares: Array) -> Array:
    return np.asarray(squares).view(np.int64) >> _DROPPED_BITS


def start_of(bins: Array) -> Array:
    return np.asarray(bins << _DROPPED_BITS).view(np.float64)


_FIRST_BIN = int(bin_of(np.array(_SMALLEST_SQUARE)))


class Smoothed:
    """The kernel, continued inside a radius by the polynomial that a spline follows best."""

    def __init__(self, kernel: Radial, radius: float, spacing: float, order: int) -> None:
        """The radius is in cells of this spacing, and the order is that of the spline."""
        self.kernel = kernel
        # On the edge of a bin, so that the table ends where the near term does.
        self.limit = float(start_of(bin_of(np.array((radius * spacing) ** 2))))
        self._joint = _divided_differences(_JOINT, kernel(_JOINT * self.limit))
        self._series = np.zeros(1)
        squares, loss, of_terms = _losses(radius, order)
        section = self(squares * self.limit) - self._joint[0]
        to_cancel = row_product(loss, -section[:, None])
        self._series = np.linalg.lstsq(of_terms, to_cancel, rcond=1e-14)[0][:, 0]

    def __call__(self, squares: Array) -> Array:
        inside = squares < self.limit
        values = np.empty_like(squares)
        values[inside] = self.polynomial(squares[inside])
        values[~inside] = self.kernel(squares[~inside])
        return values

    def polynomial(self, squares: Array) -> Array:
        ratios = squares / self.limit
        total = chebyshev.chebval(2 * ratios - 1, self._series)
        for node, difference in zip(_JOINT[::-1], self._joint[::-1]):
            total = total * (ratios - node) + difference
        return total


@cache
def _losses(radius: float, order: int) -> tuple[Array, Array, Array]:
    """What a spline loses of a section through the centre, which is a high-pass filter of it.

    Gives the section's squared distances in radii, the filter, and the losses of the series' terms.
    """
    steps = round(radius * _SAMPLES_PER_CELL)
    places = np.arange(steps + _FILTER_CELLS * _SAMPLES_PER_CELL)
    frequencies = np.minimum(np.fft.rfftfreq(4 * len(places), 1 / _SAMPLES_PER_CELL), 1)
    taps = np.fft.irfft(frequencies**order / (frequencies**order + (1 - frequencies) ** order))
    rows = places[: steps + 6 * _SAMPLES_PER_CELL, None]
    loss = taps[rows - places] + taps[rows + places] * (places > 0)
    squares = (places / steps) ** 2
    inner = squares[:steps]
    terms = chebyshev.chebvander(2 * inner - 1, round(radius) + 2)
    terms *= np.prod(inner[:, None] - _JOINT, axis=1, keepdims=True)
    return squares, loss, row_product(loss[:, :steps], terms)


@dataclass(frozen=True, eq=False)
class NearTable:
    """Kernel minus smoothed kernel, for several radii, as a cubic in each bin."""

    cubics: Array  # (bins, 4) rising powers of the squared distance
    offsets: Array  # for each radius, what takes a bin to its row

    @classmethod
    def of(cls, kernels: list[Smoothed]) -> NearTable:
        # Lists of near centres are made per cell, so they reach past the radius: never three times.
        ends = [int(bin_of(np.array(9 * each.limit))) + 1 - _FIRST_BIN for each in kernels]
        edges = start_of(_FIRST_BIN + np.arange(max(ends) + 1))
        nodes = edges[:-1] + np.array([[0], [0.25], [0.75], [1]]) * np.diff(edges)
        squares = nodes - _SMALLEST_SQUARE
        exact = kernels[0].kernel(squares.flatten()).reshape(squares.shape)
        parts = []
        for each, end in zip(kernels, ends):
            near = exact[:, :end] - each.polynomial(squares[:, :end])
            near[:, edges[:end] >= each.limit] = 0
            parts.append(_powers(nodes[:, :end], near).T)
        offsets = np.cumsum([0, *ends[:-1]]) - _FIRST_BIN
        return cls(np.ascontiguousarray(np.concatenate(parts)), offsets)

    def __call__(self, squares: Array, offsets: Array) -> Array:
        squares = squares + _SMALLEST_SQUARE
        rows = bin_of(squares)
        rows += offsets
        cubics = picked(self.cubics, rows)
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
