"""Solves (K + N) w + c = y with Σ w = 0, for a kernel matrix K and noise variances N."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_matrix, vstack
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..errors import UnsuitableMethodError
from ..numerics import Array, in_chunks
from ..progress import Progress
from .kernel_sum import Kernel
from .multipole import KernelMatrix
from .patches import outwards

MOST_SOLVED_DIRECTLY = 2000
_NEIGHBOURS = 30
_TOLERANCE = 1e-6  # of the misfit, as a share of the values' spread
_MOST_ITERATIONS = 1000


def solve(
    positions: Array, kernel: Kernel, noise: Array, values: Array, progress: Progress
) -> tuple[Array, Array]:
    """The weights w (n, k) and the constants c (k,)."""
    if len(positions) > MOST_SOLVED_DIRECTLY:
        return _solve_iteratively(positions, kernel, noise, values, progress)
    matrix = in_chunks(lambda rows: kernel(cdist(rows, positions, "sqeuclidean")), positions, 128)
    matrix[np.diag_indices(len(noise))] += noise
    weights, constants = _solve_bordered(matrix[None], values[None])
    return weights[0], constants[0]


def _solve_bordered(matrices: Array, values: Array) -> tuple[Array, Array]:
    """For a stack of matrices: M w + c = y, with Σ w = 0."""
    count, size, columns = values.shape
    bordered, right = np.ones((count, size + 1, size + 1)), np.empty((count, size + 1, columns))
    bordered[:, :-1, :-1], bordered[:, -1, -1] = matrices, 0
    right[:, :-1], right[:, -1] = values, 0
    solution = np.linalg.solve(bordered, right)
    return solution[:, :-1], solution[:, -1]


def _solve_iteratively(
    positions: Array, kernel: Kernel, noise: Array, values: Array, progress: Progress
) -> tuple[Array, Array]:
    """Conjugate gradients, column by column in step.

    The preconditioner only yields weights that sum to zero and is blind to a constant, which is
    therefore what remains of the misfit in the end.
    """
    innovations = _innovations(positions, kernel, noise, progress.between(0, 0.2))
    matrix = KernelMatrix(positions, kernel)
    weights, direction, misfit = np.zeros_like(values), np.zeros_like(values), values.copy()
    allowed = _TOLERANCE * values.std(axis=0) + 1e-12 * np.abs(values).max()
    last_energy = np.ones(values.shape[1])
    for iteration in range(_MOST_ITERATIONS):
        progress(1 - 0.8 * 0.95**iteration)
        if (misfit.std(axis=0) <= allowed).all():
            return weights, misfit.mean(axis=0)
        whitened = innovations @ misfit
        energy = np.square(whitened).sum(axis=0)
        direction = innovations.T @ whitened + direction * _ratio(energy, last_energy)
        image = matrix @ direction + noise[:, None] * direction
        step = _ratio(energy, (direction * image).sum(axis=0))
        weights += step * direction
        misfit -= step * image
        last_energy = energy
    raise UnsuitableMethodError(
        "The surface's equations could not be solved for these points. Try the TIN."
    )


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros_like(above), where=below != 0)


def _innovations(positions: Array, kernel: Kernel, noise: Array, progress: Progress) -> csr_matrix:
    """Vecchia's sparse U, with UᵀU close to the inverse of K + N.

    The points are taken in a shuffled order. Each row is one point less its prediction from the
    nearest earlier ones, over the standard deviation of that difference.
    """
    order = outwards(positions)[np.random.RandomState(0).permutation(len(positions))]
    blocks = []
    for members in _with_earlier_neighbours(positions[order]):
        progress(members[0, 0] / len(order))
        rows = order[members]
        contrasts = _standardised_contrasts(positions[rows], kernel, noise[rows])
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        blocks.append(
            csr_matrix((contrasts.ravel(), rows.ravel(), starts), (len(rows), len(order)))
        )
    return vstack(blocks, format="csr")


def _with_earlier_neighbours(positions: Array) -> Iterator[Array]:
    """Blocks of rows, each a point followed by the nearest of those before it."""
    for point in range(1, _NEIGHBOURS + 1):
        yield np.arange(point, -1, -1)[None]
    start = _NEIGHBOURS + 1
    while start < len(positions):
        stop = min(2 * start, len(positions))
        tree = cKDTree(positions[:stop])
        for first in range(start, stop, 128):
            points = np.arange(first, min(first + 128, stop))
            yield np.column_stack([points, _nearest_earlier(tree, points)])
        start = stop


def _nearest_earlier(tree: cKDTree, points: Array) -> Array:
    count = 3 * _NEIGHBOURS
    while True:
        found = tree.query(tree.data[points], min(count, tree.n))[1]
        earlier = found < points[:, None]
        if earlier.sum(axis=1).min() >= _NEIGHBOURS:
            return found[earlier & (earlier.cumsum(axis=1) <= _NEIGHBOURS)].reshape(len(points), -1)
        count *= 2


def _standardised_contrasts(places: Array, kernel: Kernel, noise: Array) -> Array:
    """For each set of places, the coefficients of the first one's standardised prediction error."""
    x, y = (axis[:, None] - axis[..., None] for axis in np.moveaxis(places, 2, 0))
    matrices = kernel(x * x + y * y)
    diagonal = np.arange(places.shape[1])
    matrices[:, diagonal, diagonal] += noise
    first = np.zeros((*noise.shape, 1))
    first[:, 0] = 1
    contrasts = _solve_bordered(matrices, first)[0][..., 0]
    return contrasts / np.sqrt(np.abs(contrasts[:, :1]))
