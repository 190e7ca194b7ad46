"""Which points are held out together in cross-validation."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from .numerics import Array, lengths

# Marks closer than this share of the spacing between sites count as one site.
SAME_SITE_SHARE = 0.05
_NEIGHBOURS = 8


def site_groups(positions: Array) -> Array:
    """A label per point, shared by marks so close that one would give the other away."""
    count = len(positions)
    if count < 3:
        return np.arange(count)
    distances, neighbours = cKDTree(positions).query(positions, min(_NEIGHBOURS + 1, count))
    # The far neighbour measures the spacing of sites even where every station has reference marks.
    spacing = np.median(distances[:, -1]) / np.sqrt(distances.shape[1] - 1)
    rows, columns = np.nonzero(distances <= SAME_SITE_SHARE * spacing)
    links = coo_matrix((np.ones(len(rows)), (rows, neighbours[rows, columns])), (count, count))
    return connected_components(links, directed=False)[1]


def assign_folds(positions: Array, groups: Array, count: int, seed: int) -> Array:
    """A fold per point, 0 to at most `count` - 1, that keeps each group whole.

    Groups are dealt out by their distance from the centre, so neither the order of the points nor a
    shift or turn of the frame changes the folds, and each fold gets its share of the edge.
    """
    labels = np.unique(groups, return_inverse=True)[1]
    reach = np.bincount(labels, lengths(positions - positions.mean(axis=0))) / np.bincount(labels)
    rounds = -(-len(reach) // count)
    dealt = np.random.RandomState(seed).rand(rounds, count).argsort(axis=1).ravel()[: len(reach)]
    folds = np.empty(len(reach), dtype=int)
    folds[np.argsort(reach.round(4), kind="stable")] = np.unique(dealt, return_inverse=True)[1]
    return folds[labels]
