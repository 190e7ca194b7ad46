"""Divides the square into tiles until each is accurate and has few near terms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...numerics import Array, lengths
from . import splines
from .levels import QUARTERS, ROOTS, Level, Problem
from .smoothing import NearTable, Smoothed
from .tiles import LIST_CELLS, ORDER, OUTSIDE, Quadtree, Tiles

# Metres that a tile may lose, at any half cell, when its spline is lowered for evaluation.
MOST_LOSS = 4e-5
_RADII = np.array([2, 3, 4]) / 16  # in tiles: a tile takes the first that is accurate enough
_TILES_AT_ONCE = 6
_DEEPEST = 16
_MOST_BYTES = 100e6  # of spline coefficients
# A tile is divided where near terms would cost a million positions, spread like the centres, more
# time than four new tiles do. This is the break-even count of pairs, per centre of the whole sum.
_PAIRS_WORTH_DIVIDING = 0.05


@dataclass(frozen=True, eq=False)
class _Batch:
    """Finished tiles that share a level and a radius."""

    frames: Array
    coefficients: Array
    smoothed: Smoothed
    near_counts: Array
    near_centres: Array
    roughest: Array


def build(problem: Problem) -> tuple[Tiles, list[Array]] | None:
    """The tiles, and for each a row of its roughest spot's x, y and the losses there.

    What no tile can follow within the limits is left to the formula. If that is all, gives None.
    """
    places, members = (
        np.indices((ROOTS, ROOTS)).reshape(2, -1).T,
        np.arange(len(problem.formula.centres)),
    )
    fields = _cut(problem.root_field(), ROOTS, problem.cells)[0]
    most_tiles = _MOST_BYTES / fields[0].nbytes
    batches: list[_Batch] = []
    entries, branches = [], 0
    for depth in range(_DEEPEST + 1):
        level = Level(problem, depth, places, members)
        last = depth == _DEEPEST or _count(batches) + 4 * len(places) > most_tiles
        numbers = _settle(problem, level, fields, batches, last)
        entries.append(numbers)
        divided = np.flatnonzero(numbers == OUTSIDE)
        if last or not len(divided):
            break
        numbers[divided] = -2 - branches - np.arange(len(divided))
        branches += len(divided)
        fields = _hand_on(level, fields, divided, problem.handed_on(depth))
        places, members = (2 * places[divided, None] + QUARTERS).reshape(-1, 2), level.members
    if not batches:
        return None
    tiles = _assemble(problem, batches, np.concatenate(entries), level.spacing)
    return tiles, [batch.roughest for batch in batches]


def _settle(
    problem: Problem, level: Level, fields: Array, batches: list[_Batch], last: bool
) -> Array:
    """Finishes the tiles that need no dividing. Gives their numbers, and OUTSIDE for the others."""
    numbers = np.full(len(fields), OUTSIDE)
    crowding = level.crowding() / len(problem.formula.centres)
    for radius in _RADII * problem.cells:
        pairs = crowding * np.pi * (radius + LIST_CELLS / 2) ** 2
        suited = last | (pairs <= _PAIRS_WORTH_DIVIDING)
        if radius == _RADII[0] * problem.cells:
            # The narrowest lets crowds beside a tile ring into it, and saves little in a bare one.
            suited &= crowding > 0
        waiting = np.flatnonzero(suited & (numbers == OUTSIDE))
        if not len(waiting):
            continue
        smoothed = Smoothed(problem.formula.kernel, radius, level.spacing, problem.order)
        lowered, roughest = _lower(level, fields, waiting, smoothed)
        good = lengths(roughest[:, 2:]) <= MOST_LOSS
        done, roughest = waiting[good], roughest[good]
        if not len(done):
            continue
        numbers[done] = _count(batches) + np.arange(len(done))
        corners = problem.corner + level.places[done] * (problem.cells * level.spacing)
        roughest[:, :2] = corners + roughest[:, :2] * level.spacing
        frames = np.vstack([corners.T, np.full(len(done), level.spacing)])
        lists = level.near_lists(done, radius)
        batches.append(_Batch(frames, lowered[good], smoothed, *lists, roughest))
    return numbers


def _refined(
    level: Level, fields: Array, tiles: Array, smoothed: Smoothed
) -> Iterator[tuple[slice, Array]]:
    """The splines of these tiles under this smoothing, so few at a time that they stay in cache."""
    transfer = level.transfer(smoothed)
    for start in range(0, len(tiles), _TILES_AT_ONCE):
        rows = slice(start, start + _TILES_AT_ONCE)
        yield rows, fields[tiles[rows]] + level.detail(tiles[rows], transfer)


def _hand_on(level: Level, fields: Array, tiles: Array, smoothed: Smoothed) -> Array:
    """The splines that the quarters of these tiles inherit."""
    halving = splines.halving(level.cells, level.order)
    quarters = np.empty((len(tiles), 4, *fields.shape[1:]))
    for rows, refined in _refined(level, fields, tiles, smoothed):
        quarters[rows] = _cut(splines.along_both(halving, refined), 2, level.cells)
    return quarters.reshape(-1, *fields.shape[1:])


def _lower(level: Level, fields: Array, tiles: Array, smoothed: Smoothed) -> tuple[Array, Array]:
    """The tiles' splines as evaluated, and for each where in cells it loses most, and how much."""
    lowering = splines.lowering(level.cells, level.order, ORDER)
    given, wanted = (splines.sampling(level.cells, order, 2) for order in (level.order, ORDER))
    side, columns = len(lowering), fields.shape[1]
    coefficients = np.empty((len(tiles), side, side, columns))
    roughest = np.empty((len(tiles), 2 + columns))
    for rows, refined in _refined(level, fields, tiles, smoothed):
        lowered = splines.along_both(lowering, refined)
        coefficients[rows].transpose(0, 3, 1, 2)[:] = lowered
        losses = splines.along_both(wanted, lowered)
        losses -= splines.along_both(given, refined)
        worst = np.einsum("tkij,tkij->tij", losses, losses).reshape(len(losses), -1).argmax(axis=1)
        i, j = np.divmod(worst, len(given))
        roughest[rows] = np.column_stack([i / 2, j / 2, losses[np.arange(len(losses)), :, i, j]])
    return coefficients, roughest


def _assemble(problem: Problem, batches: list[_Batch], entries: Array, finest: float) -> Tiles:
    roots, branches = entries[: ROOTS**2].reshape(ROOTS, -1), entries[ROOTS**2 :].reshape(-1, 2, 2)
    table = NearTable.of([batch.smoothed for batch in batches])
    return Tiles(
        formula=problem.formula,
        tree=Quadtree(problem.corner, problem.width, roots, branches),
        cells=problem.cells,
        frames=np.hstack([batch.frames for batch in batches]),
        coefficients=np.concatenate([batch.coefficients for batch in batches]),
        near_table=table,
        near_offsets=np.repeat(table.offsets, [len(batch.coefficients) for batch in batches]),
        near_starts=np.concatenate([[0], *(batch.near_counts for batch in batches)]).cumsum(),
        near_centres=np.concatenate([batch.near_centres for batch in batches]),
        finest=finest,
    )


def _count(batches: list[_Batch]) -> int:
    return sum(len(batch.coefficients) for batch in batches)


def _cut(fields: Array, across: int, cells: int) -> Array:
    """Each field as across × across tiles, which share the coefficients along their edges."""
    side = fields.shape[-1] - (across - 1) * cells
    starts = range(0, across * cells, cells)
    tiles = [fields[..., i : i + side, j : j + side] for i in starts for j in starts]
    return np.stack(tiles, axis=1)
