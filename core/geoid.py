"""A base geoid: the cut of it that a model keeps, read through PROJ."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from . import proj
from .errors import InputError
from .frames import Conversion, unwrapped
from .grids import Grid
from .numerics import Array
from .storage import stored

MOST_NODES = 4_000_000
_MARGINS = 0.5, 3.0  # degrees around a small and a large network
_DEGREES_TO_RADIANS = "+proj=pipeline +step +proj=unitconvert +xy_in=deg +xy_out=rad"
# Node spacings of published geoids in arc-seconds, coarsest first.
_USUAL_SECONDS = np.array(
    [3600, 1800, 900, 720, 600, 450, 360, 300, 240, 225, 180, 150, 144, 120, 108, 100, 90, 72]
    + [60, 54, 45, 40, 36, 30, 27, 24, 20, 18, 15, 12, 10, 9, 7.2, 6, 3.6]
)
_TOLERANCE = 2e-5

Sampler = Callable[[Array], Array]


@stored("geoid")
@dataclass(frozen=True, eq=False)
class Geoid:
    """Adds sign × undulation: -1 from ellipsoidal to normal heights, +1 the other way."""

    name: str
    corner: Array  # longitude and latitude of the south-west node
    step: Array  # degrees
    undulations: Array  # (rows, columns) metres, south to north; NaN where the file has none
    to_degrees: Conversion = Conversion()  # from the frame's plane
    sign: float = -1.0

    def undulation(self, degrees: Array) -> Array:
        """NaN outside the cut."""
        rows, columns = self.undulations.shape
        x = (degrees[:, 0] - self.corner[0]) % 360 / self.step[0]
        y = (degrees[:, 1] - self.corner[1]) / self.step[1]
        inside = (x <= columns - 1) & (y >= 0) & (y <= rows - 1)
        values = Grid(self.undulations).at(np.where(inside, x, 0), np.where(inside, y, 0))
        return np.where(inside, values, np.nan)

    def shift(self, metres: Array) -> Array:
        return self.sign * self.undulation(self.to_degrees.forward(metres[:, :2]))


def cut_geoid(file: str, degrees: Array) -> Geoid:
    """The file's nodes around these longitudes and latitudes."""
    path = Path(file).expanduser().absolute()
    if not path.is_file():
        raise InputError(f"The geoid grid {file} is not a file on this computer.")
    with tempfile.TemporaryDirectory() as folder:
        readable = path
        if set(',#;"') & set(str(path)):  # a PROJ string can't hold these
            readable = Path(shutil.copy(path, Path(folder) / f"geoid{path.suffix}"))
        return _cut(path.name, partial(_sample, readable), degrees)


def _sample(path: Path, degrees: Array) -> Array:
    pipeline = f'{_DEGREES_TO_RADIANS} +step +proj=vgridshift +grids="{path}" +multiplier=1'
    zeros = np.column_stack([degrees, np.zeros(len(degrees))])
    try:
        values = proj.run(pipeline, zeros, cached=False)[:, 2]
    except InputError as error:
        raise InputError(
            f"PROJ can't read {path.name} as a geoid. It must be a GeoTIFF or GTX grid in degrees."
        ) from error
    return np.where(np.isfinite(values), values, np.nan)


def _cut(name: str, sample: Sampler, degrees: Array) -> Geoid:
    degrees = np.column_stack([unwrapped(degrees[:, 0]), degrees[:, 1]])
    degrees = degrees[np.isfinite(sample(degrees))]
    if not len(degrees):
        raise InputError(f"The geoid grid {name} covers none of the points.")
    low, high = degrees.min(axis=0), degrees.max(axis=0)
    margin = np.maximum((high - low) / 2, np.clip((high - low).max(), *_MARGINS))
    probes = np.random.RandomState(0).uniform(low - margin / 4, high + margin / 4, (200, 2))
    probes = np.vstack([probes, degrees[:200]])
    low, high = np.maximum(low - margin, [-540, -90]), np.minimum(high + margin, [540, 90])
    finest = (high - low) / (np.sqrt(MOST_NODES) - 2)
    axes = [_nodes(sample, probes, axis, low[axis], high[axis], finest[axis]) for axis in (0, 1)]
    nodes = np.stack(np.meshgrid(*axes), axis=2)
    values = sample(nodes.reshape(-1, 2)).reshape(nodes.shape[:2]).round(5)
    rows, columns = (np.flatnonzero(np.isfinite(values).any(axis=axis)) for axis in (1, 0))
    if min(len(rows), len(columns)) < 2:
        raise InputError(f"The geoid grid {name} is too small to interpolate in.")
    values = values[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    step = np.array([(axis[-1] - axis[0]) / (len(axis) - 1) for axis in axes])
    return Geoid(name, nodes[rows[0], columns[0]].copy(), step, values.copy())


def _nodes(
    sample: Sampler, probes: Array, axis: int, low: float, high: float, finest: float
) -> Array:
    """The file's own nodes along one axis, or fine ones where its spacing is unusual.

    PROJ tells nothing of a grid's layout, so this finds the spacing between which it is linear.
    """
    usual = [seconds / 3600 for seconds in _USUAL_SECONDS if seconds / 3600 >= finest]
    layouts = [(step, start * step) for step in usual for start in (0, 0.5)]
    steps, starts = np.array(layouts).reshape(-1, 2).T[:, :, None]
    cells, shares = np.divmod((probes[:, axis] - starts) / steps, 1)
    ends = np.tile(probes, (2, len(layouts), 1, 1))
    ends[..., axis] = starts + (cells + np.arange(2)[:, None, None]) * steps
    before, after = sample(ends.reshape(-1, 2)).reshape(ends.shape[:3])
    known = sample(probes)
    misses = np.abs(before + shares * (after - before) - known)
    # A layout must also keep every probe that the file covers, or it would lose the file's rim.
    fitting = np.flatnonzero((misses[:, np.isfinite(known)] < _TOLERANCE).all(axis=1))
    step, start = layouts[fitting[0]] if len(fitting) else (finest, 0.0)
    return start + step * np.arange(np.floor((low - start) / step), (high - start) / step + 1)
