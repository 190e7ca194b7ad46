"""One part of a model: trend + correction for positions, for heights or for XYZ."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .area import ControlArea
from .baselines.trend import Trend
from .correction import Surface
from .numerics import Array, row_product
from .settings import Space
from .storage import stored
from .uncertainty import Uncertainty

# The frame's columns that each space moves.
COLUMNS: dict[Space, slice] = {"position": slice(0, 2), "height": slice(2, 3), "xyz": slice(0, 3)}


@stored("footprint")
@dataclass(frozen=True, eq=False)
class Footprint:
    """Lays XYZ flat on the plane that the points lie in."""

    origin: Array  # (3,)
    axes: Array  # (3, 3) columns: east, north and up, or the points' principal axes

    def __call__(self, metres: Array) -> Array:
        return row_product(metres - self.origin, self.axes)


def flattened(metres: Array, footprint: Footprint | None) -> Array:
    """x and y in the plane, then the height where there is one."""
    return metres if footprint is None else footprint(metres)


@stored("part")
@dataclass(frozen=True, eq=False)
class Part:
    """shift = far + weight · (trend - far + correction), with the control area's weight."""

    space: Space
    method: str
    trend_method: str
    trend: Trend
    area: ControlArea
    far_trend: Trend | None = None  # what a high-order trend fades to
    correction: Surface | None = None
    footprint: Footprint | None = None  # for XYZ
    uses_height: bool = False  # the correction takes the source height as a third input
    uncertainty: Uncertainty | None = None  # None where nothing is redundant

    @property
    def columns(self) -> slice:
        return COLUMNS[self.space]

    @property
    def base(self) -> Trend:
        """The low-order trend, which is all that is left beyond the fade."""
        return self.far_trend or self.trend

    def shift(self, metres: Array, direct: bool = False) -> Array:
        """(n, k) metres to add to finite source metres. `direct` skips the fast evaluator."""
        shifts = self.base.shift(metres)
        if self.correction is None and self.far_trend is None:
            return shifts
        flat = flattened(metres, self.footprint)
        weights = self.area.weight(flat)
        near = slice(None) if weights.all() else np.flatnonzero(weights)
        if weights.any():
            local = 0.0 if self.far_trend is None else self.trend.shift(metres[near]) - shifts[near]
            if self.correction is not None:
                evaluate = self.correction.predict
                evaluate = getattr(self.correction, "formula", evaluate) if direct else evaluate
                local = local + evaluate(np.ascontiguousarray(flat[near, : 2 + self.uses_height]))
            # Column by column, since numpy is slow along rows of two.
            for shift, column in zip(shifts.T, np.transpose(local)):
                shift[near] += weights[near] * column
        return shifts

    def unflattened(self, flat: Array) -> Array:
        """The frame's metres: the reverse of `flattened`."""
        footprint = self.footprint
        return flat if footprint is None else footprint.origin + flat @ footprint.axes.T

    def distance_outside(self, metres: Array) -> Array:
        flat = flattened(metres, self.footprint)
        distances = self.area.distance(flat)
        if self.footprint is None:
            return distances
        # Far above or below the plane, as at the antipodes, is outside too.
        return np.hypot(distances, np.maximum(np.abs(flat[:, 2]) - max(self.area.length, 1e4), 0))

    def radius(self, metres: Array) -> Array:
        if self.uncertainty is None:
            return np.full(len(metres), np.inf)
        flat = flattened(metres, self.footprint)[:, :2]
        return self.uncertainty.radius(metres, flat, self.area)
