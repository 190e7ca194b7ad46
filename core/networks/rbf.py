"""The radial basis function network, grown a neuron at a time by orthogonal least squares.

f(x) = bias + Σ wⱼ 2^-(|x - cⱼ| / spread)², which is exp(-(0.8326 d / spread)²). Each new centre cⱼ
is the fit point that lowers the weighted squared error, plus ridge · Σ wⱼ², the most.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from ..correction import Learned, Samples
from ..errors import SettingError
from ..interpolators.kernel_sum import KernelSum
from ..numerics import Array, lengths
from ..progress import Progress
from ..settings import Settings
from ..storage import stored
from .entries import MOST_SPREADS
from .normalized import TrainingSet

_FOLDS = 10
_FOLDS_FOR_MANY, _MANY = 5, 200
_SPREADS = 8
_SHARPNESS = 16  # a spread with an error 4% higher counts half
_AS_GOOD = 1.1
_CANDIDATES_PER_NEURON, _LEAST_CANDIDATES = 2, 200
# Numbers in the normal matrices that are grown side by side.
_BATCH = 1_000_000


@stored("gaussian_unit")
@dataclass(frozen=True)
class GaussianUnit:
    spread: float

    def __call__(self, squared_distances: Array) -> Array:
        exponents = squared_distances * (-math.log(2) / self.spread**2)
        np.maximum(exponents, -100, out=exponents)  # subnormal numbers are slow
        return np.exp(exponents, out=exponents)


@stored("rbf")
@dataclass(frozen=True, eq=False)
class Rbf:
    units: KernelSum
    bias: Array

    def predict(self, inputs: Array) -> Array:
        return self.units.formula(inputs) + self.bias


@dataclass(frozen=True, eq=False)
class Growth:
    """Networks of 1, 2, 3... neurons. Each array's first axis is over separate problems."""

    order: Array  # the candidate that each neuron is centred on
    factor: Array  # R, upper triangular, of the chosen units' normal matrix RᵀR
    gains: Array  # each orthogonalised unit's output weights
    means: Array  # of each candidate's response, then of the values


def grow(moments: Array, outputs: int, neurons: int, ridge: float, barred: Array) -> Growth:
    """Orthogonal least squares, as a Cholesky factorisation that pivots on the error removed.

    `moments` is a stack of AᵀWA, where A's columns are the candidates' responses, the values and 1.
    """
    problems, size = np.arange(len(moments)), barred.shape[1]
    sums = moments[:, -1, :-1]
    means = sums / moments[:, -1, -1:]
    # Taking the means off fits the bias, which the ridge leaves alone.
    remaining = np.einsum("bii->bi", moments)[:, :size] - (sums * means)[:, :size] + ridge
    targets = moments[:, size:-1, :size] - means[:, size:, None] * sums[:, None, :size]
    penalty = np.where(barred, -np.inf, 0.0)
    order = np.empty((len(moments), neurons), dtype=int)
    rows = np.empty((len(moments), neurons, size))
    gains = np.empty((len(moments), neurons, outputs))
    for step in range(neurons):
        np.maximum(remaining, ridge, out=remaining)  # true but for rounding
        removed = np.einsum("bkc,bkc->bc", targets, targets) / remaining + penalty
        order[:, step] = chosen = removed.argmax(axis=1)
        pivot = np.sqrt(remaining[problems, chosen])[:, None]
        row = moments[problems, chosen, :size] - means[problems, chosen, None] * sums[:, :size]
        row -= (rows[problems, None, :step, chosen] @ rows[:, :step])[:, 0]
        row /= pivot
        row[problems, chosen] = pivot[:, 0]
        rows[:, step] = row
        gains[:, step] = gain = targets[problems, :, chosen] / pivot
        targets -= gain[:, :, None] * row[:, None, :]
        remaining -= row * row
        penalty[problems, chosen] = -np.inf
    return Growth(order, np.take_along_axis(rows, order[:, None, :], axis=2), gains, means)


