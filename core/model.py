"""A fitted transformation: frame + trend + correction."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import model_file
from .catalogue import METHODS, Job
from .errors import InputError, TransformError, listed
from .frames import Frame
from .geoid import Geoid
from .numerics import Array, lengths, row_product
from .parts import Part
from .points import CommonPoints
from .settings import Space
from .storage import stored
from .systems import System

_CHUNK = 131_072
_CONVERGED = 1e-7  # metres
_MOST_ITERATIONS = 200


@stored("model")
@dataclass(frozen=True, eq=False)
class Model:
    """Coordinates are x, y = east, north in each CRS's own units, with a height or Z as the third.

    A point gets the same result, to the last bit, in any batch. An empty (NaN) position stays
    empty; a finite one that can't be moved raises `TransformError`, or is NaN with `strict=False`.
    """

    frame: Frame
    parts: tuple[Part, ...]  # position, height, position and height, or xyz
    geoid: Geoid | None
    # What it was fitted from, so that it can be refitted.
    points: CommonPoints
    asked_method: str
    settings: Mapping[str, Any]

    @property
    def job(self) -> Job:
        return self.points.job

    @property
    def source_system(self) -> System:
        return self.points.source_system

    @property
    def target_system(self) -> System:
        return self.points.target_system

    @property
    def method(self) -> str:
        """The id of the method in use; where there are two parts, the one for positions."""
        return self.parts[0].method

    @property
    def name(self) -> str:
        methods = " + ".join(METHODS[part.method].label for part in self.parts)
        return f"{methods} in {self.frame.name}"

    def part(self, space: Space) -> Part | None:
        return next((part for part in self.parts if part.space == space), None)

    def transform(self, coordinates: Any, strict: bool = True) -> Array:
        return self._moved(coordinates, self._forward, strict, "can't be transformed")

    def inverse(self, coordinates: Any, strict: bool = True) -> Array:
        return self._moved(coordinates, self._backward, strict, "can't be taken back")

    def uncertainty(self, coordinates: Any, space: Space | None = None) -> Array:
        """Metres that hold 95% of the errors at these source coordinates; inf if unknown."""
        parts = [part for part in self.parts if space in (None, part.space)]
        return self._measured(
            coordinates,
            lambda metres: lengths(np.column_stack([part.radius(metres) for part in parts])),
        )

    def distance_outside(self, coordinates: Any, inverse: bool = False) -> Array:
        """Metres outside the control area, 0 inside; for target coordinates where `inverse`."""

        def distance(metres: Array) -> Array:
            return np.max([part.distance_outside(metres) for part in self.parts], axis=0)

        return self._measured(coordinates, distance, inverse)

    @property
    def reach(self) -> float:
        """Metres outside the control area beyond which a wrong CRS is likelier than a real job."""
        return max(2000.0, *(part.area.length for part in self.parts))

    def save(self, path: str | os.PathLike[str]) -> None:
        model_file.save(path, self)

    def moved_in_frame(self, metres: Array) -> Array:
        """The target in the frame, for finite source metres."""
        moved = metres.copy(order="F")
        for part in self.parts:
            moved[:, part.columns] += part.shift(metres)
        if self.geoid is not None:
            moved[:, 2] += self.geoid.shift(metres)
        return moved

    def _forward(self, coordinates: Array) -> Array:
        metres = self.frame.source.forward(coordinates)
        moved = self._where_finite(metres, self.moved_in_frame)
        if self.job != "height":
            return self.frame.target.inverse(moved)
        return np.column_stack([coordinates[:, :2], moved[:, 2] / self.frame.target.height_unit])

    def _backward(self, coordinates: Array) -> Array:
        found = self._solved_in_frame(coordinates)
        if self._projections_return:
            return found
        return self._solved_in_frame(
            coordinates - np.nan_to_num(self._forward(found) - coordinates)
        )

    @cached_property
    def _projections_return(self) -> bool:
        """PROJ's inverse of some projections, such as the equal-area ones, is a millimetre off."""
        at = self._linear[0][None]
        sides = self.frame.source, self.frame.target
        return not any(np.abs(side.forward(side.inverse(at)) - at).max() > 2e-5 for side in sides)

    def _solved_in_frame(self, coordinates: Array) -> Array:
        metres = self._where_finite(self.frame.target.forward(coordinates), self._solved)
        if self.job != "height":
            return self.frame.source.inverse(metres)
        return np.column_stack([coordinates[:, :2], metres[:, 2] / self.frame.source.height_unit])

    def _solved(self, wanted: Array) -> Array:
        """Each point iterates until it has converged itself, halving a step that made it worse."""
        found = np.full(wanted.shape, np.nan)
        active, guess = np.arange(len(wanted)), self._roughly_back(wanted)
        best, least, step = guess, np.full(len(wanted), np.inf), np.zeros_like(guess)
        for _ in range(_MOST_ITERATIONS):
            misses = wanted[active] - self.moved_in_frame(guess)
            sizes = lengths(misses)
            better = (sizes < least)[:, None]
            best, least = np.where(better, guess, best), np.fmin(sizes, least)
            step = np.where(better, self._undone(misses), step / 2)
            guess = best + step
            done = sizes < _CONVERGED
            found[active[done]] = guess[done]
            going = ~done & np.isfinite(least)
            if not going.any():
                break
            active, guess, best, least, step = (
                a[going] for a in (active, guess, best, least, step)
            )
        return found

    @cached_property
    def _linear(self) -> tuple[Array, Array, Array]:
        """A source point, its target, and the inverse slope of the low-order trends there."""
        part, width = self.parts[0], self.points.source.shape[1]
        centre = np.append(part.area.centre, 0.0)[:width]
        centre = centre if part.footprint is None else part.footprint.origin
        at = centre + np.eye(width + 1, width, -1) * part.area.length
        moved = at.copy()
        for each in self.parts:
            moved[:, each.columns] += each.base.shift(at)
        return centre, moved[0], np.linalg.pinv((moved[1:] - moved[0]) / part.area.length)

    def _undone(self, differences: Array) -> Array:
        return row_product(differences, self._linear[2])

    def _roughly_back(self, wanted: Array) -> Array:
        source, target, _ = self._linear
        guess = source + self._undone(wanted - target)
        if self.job == "height":
            guess[:, :2] = wanted[:, :2]
        return guess

    def _where_finite(self, metres: Array, function: Callable[[Array], Array]) -> Array:
        """An empty height leaves the position to be moved, except in XYZ."""
        finite = np.abs(metres) < 1e12
        if finite.all():
            return function(metres)
        placed = finite[:, : 3 if self.part("xyz") else 2].all(axis=1)
        results = np.full(metres.shape, np.nan)
        if placed.any():
            results[placed] = function(np.where(finite, metres, 0)[placed])
        return np.where(finite, results, np.nan)

    def _moved(
        self, coordinates: Any, function: Callable[[Array], Array], strict: bool, failing: str
    ) -> Array:
        width = self.points.source.shape[1]
        given = _as_array(coordinates, (width, 3))
        rows = given.reshape(-1, given.shape[-1])
        results = np.empty(rows.shape)
        results[:, width:] = rows[:, width:]  # a horizontal model leaves Z as it is
        with np.errstate(all="ignore"):
            for start in range(0, len(rows), _CHUNK):
                chunk = slice(start, start + _CHUNK)
                results[chunk, :width] = function(rows[chunk, :width])
        if not np.isfinite(results).all():
            self._report_lost(rows[:, :width], results[:, :width], strict, failing)
        return results.reshape(given.shape)

    def _report_lost(self, rows: Array, results: Array, strict: bool, failing: str) -> None:
        finite, given = np.isfinite(results), np.isfinite(rows)
        results[~finite] = np.nan
        lost = given[:, :2].all(axis=1) & (given & ~finite).any(axis=1)
        if strict and lost.any():
            where = ("({:.10g}, {:.10g})".format(*row) for row in rows[lost][:3])
            geoid = f", beyond the model's cut of {self.geoid.name}" if self.geoid else ""
            raise TransformError(
                f"{lost.sum():,} of {len(rows):,} points {failing}, such as {listed(where)}. "
                f"They lie outside the CRS's range{geoid}, lack a Z, or are where the iteration "
                "does not converge. Check their CRS and that x is east."
            )

    def _measured(
        self, coordinates: Any, measure: Callable[[Array], Array], inverse: bool = False
    ) -> Array:
        """A value per point: NaN where it is empty, and infinite where the frame can't place it."""
        width = self.points.source.shape[1]
        rows = np.atleast_2d(_as_array(coordinates, (3,) if self._needs_z else (2, 3)))
        results = np.where(np.isfinite(rows[:, 0]) & np.isfinite(rows[:, 1]), np.inf, np.nan)
        conversion = self.frame.target if inverse else self.frame.source
        for start in range(0, len(rows), _CHUNK):
            chunk, measured = rows[start : start + _CHUNK, :width], results[start : start + _CHUNK]
            if width == 3:
                chunk = np.pad(chunk, ((0, 0), (0, 3 - chunk.shape[1])))
                chunk[:, 2] = np.nan_to_num(chunk[:, 2])
            metres = conversion.forward(chunk)
            finite = np.abs(metres) < 1e12
            placed = slice(None) if finite.all() else finite.all(axis=1)
            metres = metres[placed]
            measured[placed] = measure(self._roughly_back(metres) if inverse else metres)
        return results

    @property
    def _needs_z(self) -> bool:
        return self.source_system.kind == "geocentric"


def _as_array(coordinates: Any, widths: tuple[int, ...]) -> Array:
    try:
        given = np.asarray(coordinates, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The coordinates must be numbers: {error}.") from error
    if given.shape == (0,):
        return given.reshape(0, widths[0])
    if given.ndim not in (1, 2) or given.shape[-1] not in widths:
        raise InputError(
            f"This model takes coordinates of shape (n, {widths[0]}), not {given.shape}."
        )
    return given


def load_model(path: str | os.PathLike[str]) -> Model:
    return model_file.load(path)[0]
