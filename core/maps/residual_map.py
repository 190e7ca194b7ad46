"""What a residual map shows, where, and at what scale."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..numerics import Array, lengths
from ..results import Fit, PartFit
from .sheets import Sheet

# An arrow is cut short at this many steps, which is about three times a large ordinary residual.
CUT_STEPS = 6
_LEAST_STEP = 1e-4  # metres; below it lies rounding, which must not look like a pattern
_ROUND = np.array([1.0, 2.0, 2.5, 5.0, 10.0])
_FINER = np.array([1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0])


def round_number(value: float, series: Array = _ROUND) -> float:
    """The nearest of 1, 2, 2.5 and 5 times a power of ten."""
    candidates = series * 10.0 ** np.floor(np.log10(value))
    return float(f"{candidates[np.argmin(np.abs(np.log(candidates / value)))]:.2g}")


def in_use(part: PartFit) -> Array:
    """A mask of the points by which the fit is judged."""
    return np.isin(part.roles, ("fit", "held", "check"))


def shown_residuals(part: PartFit) -> Array:
    """Each point's miss by a model that has not seen it. A surface fits its own points too well."""
    return np.where(np.isfinite(part.cross_validated), part.cross_validated, part.residuals)


def _per_metre(slopes: Array) -> Array:
    """(n, 2): how far a metre on the ground goes along the sheet's x, and along its y."""
    area = np.abs(slopes[:, 0, 0] * slopes[:, 1, 1] - slopes[:, 0, 1] * slopes[:, 1, 0])
    return area[:, None] / np.hypot(slopes[:, ::-1, 0], slopes[:, ::-1, 1])


