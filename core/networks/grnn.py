"""The general regression neural network: a mean of the fit points' values, weighted by distance.

f(x) = Σ yᵢ wᵢ / Σ wᵢ, with wᵢ = pᵢ exp(-Dᵢ² / 2σ²) and pᵢ the point's own weight. The spread,
1.1774 σ, is the distance at which the kernel falls to a half.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..correction import Learned, Samples
from ..numerics import Array, in_chunks, lengths, row_product
from ..progress import Progress
from ..settings import Settings
from ..storage import stored
from .normalized import TrainingSet

SPREAD_PER_SIGMA = math.sqrt(2 * math.log(2))

# A kernel this many e-folds below the nearest point's (1e-16 of it) is lost in rounding.
_NEGLIGIBLE = 37.0
# Up to this many points, every one is weighed against every other.
_ALL_PAIRS = 1000
# Above it, the search leaves out this many points, each against this many neighbours.
_SEARCH_POINTS, _SEARCH_NEIGHBOURS = 4000, 200
_POINTS_PER_TILE = 16
_UNTILED = 128


def _kernels(excess: Array, sigma: float) -> Array:
    """Kernels from squared distances less each row's smallest, so that no row underflows."""
    exponents = excess * (-0.5 / sigma**2)
    np.maximum(exponents, -2 * _NEGLIGIBLE, out=exponents)  # subnormal numbers are slow
    return np.exp(exponents, out=exponents)


def _weighted(values: Array, weights: Array) -> Array:
    """Columns whose kernel sums are the numerators and, last, the denominator."""
    return np.column_stack([values * weights[:, None], weights])


@stored("grnn")
@dataclass(frozen=True, eq=False)
class Grnn:
    centres: Array
    values: Array
    weights: Array
    sigma: float

    def predict(self, inputs: Array) -> Array:
        """Each square tile of the plane sums only the points that can count anywhere in it."""
        terms = _weighted(self.values, self.weights)
        if len(self.centres) <= _UNTILED or not len(inputs):
            return self._mean(inputs, self.centres, terms)
        extent = np.ptp(self.centres, axis=0).max()
        side = max(2 * self.sigma, extent * math.sqrt(_POINTS_PER_TILE / len(self.centres)))
        tiles = np.floor(np.nan_to_num(inputs) / side)
        order = np.lexsort(tiles.T)
        starts = np.flatnonzero(np.diff(tiles[order], axis=0).any(axis=1)) + 1
        margin = 2 * self.sigma**2 * (_NEGLIGIBLE + np.ptp(np.log(self.weights)))
        corner = side / math.sqrt(2)
        result = np.empty((len(inputs), self.values.shape[1]))
        for rows in np.split(order, starts):
            distances = cdist((tiles[rows[:1]] + 0.5) * side, self.centres)[0]
            reach = math.sqrt((distances.min() + corner) ** 2 + margin) + corner
            near = np.flatnonzero(distances <= reach * (1 + 1e-12))
            result[rows] = self._mean(inputs[rows], self.centres[near], terms[near])
        return result

    def _mean(self, inputs: Array, centres: Array, terms: Array) -> Array:
        def chunk(rows: Array) -> Array:
            squares = cdist(rows, centres, "sqeuclidean")
            squares -= squares.min(axis=1, keepdims=True)
            sums = row_product(_kernels(squares, self.sigma), terms)
            return sums[:, :-1] / sums[:, -1:]

        return in_chunks(chunk, inputs, max(1, 32_768 // len(centres)))


class LeaveOneOut:
    """Predicts each of `rows` from the points outside its group, for any σ, with no refit."""

    def __init__(self, training: TrainingSet) -> None:
        inputs, groups = training.inputs, training.samples.groups
        self.training = training
        self.terms = _weighted(training.values, training.weights)
        self.all_pairs = len(inputs) <= _ALL_PAIRS
        rows = training.spread_out(_SEARCH_POINTS)
        if self.all_pairs:
            squares, neighbours = cdist(inputs, inputs, "sqeuclidean"), rows[None, :]
            self.widest = 2 * float(lengths(inputs - inputs.mean(axis=0)).max())
        else:
            distances, neighbours = cKDTree(inputs).query(inputs[rows], _SEARCH_NEIGHBOURS)
            squares = distances**2
            self.terms = self.terms[neighbours]
            self.widest = float(np.median(distances[:, -1])) / 2.5
        squares[groups[rows, None] == groups[neighbours]] = np.inf
        nearest = squares.min(axis=1)
        usable = np.isfinite(nearest)
        self.rows, self.excess = rows[usable], squares[usable] - nearest[usable, None]
        self.terms = self.terms if self.all_pairs else self.terms[usable]
        self.spacings = np.sqrt(nearest[usable & (nearest > 0)])

    def predict(self, sigma: float) -> Array:
        """Normalised values at `rows`."""
        kernels = _kernels(self.excess, sigma)
        sums = kernels @ self.terms if self.all_pairs else (kernels[:, None] @ self.terms)[:, 0]
        return sums[:, :-1] / sums[:, -1:]

    def error(self, sigma: float) -> float:
        return self.training.error(self.predict(sigma), self.rows)


def _search(left_out: LeaveOneOut, progress: Progress) -> dict[float, float]:
    """The error at each σ tried: in octaves over the whole range, then closely around the best."""
    narrowest = float(np.median(left_out.spacings)) / 8
    octaves = math.log2(max(left_out.widest / narrowest, 2))
    coarse = narrowest * 2 ** np.linspace(0, octaves, min(round(octaves), 15) + 1)
    errors = {}
    for index, sigma in enumerate(coarse):
        progress(index / (len(coarse) + 6))
        errors[float(sigma)] = left_out.error(sigma)
    ratio = float(coarse[1] / coarse[0])
    for _ in range(3):
        ratio = math.sqrt(ratio)
        best = min(errors, key=errors.__getitem__)
        errors.update({sigma: left_out.error(sigma) for sigma in (best / ratio, best * ratio)})
    return errors


def learn(samples: Samples, settings: Settings, progress: Progress) -> Learned:
    progress(0)
    training = TrainingSet.of(samples, settings)
    metres = SPREAD_PER_SIGMA * training.input_unit
    network = partial(Grnn, training.inputs, training.values, training.weights)
    traces = {}
    if settings["spread"] is not None:
        sigma = settings["spread"] / metres
    elif len((left_out := LeaveOneOut(training)).spacings):
        errors = _search(left_out, progress)
        sigma = min(errors, key=errors.__getitem__)
        tried = sorted(errors)
        traces = {
            "spreads": np.array(tried) * metres,
            "errors": np.array([errors[s] for s in tried]),
        }
    else:
        sigma = 1.0  # a single site: there is nothing to validate against
    progress(1)
    details = {"Spread (m)": sigma * metres, "Spread (normalised)": sigma * SPREAD_PER_SIGMA}
    return Learned(training.in_metres(network(sigma)), details, traces)
