"""Corrects a block of heights: from a lattice where that agrees with the model, else one by one."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..errors import TransformError
from ..grids import Grid
from ..numerics import Array
from .moving import Mover
from .raster_grids import Window

TOLERANCE = 1e-4  # metres
_STEPS = (32, 8, 3)  # pixels between the lattice's nodes


class HeightCorrection:
    """`entered(pixels)` gives their (n, 3) coordinates at the model's start."""

    def __init__(self, mover: Mover, entered: Callable[[Array], Array], bends: Array) -> None:
        """`bends` are the control points' pixels, where a rough model bends most."""
        self._mover, self._entered, self._bends = mover, entered, bends
        self._unit_ratio = mover.given.height_unit / mover.start.height_unit
        # Between the probes the error may be a little larger.
        self._tolerance = 0.7 * TOLERANCE / mover.end.height_unit

    def __call__(self, window: Window, heights: Array) -> Array:
        """`heights` is float64, with NaN for no data."""
        known = np.isfinite(heights)
        if not known.any():
            return heights
        low = heights.min(where=known, initial=np.inf)
        high = max(heights.max(where=known, initial=-np.inf), low + 1)
        for step in _STEPS:
            if (lattice := self._lattice(window, step, low, high)) is not None:
                base, slope = lattice
                centres = np.arange(window.width) / step, np.arange(window.height) / step
                if np.ptp(slope) * (high - low) > self._tolerance / 10:
                    slope = _spread(slope, *centres)
                else:
                    slope = slope.mean()
                return _spread(base, *centres) + slope * (heights - low)
        rows, columns = np.nonzero(known)
        pixels = np.column_stack([columns, rows]) + window[:2] + 0.5
        corrected = heights.copy()
        (corrected[known],) = self._at(pixels, heights[known])
        if lost := np.count_nonzero(np.isnan(corrected[known])):
            raise TransformError(
                f"Nothing was written, because the model gives no height for {lost:,} or more "
                "pixels. They lie beyond its cut of the geoid, or hold an undeclared no-data value."
            )
        return corrected

    def _at(self, pixels: Array, *heights: Array | float) -> list[Array]:
        at, results = self._entered(pixels), []
        for height in heights:
            at[:, 2] = height * self._unit_ratio
            results.append(self._mover.moved(at)[:, 2])
        return results

    def _lattice(
        self, window: Window, step: int, low: float, high: float
    ) -> tuple[Array, Array] | None:
        """At each node, the new value of `low` and its slope; None where they don't suffice."""
        columns, rows = (np.arange(-(-size // step) + 1) for size in window[2:])
        corner = np.add(window[:2], 0.5)
        nodes = np.stack(np.meshgrid(columns, rows), axis=2)
        base, top = self._at(nodes.reshape(-1, 2) * step + corner, low, high)
        base, slope = (a.reshape(nodes.shape[:2]) for a in (base, (top - base) / (high - low)))
        # The middles of cells and of their sides: a saddle's errors cancel at the former.
        cells = nodes[:-1, :-1].reshape(-1, 2)
        bends = np.floor(self._bends[window.holds(self._bends)] - window[:2]) / step
        probes = np.vstack([cells + 0.5, cells + [0.5, 0], cells + [0, 0.5], bends])
        middle = (low + high) / 2
        (exact,) = self._at(probes * step + corner, middle)
        guessed = Grid(base + slope * (middle - low)).at(*probes.T)
        return (base, slope) if np.abs(guessed - exact).max() <= self._tolerance else None


def _spread(values: Array, columns: Array, rows: Array) -> Array:
    """Bilinear, at every pair of these fractional columns and rows."""
    left, above = columns.astype(np.intp), rows.astype(np.intp)
    across = values[:, left] + np.diff(values, axis=1)[:, left] * (columns - left)
    spread = np.diff(across, axis=0)[above]
    spread *= (rows - above)[:, None]
    spread += across[above]
    return spread