@dataclass(frozen=True, eq=False)
class ResidualMap:
    fit: Fit
    sheet: Sheet

    @classmethod
    def of(cls, fit: Fit) -> ResidualMap:
        return cls(fit, Sheet.of_target(fit.model))

    @property
    def main(self) -> PartFit:
        """The part that the arrows show."""
        return self.fit.parts[0]

    @property
    def heights(self) -> PartFit | None:
        """The part whose last axis is a height, if there is one."""
        return None if self.fit.points.job == "horizontal" else self.fit.parts[-1]

    @property
    def has_arrows(self) -> bool:
        """Otherwise heights are drawn as bars."""
        return len(self.main.axes) > 1

    @cached_property
    def positions(self) -> Array:
        return self.sheet.of_frame(self._metres)

    @cached_property
    def sizes(self) -> Array:
        """Metres that each arrow or bar stands for."""
        return lengths(shown_residuals(self.main)[:, :2])

    def on_sheet(self, residuals: Array) -> Array:
        """Residuals in the sheet's own units and directions. A positive height points north."""
        if not self.has_arrows:
            return self._slopes[:, :, 1] * residuals
        return np.einsum("nij,nj->ni", self._slopes, residuals[:, :2])

    @cached_property
    def step(self) -> float:
        """The arrows' colour classes are multiples of this many metres."""
        return self._step(self.main, self.sizes)

    @cached_property
    def height_step(self) -> float:
        part = self.fit.parts[-1]
        return self._step(part, np.abs(shown_residuals(part)[:, -1]))

    @property
    def reach(self) -> float:
        """Metres on the ground that no arrow exceeds, at any exaggeration."""
        return self.fit.model.parts[0].area.length / 3

    def exaggeration(self, count: int | None = None) -> float:
        """Makes a large ordinary arrow as long as the points, or `count` of them, lie apart."""
        area = self.fit.model.parts[0].area
        even = area.length / np.sqrt(count or len(self.sizes))
        wanted = min(max(area.spacing, even), area.length / 12)
        wanted *= 1 if self.has_arrows else 0.6  # bars all lie one way, and would run together
        return round_number(wanted / (2 * self.step), _FINER)

    @cached_property
    def near(self) -> Array:
        """A mask of the points that belong on a map of the control area."""
        used = self.positions[np.isin(self.main.roles, ("fit", "held"))]
        low, high = np.nanmin(used, axis=0), np.nanmax(used, axis=0)
        margin = (high - low).max() or np.inf
        return ((self.positions >= low - margin) & (self.positions <= high + margin)).all(axis=1)

    def thinned(self, most: int) -> Array:
        """Rows of up to `most` near points, evenly spread whatever their error, and blunders."""
        rows = np.flatnonzero(self.near)
        if len(rows) <= most:
            return rows
        offsets = self.positions[rows] - self.positions[rows].min(axis=0)
        cell, kept = offsets.max() / most, rows
        while len(kept) > most:
            cell *= 1.25
            kept = rows[np.unique(np.floor(offsets / (cell or 1)) @ [1, most], True)[1]]
        index = {name: row for row, name in enumerate(self.fit.points.ids)}
        worst = [index[s.id] for part in self.fit.parts for s in part.suspects[: most // 20]]
        return np.union1d(kept, np.intersect1d(worst, rows)).astype(int)

    def reference(self, rows: Array | None = None) -> tuple[int, Array, float]:
        """The reference arrow: a point near it, its start, and the sheet's x per metre there.

        It takes an empty corner of the points' extent, so that zooming to them shows it, or else
        lies just below them.
        """
        rows = np.flatnonzero(self.near) if rows is None else rows
        area = self.fit.model.parts[0].area
        positions, span = self.positions[rows], area.length
        scale = np.nanmedian(_per_metre(self._slopes[rows]), axis=0)
        low, high = positions.min(axis=0), positions.max(axis=0)
        size = scale * span * [1 / 12, 1 / 25]
        (left, bottom), (right, top) = low + [0, size[1]], high - size
        corners = np.array([[left, bottom], [right, bottom], [left, top], [right, top]])
        middles = corners + [size[0] / 2, 0]
        room = [lengths((positions - middle) / scale).min() for middle in middles]
        start = corners[np.argmax(room)]
        if max(room) < area.buffer + span / 12:
            start = low - [0, (area.buffer + span / 20) * scale[1]]
        nearest = int(rows[np.argmin(np.nan_to_num(lengths((positions - start) / scale)))])
        return nearest, start, self._x_per_metre_at(start, nearest)

    def _x_per_metre_at(self, start: Array, nearest: int) -> float:
        slopes = self.sheet.slopes(self.sheet.to_frame(start[None]))[0]
        slopes = slopes if np.isfinite(slopes).all() else self._slopes[nearest]
        return float(_per_metre(slopes[None])[0, 0])

    def _step(self, part: PartFit, sizes: Array) -> float:
        suspects = {suspect.id for suspect in part.suspects}
        ordinary = in_use(part) & np.isfinite(sizes)
        ordinary &= [name not in suspects for name in self.fit.points.ids]
        if not ordinary.any():
            return _LEAST_STEP
        sizes = sizes[ordinary]
        if (sizes > _LEAST_STEP).any():  # with no redundancy, only check points have a residual
            sizes = sizes[sizes > _LEAST_STEP / 100]
        large = min(np.quantile(sizes, 0.85), 3 * np.median(sizes))
        return round_number(max(float(large) / 2, _LEAST_STEP))

    @cached_property
    def _slopes(self) -> Array:
        with np.errstate(all="ignore"):
            return self.sheet.slopes(self._metres)

    @cached_property
    def _source_metres(self) -> Array:
        """Finite: a point that the frame can't place is put far away."""
        return np.nan_to_num(self._in_frame(Sheet.of_source(self.fit.model)), nan=1e11)

    @cached_property
    def _metres(self) -> Array:
        """At the known target; but a target that is empty or far astray would hide the point."""
        part, metres = self.fit.model.parts[0], self._in_frame(self.sheet)
        source = self._source_metres
        doubtful = np.isnan(metres).any(axis=1) | (self.has_arrows & (self.sizes > self.reach / 10))
        rows = np.flatnonzero(doubtful)
        rows = rows[part.distance_outside(source[rows]) <= self.reach]
        metres[rows] = source[rows]
        metres[rows, part.columns] += part.base.shift(source[rows])
        return metres

    def _in_frame(self, sheet: Sheet) -> Array:
        coordinates = sheet.coordinates.copy()
        if sheet.system.kind != "geocentric":  # an empty height must not hide a position
            coordinates[:, 2:] = np.nan_to_num(coordinates[:, 2:])
        with np.errstate(all="ignore"):
            metres = sheet.conversion.forward(coordinates)
        return np.where((np.abs(metres) < 1e12).all(axis=1, keepdims=True), metres, np.nan)
