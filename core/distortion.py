"""Second opinions on suspects: real distortion that the blunder test's own model can't follow."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from .numerics import Array, lengths

_FOR_CUBIC = 24  # neighbours
_NEAR = 5  # neighbours
_SAME_DIRECTION = 0.9  # a cosine
_STEEPEST = 1e-3  # metres per metre


def on_a_smooth_surface(positions: Array, residuals: Array, wrong: Array, sizes: Array) -> Array:
    """A mask of the suspects that a cubic through their trusted neighbours predicts.

    Where there is hardly any noise, kriging lags behind a curved field at the network's edge.
    """
    explained, trusted = np.zeros_like(wrong), np.flatnonzero(~wrong)
    if len(trusted) < _FOR_CUBIC or not wrong.any():
        return explained
    nearest = trusted[cKDTree(positions[trusted]).query(positions[wrong], _FOR_CUBIC)[1]]
    for row, around in zip(np.flatnonzero(wrong), nearest):
        offsets = positions[around] - positions[row]
        x, y = offsets.T / (lengths(offsets).max() or 1)
        terms = np.column_stack([x**i * y**j for i in range(4) for j in range(4 - i)])
        surface = np.linalg.lstsq(terms, residuals[around], rcond=None)[0]
        left = np.vstack([residuals[row] - surface[0], residuals[around] - terms @ surface])
        explained[row] = lengths(left).max() < sizes[row] / 3
    return explained


def in_a_bulge(positions: Array, misses: Array, wrong: Array) -> Array:
    """A mask of the suspects that lie together, miss one way, and taper off, as in subsidence.

    Points that share one mistake lie together too, but all miss by the same amount.
    """
    count, sizes, rows = len(positions), lengths(misses), np.flatnonzero(wrong)
    distances, nearest = cKDTree(positions).query(positions[rows], min(_NEAR + 1, count))
    aligned = np.einsum("nk,njk->nj", misses[rows], misses[nearest])
    linked = wrong[nearest] & (aligned > _SAME_DIRECTION * sizes[rows, None] * sizes[nearest])
    linked &= np.maximum(sizes[rows, None], sizes[nearest]) < _STEEPEST * distances[:, -1:]
    starts, ends = np.broadcast_to(rows[:, None], nearest.shape)[linked], nearest[linked]
    groups = connected_components(coo_matrix((linked[linked], (starts, ends)), (count, count)))[1]
    # Heights miss the same way by chance half the time, so they need more company.
    fewest, bulge = 4 if misses.shape[1] == 1 else 3, np.zeros_like(wrong)
    for group in np.flatnonzero(np.bincount(groups) >= fewest):
        members = groups == group
        bulge[members] = sizes[members].max() > 2 * sizes[members].min()
    return bulge