class Search:
    """One training set's candidate centres, and the errors of networks grown from them."""

    def __init__(self, training: TrainingSet, most_neurons: int, ridge: float) -> None:
        self.training, self.ridge = training, ridge
        # In metres' proportions, so that a normaliser can't make one output count for nothing.
        self.values = training.values * training.output_normalizer.units
        self.offset = self.values.mean(axis=0)
        self.values -= self.offset
        most = max(_LEAST_CANDIDATES, _CANDIDATES_PER_NEURON * most_neurons)
        self.candidates = _far_apart(training.inputs, most)
        self.neurons = min(most_neurons, len(self.candidates))

    def _design(self, rows: Array, spreads: Array) -> Array:
        """For each spread, `rows` of A, times the root of their weights."""
        inputs, size = self.training.inputs, len(self.candidates)
        squares = cdist(inputs[rows], inputs[self.candidates], "sqeuclidean")
        design = np.ones((len(spreads), len(rows), size + self.values.shape[1] + 1))
        design[:, :, :size] = GaussianUnit(1.0)(squares / spreads[:, None, None] ** 2)
        design[:, :, size:-1] = self.values[rows]
        design *= np.sqrt(self.training.weights[rows, None])
        return design

    def _parts(self, rows: Array) -> list[Array]:
        return np.array_split(rows, 1 + len(rows) * len(self.candidates) // _BATCH)

    def _moments(self, rows: Array, spreads: Array, progress: Progress) -> Array:
        parts = self._parts(rows)
        total: Array = np.zeros(())
        for index, part in enumerate(parts):
            progress(index / len(parts))
            design = self._design(part, spreads)
            total = total + design.transpose(0, 2, 1) @ design
        return total

    def validated_errors(self, spreads: Array, progress: Progress) -> Array:
        """(spreads, neurons) cross-validated RMS errors in metres: a growth per spread and fold."""
        count = len(self.values)
        folds = self.training.folds(_FOLDS if count < _MANY else _FOLDS_FOR_MANY)
        held_out = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
        barred = folds[self.candidates] == np.arange(len(held_out))[:, None]
        neurons = min(self.neurons, int((~barred).sum(axis=1).min()))
        if neurons == 0:
            return np.zeros((len(spreads), 1))  # a single site: nothing to validate against
        together = max(1, _BATCH // (len(held_out) * len(self.candidates) ** 2))
        batches = np.array_split(spreads, -(-len(spreads) // together))
        squares = [
            self._squared_errors(batch, held_out, barred, neurons, progress.step(i, len(batches)))
            for i, batch in enumerate(batches)
        ]
        return np.sqrt(np.concatenate(squares) / count)

    def _squared_errors(
        self, spreads: Array, held_out: list[Array], barred: Array, neurons: int, progress: Progress
    ) -> Array:
        size, outputs = len(self.candidates), self.values.shape[1]
        width = size + outputs + 1
        moments = np.empty((len(held_out), len(spreads), width, width))
        for fold, rows in enumerate(held_out):
            moments[fold] = self._moments(rows, spreads, progress.step(fold, 2 * len(held_out)))
        np.subtract(moments.sum(axis=0), moments, out=moments)
        barred = np.repeat(barred, len(spreads), axis=0)
        growth = grow(moments.reshape(-1, width, width), outputs, neurons, self.ridge, barred)
        squares = np.zeros((len(spreads), neurons))
        parts = [
            (fold, rows) for fold, all_rows in enumerate(held_out) for rows in self._parts(all_rows)
        ]
        for done, (fold, rows) in enumerate(parts):
            progress(0.5 + 0.5 * done / len(parts))
            for index, design in enumerate(self._design(rows, spreads)):
                problem = fold * len(spreads) + index
                centred = design[:, :-1] - design[:, -1:] * growth.means[problem]
                chosen = centred[:, growth.order[problem]].T
                units = solve_triangular(growth.factor[problem], chosen, "T", check_finite=False)
                steps = units[:, None, :] * growth.gains[problem][:, :, None]
                misses = steps.cumsum(axis=0) - centred[:, size:].T
                squares[index] += np.einsum("nkr,nkr->n", misses, misses)
        return squares

    def network(self, spread: float, neurons: int, goal: float, progress: Progress) -> Rbf:
        """Grown on all the points, until `neurons` or an RMS error of `goal` metres."""
        size, outputs = len(self.candidates), self.values.shape[1]
        moments = self._moments(np.arange(len(self.values)), np.array([spread]), progress)
        growth = grow(moments, outputs, neurons, self.ridge, np.zeros((1, size), dtype=bool))
        order, gains, means = growth.order[0], growth.gains[0], growth.means[0]
        # Column j of R⁻¹ is what neuron j adds to the output weights of those before it.
        inverse = solve_triangular(growth.factor[0], np.eye(neurons), check_finite=False)
        weights = (inverse.T[:, :, None] * gains[:, None, :]).cumsum(axis=0)
        total = self.training.weights @ np.square(self.values - means[size:]).sum(axis=1)
        squares = total - np.square(gains).sum(axis=1).cumsum()
        squares -= self.ridge * np.square(weights).sum(axis=(1, 2))
        reached = np.flatnonzero(np.maximum(squares, 0) < goal**2 * len(self.values))
        count = reached[0] + 1 if len(reached) else neurons
        order, weights = order[:count], weights[count - 1, :count]
        bias = self.offset + means[size:] - means[order] @ weights
        units = self.training.output_normalizer.units
        centres = self.training.inputs[self.candidates[order]]
        return Rbf(KernelSum(centres, weights / units, GaussianUnit(spread)), bias / units)


def _far_apart(positions: Array, most: int) -> Array:
    """The rows of at most `most` positions, each the farthest from those before it."""
    if len(positions) <= most:
        return np.arange(len(positions))
    rows = [int(lengths(positions - positions.mean(axis=0)).argmax())]
    gaps = np.full(len(positions), np.inf)
    while len(rows) < most:
        np.minimum(gaps, cdist(positions[rows[-1:]], positions, "sqeuclidean")[0], out=gaps)
        if not gaps.any():
            break
        rows.append(int(gaps.argmax()))
    return np.array(rows)


def _spreads(training: TrainingSet, settings: Settings, neurons: int) -> Array:
    """The spreads to try, in normalised units."""
    if settings["spread"] is not None:
        return np.array([settings["spread"] / training.input_unit])
    extent = 2 * float(lengths(training.inputs - training.inputs.mean(axis=0)).max()) or 1.0
    if settings["spread_step"] is None:
        # From about the gap between neighbouring neurons to more than the whole area.
        return np.geomspace(0.3 / math.sqrt(neurons), 1.3, _SPREADS) * extent
    step = settings["spread_step"] / training.input_unit
    if 2 * extent / step > MOST_SPREADS:
        raise SettingError(
            f"A spread step of {settings['spread_step']:g} m gives more than {MOST_SPREADS} "
            f"spreads to try over {extent * training.input_unit:,.0f} m. Use a longer step."
        )
    return step * np.arange(1, math.ceil(2 * extent / step) + 1)


def _steady_choice(spreads: Array, counts: Array, errors: Array) -> tuple[float, int]:
    """The default spreads are far apart, and the lowest of many errors is partly luck.

    So the spread lies between those that do about as well, and a small network must clearly win.
    """
    lowest = np.maximum(errors.min(axis=1), 1e-12)
    spread = np.exp(np.average(np.log(spreads), weights=(lowest.min() / lowest) ** _SHARPNESS))
    as_good = errors[lowest.argmin()] <= _AS_GOOD * lowest.min()
    return float(spread), int(counts[as_good][-1])


def learn(samples: Samples, settings: Settings, progress: Progress) -> Learned:
    progress(0)
    training = TrainingSet.of(samples, settings)
    fixed = settings["neurons"]
    if settings["least_neurons"] > settings["most_neurons"]:
        raise SettingError(
            f"The fewest neurons to try ({settings['least_neurons']}) must not be more than the "
            f"most ({settings['most_neurons']})."
        )
    search = Search(training, fixed or settings["most_neurons"], settings["ridge"])
    spreads = _spreads(training, settings, search.neurons)
    spread, neurons, traces = float(spreads[0]), search.neurons, {}
    if not fixed or len(spreads) > 1:
        errors = search.validated_errors(spreads, progress.between(0, 0.9))
        counts = np.arange(min(settings["least_neurons"], errors.shape[1]), errors.shape[1] + 1)
        errors = errors[:, counts - 1]
        traces = {"spreads": spreads * training.input_unit, "neurons": counts, "errors": errors}
        if fixed:
            spread = float(spreads[errors[:, -1].argmin()])
        elif len(spreads) > 1 and settings["spread_step"] is None:
            spread, neurons = _steady_choice(spreads, counts, errors)
        else:
            best, column = divmod(int(errors.argmin()), len(counts))
            spread, neurons = float(spreads[best]), int(counts[column])
    network = search.network(spread, neurons, settings["goal"], progress.between(0.9, 1))
    progress(1)
    details = {
        "Spread (m)": spread * training.input_unit,
        "Neurons": len(network.units.centres),
    }
    return Learned(training.in_metres(network), details, traces)
