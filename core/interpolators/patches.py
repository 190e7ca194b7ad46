"""Overlapping neighbourhoods, small enough for dense algebra, that stand in for a large network."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.spatial import cKDTree

from ..numerics import Array, lengths
from ..progress import Progress

MOST_IN_ONE_PATCH = 700
_PATCH_POINTS = 96
_MOST_CORE_POINTS = 36
_THINNING = 8


@dataclass(frozen=True, eq=False)
class Patch:
    """Some points. It speaks for the first `core` of them, which the others surround."""

    rows: Array
    core: int


def cover(positions: Array) -> list[Patch]:
    """Patches whose cores hold each point once.

    They are followed by coreless patches of ever sparser samples, which see the long wavelengths.
    """
    if len(positions) <= MOST_IN_ONE_PATCH:
        return [Patch(np.arange(len(positions)), len(positions))]
    rows = outwards(positions)
    patches = list(_patches(positions, rows))
    while len(rows) > _PATCH_POINTS:
        rows = rows[::_THINNING]
        patches += [Patch(patch.rows, 0) for patch in _patches(positions, rows)]
    return patches


def outwards(positions: Array) -> Array:
    """The rows from the centre outwards: an order that neither the list nor the frame decides."""
    distances = lengths(positions - positions.mean(axis=0)).round(4)
    return np.lexsort((*positions.T, distances))


def misfit_weights(covariance: Array, basis: Array, variances: Array) -> Array:
    """P = (C + B V Bᴴ)⁻¹ = C⁻¹ - C⁻¹B (V⁻¹ + BᴴC⁻¹B)⁻¹ BᴴC⁻¹, for basis functions B of variances V.

    P y are the collocation weights, and (P y)ᵢ / Pᵢᵢ is how far the other points miss point i.
    """
    inverse = _inverse(covariance)
    weighted = inverse @ basis
    normal = basis.conj().T @ weighted + np.diag(1 / variances)
    return inverse - weighted @ np.linalg.solve(normal, weighted.conj().T)


def without_folds(
    patches: list[Patch],
    weights_of: Callable[[Patch], Array],
    values: Array,
    folds: Array,
    progress: Progress,
) -> tuple[Array, Array]:
    """What leaving out each fold F does, found without a refit.

    Gives each value less its prediction from the other folds, m_F = (P_FF)⁻¹ (P y)_F; and
    (folds, n, k) the weights that the other points then have, P (y - m_F).
    """
    labels = np.arange(folds.max() + 1)[:, None, None]
    misses, weights = np.empty_like(values), np.empty((len(labels), *values.shape), values.dtype)
    for index, patch in enumerate(each for each in patches if each.core):
        progress(index / len(patches))
        matrix, given, own = weights_of(patch), values[patch.rows], folds[patch.rows, None]
        found = np.linalg.solve(np.where(own == own.T, matrix, 0), matrix @ given)
        core = patch.rows[: patch.core]
        misses[core] = found[: patch.core]
        weights[:, core] = matrix[: patch.core] @ (given - found * (own == labels))
    return misses, weights


def _inverse(covariance: Array) -> Array:
    factor, failed = lapack.dpotrf(covariance.T, lower=True)
    if failed:
        return np.linalg.inv(covariance)
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse


def _patches(positions: Array, rows: Array) -> Iterator[Patch]:
    if len(rows) <= _PATCH_POINTS:
        yield Patch(rows, len(rows))
        return
    places = positions[rows]
    tree = cKDTree(places)
    for core in _cores(places, np.arange(len(rows))):
        distances, neighbours = tree.query(places[core], _PATCH_POINTS)
        # Every core point's nearest neighbour, then the second nearest, and so on.
        ranked = np.take_along_axis(neighbours, distances.argsort(axis=0, kind="stable"), axis=0)
        wanted = np.concatenate([core, ranked.T.ravel()])
        first_mentions = np.sort(np.unique(wanted, return_index=True)[1])
        yield Patch(rows[wanted[first_mentions[:_PATCH_POINTS]]], len(core))


def _cores(places: Array, rows: Array) -> Iterator[Array]:
    """Halves the points across their longest extent until the parts are small."""
    if len(rows) <= _MOST_CORE_POINTS:
        yield rows
        return
    centred = places[rows] - places[rows].mean(axis=0)
    along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    along *= np.copysign(1, np.sum(along**3))  # an eigenvector's sign is arbitrary
    for half in np.array_split(rows[np.argsort(along, kind="stable")], 2):
        yield from _cores(places, half)
