"""Where a raster's pixels go under a model: the new grid, and blocks that a quadratic follows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..errors import InputError, TransformError
from ..numerics import Array, lengths, row_product
from .far_away import far_away_error
from .moving import Mover

BLOCK = 1024
TOLERANCE = 0.01  # pixels
MOST_PIXELS = 50_000_000_000
_SMALLEST_BLOCK = 4
_NODES = 17
# The lattice's corners, the middles of its sides and its centre.
_TIES = np.arange(_NODES**2).reshape(_NODES, _NODES)[:: _NODES // 2, :: _NODES // 2].ravel()
_KEPT_SIZE = 0.002  # a pixel that changes its size by less than this keeps it


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def lattice(self, count: int) -> Array:
        """(count², 2) pixel positions, from edge to edge."""
        shares = np.stack(np.meshgrid(*[np.linspace(0, 1, count)] * 2), axis=2).reshape(-1, 2)
        return shares * self[2:] + self[:2]

    def holds(self, pixels: Array) -> Array:
        offsets = pixels - self[:2]
        return ((offsets >= 0) & (offsets <= self[2:])).all(axis=1)

    def blocks(self, size: int) -> list[Window]:
        right, bottom = self.left + self.width, self.top + self.height
        return [
            Window(left, top, min(size, right - left), min(size, bottom - top))
            for top in range(self.top, bottom, size)
            for left in range(self.left, right, size)
        ]


@dataclass(frozen=True)
class PixelGrid:
    """A geotransform as GDAL orders it. Pixel positions count from the top left corner."""

    geotransform: tuple[float, ...]
    width: int
    height: int

    @property
    def window(self) -> Window:
        return Window(0, 0, self.width, self.height)

    def coordinates(self, pixels: Array) -> Array:
        """(n, 3), with no Z."""
        at = row_product(pixels, self._axes) + self.geotransform[::3]
        return np.column_stack([at, np.full(len(at), np.nan)])

    def pixels(self, coordinates: Array) -> Array:
        return row_product(coordinates[:, :2] - self.geotransform[::3], np.linalg.inv(self._axes))

    @property
    def pixel_size(self) -> Array:
        return lengths(self._axes)

    @property
    def _axes(self) -> Array:
        return np.reshape(self.geotransform, (2, 3))[:, 1:].T


def share_outside(mover: Mover, grid: PixelGrid, extrapolate: bool) -> float:
    """How much of the raster lies outside the control area. Refuses one that lies far outside."""
    coordinates = grid.coordinates(grid.window.lattice(65))
    distances = np.nan_to_num(mover.distance_outside(mover.entered(coordinates)), nan=np.inf)
    far = distances > mover.model.reach
    if far.mean() > 0.5 and not extrapolate:
        raise far_away_error(mover, coordinates[far])
    return float(np.mean(distances > 0))


class Patch(NamedTuple):
    """A block of the new grid, with tie points to the old one."""

    window: Window
    new: Array
    old: Array
    error: float  # pixels, at worst, between the model and the quadratic through the tie points


class Warp:
    """The north-up grid that covers a moved raster, and the way from its pixels to the old ones."""

    def __init__(self, mover: Mover, source: PixelGrid, pixel_size: float | None = None) -> None:
        self.mover, self.source = mover, source
        moved = self._forward(source.window.lattice(65))
        centre = np.array([source.width // 2, source.height // 2]) + 0.5
        anchor, right, below = self._forward(centre + np.eye(3, 2, -1))
        natural = 1 / lengths(np.linalg.inv([right - anchor, below - anchor]))
        if np.abs(natural / source.pixel_size - 1).max() < _KEPT_SIZE:
            natural = source.pixel_size
        elif abs(natural[0] / natural[1] - 1) < _KEPT_SIZE:
            natural = np.full(2, natural.mean())
        size = np.full(2, pixel_size) if pixel_size else natural
        # With a pixel's centre on an old one's, a mere shift needs no resampling at all.
        corner = np.zeros(2) if pixel_size else anchor - size / 2
        cells = (moved - corner) / size
        low, high = np.floor(cells.min(axis=0) + 0.25), np.ceil(cells.max(axis=0) - 0.25)
        width, height = np.maximum(high - low, 1)
        if width * height > MOST_PIXELS or max(width, height) >= 2**31:
            raise InputError(
                f"The output would have {width:,.0f} x {height:,.0f} pixels, past the limit of "
                f"{MOST_PIXELS:,}. Check the pixel size, which is in the target CRS's units."
            )
        west, north = (corner + size * [low[0], high[1]]).tolist()
        geotransform = (west, float(size[0]), 0.0, north, 0.0, -float(size[1]))
        self.target = PixelGrid(geotransform, int(width), int(height))
        self.scale = natural / size  # new pixels for each old one

    def entered(self, pixels: Array) -> Array:
        """Where the new grid's pixels come from, in the system that the model starts from."""
        wanted = self.target.coordinates(pixels)
        wanted[:, 2] = self._usual_end_height
        return _checked(self.mover.moved_back(wanted))

    def patches(self, windows: Sequence[Window]) -> list[list[Patch]]:
        """Each window, in quarters wherever the model bends more than a quadratic."""
        # A rough model bends most at its control points, which a lattice could step over.
        bends = self.control_pixels
        new = [np.vstack([each.lattice(_NODES), bends[each.holds(bends)]]) for each in windows]
        old = np.split(self._old_pixels(np.vstack(new)), np.cumsum([len(each) for each in new]))
        return [self._fitted(*each) for each in zip(windows, new, old)]

    def _fitted(self, window: Window, new: Array, old: Array) -> list[Patch]:
        if (old.max(axis=0) < -1).any() or (old.min(axis=0) - 1 > self.source.window[2:]).any():
            return []
        u, v = ((new - window[:2]) / window[2:] - 0.5).T
        terms = np.column_stack([np.ones(len(u)), u, v, u * u, u * v, v * v])
        fitted = terms @ np.linalg.lstsq(terms, old, rcond=None)[0]
        error, size = float(lengths(fitted - old).max()), max(window[2:])
        if error <= TOLERANCE or size <= _SMALLEST_BLOCK:
            return [Patch(window, new[_TIES], fitted[_TIES], error)]
        return list(chain.from_iterable(self.patches(window.blocks(-(-size // 2)))))

    @cached_property
    def control_pixels(self) -> Array:
        return self.target.pixels(Mover(self.mover.model, not self.mover.inverse).control_points)

    @cached_property
    def _usual_end_height(self) -> float:
        return Mover(self.mover.model, not self.mover.inverse).usual_height

    def _old_pixels(self, pixels: Array) -> Array:
        at = _checked(self.mover.left(self.entered(pixels)))
        if self.mover.given.kind == "geographic":  # a raster may run past 180°
            turn = 2 * np.pi / self.mover.given.unit
            middle = self.source.coordinates(np.array([self.source.window[2:]]) / 2)[0, 0]
            at[:, 0] -= turn * np.round((at[:, 0] - middle) / turn)
        return self.source.pixels(at)

    def _forward(self, pixels: Array) -> Array:
        """The raster's centre goes along, so that every call unwraps longitudes alike."""
        pixels = np.vstack([pixels, np.array(self.source.window[2:]) / 2])
        moved = _checked(self.mover.moved(self.mover.entered(self.source.coordinates(pixels))))
        if self.mover.end.kind == "geographic":
            turn = 2 * np.pi / self.mover.end.unit
            moved[:, 0] -= turn * np.round((moved[:, 0] - moved[-1, 0]) / turn)
        return moved[:-1, :2]


def _checked(coordinates: Array) -> Array:
    if not np.isfinite(coordinates[:, :2]).all():
        raise TransformError(
            "Nothing was written, because a part of the raster lies outside the CRS's range or "
            "where the inverse does not converge. Clip it to the control area first."
        )
    return coordinates
