"""A model's correction and uncertainty on a grid of its source side."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import SettingError
from ..model import Model
from ..numerics import Array, lengths
from ..parts import Part
from ..problem import east_north_up
from .residual_map import round_number
from .sheets import Sheet, lifted

MOST_CELLS = 25_000_000
_USUAL_CELLS, _FINEST_CELLS = 500, 1200  # along the longer side
_STRIP_CELLS = 65_536


@dataclass(frozen=True)
class Cells:
    """A north-up grid in the sheet's units."""

    left: float
    top: float
    size: tuple[float, float]
    columns: int
    rows: int

    def places(self, cells: Array) -> Array:
        """The centres of these (n, 2) columns and rows."""
        return [self.left, self.top] + (cells + 0.5) * [self.size[0], -self.size[1]]

    def strips(self) -> Iterator[tuple[int, Array]]:
        """A few whole rows at a time: the first one's number, and their centres."""
        step = max(1, _STRIP_CELLS // self.columns)
        for first in range(0, self.rows, step):
            rows, columns = np.indices((min(step, self.rows - first), self.columns))
            yield first, self.places(np.column_stack([columns.ravel(), first + rows.ravel()]))


@dataclass(frozen=True, eq=False)
class Surfaces:
    """`show` is "shift" for target minus source, "correction" for what the trend leaves, or "auto".

    Values are metres, and NaN where the model has none.
    """

    model: Model
    show: str = "auto"

    @cached_property
    def sheet(self) -> Sheet:
        return Sheet.of_source(self.model)

    def is_whole(self, part: Part) -> bool:
        """Of heights, users want the surface itself; and a baseline has no correction to show."""
        if self.show == "auto":
            return part.space == "height" or (part.correction is None and part.far_trend is None)
        return self.show == "shift"

    @property
    def band_names(self) -> list[str]:
        """The last is the height, where the job has one."""
        names = []
        for part in self.model.parts:
            kind = "shift" if self.is_whole(part) else "correction"
            solid = ("dE", "dN", "dU") if self._is_geodetic else ("dX", "dY", "dZ")
            axes = {
                "position": ("length", "dE", "dN"),
                "height": ("dH",),
                "xyz": ("length", *solid),
            }
            names += [f"{kind} {axis} (m)" for axis in axes[part.space]]
        return names

    def corrections(self, metres: Array) -> Array:
        """(n, bands) for finite source metres."""
        bands = []
        for part in self.model.parts:
            shifts = part.shift(metres)
            if not self.is_whole(part):
                shifts -= part.base.shift(metres)
            elif part.space == "height" and self.model.geoid is not None:
                shifts[:, 0] += self.model.geoid.shift(metres)
            if part.space == "xyz" and self._is_geodetic:
                shifts = np.einsum("ni,nij->nj", shifts, east_north_up(metres))
            bands += [shifts] if part.space == "height" else [lengths(shifts), shifts]
        return np.column_stack(bands)

    @property
    def uncertain_parts(self) -> list[Part]:
        return [part for part in self.model.parts if part.uncertainty is not None]

    def radii(self, metres: Array) -> Array:
        return np.column_stack([part.radius(metres) for part in self.uncertain_parts])

    @cached_property
    def samples(self) -> Array:
        """Source metres spread over the control area."""
        part = self.model.parts[0]
        nodes, beyond = part.area.nodes()
        # A dense network's margin is many spacings wide, and says nothing of its inside.
        inside = nodes[beyond <= min(0, part.area.spacing / 2 - part.area.buffer)]
        return self.sheet.to_frame(self.sheet.of_frame(lifted(self.model, part, inside)))

    def cells(self, box: Sequence[float] | None = None, size: float = 0.0) -> Cells:
        """`box` is left, bottom, right and top on the sheet; `size` is in metres."""
        low, high = self._surroundings() if box is None else np.reshape(box, (2, 2))
        if not (np.isfinite([low, high]).all() and (high > low).all()):
            raise SettingError("The extent is empty.")
        near_low, near_high = self._surroundings()
        span = near_high - near_low
        if (low > near_high + span).any() or (high < near_low - span).any():
            raise SettingError("The extent is far from the control area. Check its CRS.")
        per_metre = self._per_metre((near_low + near_high) / 2)
        if not size:
            longer = ((high - low) / per_metre).max()
            wanted = self.model.parts[0].area.spacing / 4
            size = round_number(np.clip(wanted, longer / _FINEST_CELLS, longer / _USUAL_CELLS))
        if not 0 < size < math.inf:
            raise SettingError(f"The cell size must be a positive number of metres, not {size}.")
        step = size * per_metre
        if box is None:
            low, high = np.floor(low / step) * step, np.ceil(high / step) * step
        columns, rows = np.maximum(np.ceil((high - low) / step - 1e-6), 1)
        if columns * rows > MOST_CELLS:
            enough = round_number(1.5 * size * math.sqrt(columns * rows / MOST_CELLS))
            raise SettingError(
                f"Cells of {size:g} m make {columns:,.0f} by {rows:,.0f}, and a map may have "
                f"{MOST_CELLS:,}. Use cells of {enough:g} m, or a smaller extent."
            )
        return Cells(float(low[0]), float(high[1]), (step[0], step[1]), int(columns), int(rows))

    @property
    def _is_geodetic(self) -> bool:
        return self.model.source_system.is_known

    def _surroundings(self) -> tuple[Array, Array]:
        """The control areas, and enough around them to see the uncertainty rise."""
        places = []
        for part in self.model.parts:
            nodes, beyond = part.area.nodes()
            near = nodes[beyond <= part.area.length / 12]
            places.append(self.sheet.of_frame(lifted(self.model, part, near)))
        return np.nanmin(np.vstack(places), axis=0), np.nanmax(np.vstack(places), axis=0)

    def _per_metre(self, place: Array) -> Array:
        """The sheet's x and y per metre. A grid keeps square cells of its own metres."""
        if not self.sheet.in_degrees:
            return np.full(2, 1 / self.sheet.system.unit)
        slopes = self.sheet.slopes(self.sheet.to_frame(place[None]))[0]
        return lengths(slopes)


def contour_levels(low: float, high: float, interval: float = 0.0) -> tuple[float, list[float]]:
    """The interval, by default one that gives about 15 lines, and its multiples in this range."""
    interval = interval or round_number(max((high - low) / 15, 1e-3))
    first, last = math.ceil(low / interval), math.floor(high / interval)
    if last - first > 1000:
        raise SettingError(
            f"An interval of {interval:g} m makes {last - first:,} contour levels between "
            f"{low:.3f} and {high:.3f} m, and a map may have 1,000."
        )
    return interval, [float(f"{index * interval:.10g}") for index in range(first, last + 1)]
