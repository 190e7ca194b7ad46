"""Measures tiles against the formula, and settles for nothing that misses it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from ...numerics import Array, in_chunks, lengths, row_product
from .levels import Builder, Grade
from .smoothing import Radial

# Metres, at the places checked. The promise is 0.1 mm everywhere; the rest is margin.
TOLERANCE = 3e-5
GRADES = (
    Grade(cells=32, order=10, radii=((4, 4), (5.5, 5), (8, 7))),
    Grade(cells=64, order=12, radii=((6, 5), (10, 7), (16, 10))),
)


def term_by_term(centres: Array, weights: Array, kernel: Radial, positions: Array) -> Array:
    def chunk(rows: Array) -> Array:
        return row_product(kernel(cdist(rows, centres, "sqeuclidean")), weights)

    return in_chunks(chunk, positions, max(1, 65_536 // len(centres)))


def fast_sum(centres: Array, weights: Array, kernel: Radial) -> Callable[[Array], Array]:
    """The cheapest function of positions that agrees with the formula: at worst, the formula."""
    centres, weights = (np.ascontiguousarray(each, dtype=float) for each in (centres, weights))
    formula = partial(term_by_term, centres, weights, kernel)
    for grade in GRADES:
        builder = Builder(centres, weights, kernel, grade)
        tiles = builder.build(formula)
        probes = _probes(builder)
        if lengths(tiles(probes) - formula(probes)).max() <= TOLERANCE:
            return tiles
    return formula


def _probes(builder: Builder) -> Array:
    """The roughest spots of every level, the heaviest centres, and the far corners."""
    suspects = builder.suspects
    worst = [each[np.argsort(-each[:, 2], kind="stable")[:2], :2] for each in suspects]
    heaviest = np.argsort(-lengths(builder.weights), kind="stable")[:8]
    corners = builder.corner + builder.width * np.array([[1, 1], [1, 99], [99, 1], [99, 99]]) / 100
    return np.vstack([*worst, builder.centres[heaviest], corners])
