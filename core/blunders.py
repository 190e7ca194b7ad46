"""Finds blunders before any method is fitted.

A point is tested against what the trusted points predict for it: by the trend alone in a small
network, and by its neighbours in a larger one, so that real distortion isn't taken for error.
Trust starts with the majority that agrees on one trend and then spreads to every point that passes,
so that several blunders can't mask each other.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import fdtri

from .baselines import entries as baselines
from .baselines.least_squares import Adjustment, Observations
from .catalogue import METHODS
from .distortion import in_a_bulge, on_a_smooth_surface
from .neighbours import NeighbourTest, Verdicts
from .numerics import Array, lengths
from .problem import Problem
from .progress import SILENT, Progress
from .storage import stored

# With fewer points than this, suspects are named but stay in, unless they are gross.
FEWEST_TO_DROP = 6
_FEWEST_FOR_NEIGHBOURS = 11
# The share of good points that chance alone may flag in a small network.
_FALSE_ALARMS = 0.002
# Standard deviations. Real errors are heavy-tailed, so less than this is no proof of a blunder.
_LEAST_LIMIT = 7.0
_DOUBTFUL = 3.5
_LEAST_SIGMA = 3e-4  # metres: coordinates are rounded, however well they agree
_GROSS_METRES, _GROSS_TEST = 100.0, 500.0
# An old triangulation errs by this share of a distance, which a sparse network may not reveal.
_LIKELY_DISTORTION = 15e-6
_SPARSE, _BEYOND_DISTORTION = 26, 30.0  # points; standard deviations
# Two blunders side by side may be alike. So many such suspects show steps in the datum itself.
_MANY_SECONDED = 20
_FAR_BETTER = 1e5
_MOST_SUBSETS = 60
_MOST_ROUNDS = 8


@stored("suspect")
@dataclass(frozen=True)
class Suspect:
    id: str
    size: float  # metres from what the other points predict; infinite outside the CRS's range
    test: float  # that size in standard deviations
    limit: float
    dropped: bool


def find_suspects(problem: Problem, drop: bool, progress: Progress = SILENT) -> tuple[Suspect, ...]:
    """Worst first. Held points are named too, but never dropped."""
    lost = np.isin(problem.roles, ("fit", "held")) & ~problem.placed
    suspects = [Suspect(name, np.inf, np.inf, _LEAST_LIMIT, True) for name in problem.ids[lost]]
    if len(problem.rows) < 3:
        return tuple(suspects)
    search = _Search(problem)
    verdicts, limit, wrong = search.run(progress)
    if (wrong & verdicts.seconded).sum() >= _MANY_SECONDED:
        wrong = wrong & ~verdicts.seconded
    flat, sizes = problem.flat[:, :2], verdicts.sizes
    wrong = wrong & ~on_a_smooth_surface(flat, search.residuals_without(wrong), wrong, sizes)
    kept = problem.held | in_a_bulge(flat, verdicts.misses, wrong)
    gaps = cKDTree(flat[~wrong]).query(flat[wrong])[0]
    for index, gap in zip(np.flatnonzero(wrong), gaps):
        size, test = float(sizes[index]), float(verdicts.tests[index])
        dropped = drop and not kept[index] and _is_sure(size, test, limit, gap, len(wrong))
        suspects.append(Suspect(problem.ids[problem.rows[index]], size, test, limit, bool(dropped)))
    return tuple(sorted(suspects, key=lambda suspect: -suspect.test))


def _is_sure(size: float, test: float, limit: float, gap: float, count: int) -> bool:
    """Whether a suspect, `gap` metres from the nearest trusted point, may be left out."""
    if count < FEWEST_TO_DROP:
        return size > _GROSS_METRES and test > _GROSS_TEST
    if size > _LIKELY_DISTORTION * gap:
        return True
    return test > min(limit * (1 + (_SPARSE / count) ** 2), _BEYOND_DISTORTION)


class _Search:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.observations = problem, problem.observations
        self.count, self.axes = self.observations.shifts.shape
        trend = baselines.DEFAULT_TRENDS[problem.space]
        # The test needs a point to spare once the suspect is out.
        if self.count < baselines.least_points(trend, problem.space, {}) + 2:
            trend = {"position": "rigid", "height": "constant", "xyz": "translation"}[problem.space]
        self.trend, self.fewest = METHODS[trend], baselines.least_points(trend, problem.space, {})
        self.neighbours = None
        if self.count >= _FEWEST_FOR_NEIGHBOURS:
            self.neighbours = NeighbourTest(
                problem.flat[:, :2], self.observations.sigma, _LEAST_SIGMA
            )

    def run(self, progress: Progress) -> tuple[Verdicts, float, Array]:
        """Each point's verdict against the trusted others, the limit, and a mask of the wrong."""
        trusted = self._majority()
        if self.neighbours is not None:
            trusted = self._without_doubtful(trusted, progress.between(0, 0.5))
        for round_ in range(_MOST_ROUNDS):
            progress(0.5 + round_ / _MOST_ROUNDS / 2)
            verdicts = self._verdicts(trusted)
            limit = self._limit(verdicts.degrees_of_freedom)
            wrong = ~trusted & (verdicts.tests > limit) & self._beyond_stated_sigma(verdicts)
            if (wrong == ~trusted).all():
                break
            trusted = ~wrong
        return verdicts, limit, wrong

    def residuals_without(self, wrong: Array) -> Array:
        return self._residuals(self._adjusted(np.flatnonzero(~wrong)))

    def _adjusted(self, rows: Array) -> Adjustment:
        return self.trend.load()(self.observations.subset(rows), {})

    def _residuals(self, adjustment: Adjustment) -> Array:
        return self.observations.shifts - adjustment.trend.shift(self.observations.inputs)

    def _majority(self) -> Array:
        """The points near the trend that fits the best two thirds best (least trimmed squares)."""
        kept = self.count - max(1, (self.count - self.fewest) // 3)
        sample = _spread_sample(self.observations)
        share = math.ceil(kept * len(sample) / self.count)
        sampled = self.observations.subset(sample)

        def misses(rows: Array) -> Array:
            trend = self.trend.load()(sampled.subset(rows), {}).trend
            return lengths(sampled.shifts - trend.shift(sampled.inputs)) * sampled.root_weights

        def cost(rows: Array) -> float:
            return float(np.square(np.sort(misses(rows))[: len(rows) if few else share]).sum())

        if few := self.count < _FEWEST_FOR_NEIGHBOURS:
            best = min(_subsets(sampled, kept), key=cost, default=np.arange(self.count))
            if self.axes * (kept - 1 - self.fewest) >= 2:
                # Two exchanged names spoil two points, also where only one can be spared for noise.
                fewer = min(_subsets(sampled, kept - 1), key=cost, default=best)
                rounding = np.square(_LEAST_SIGMA * sampled.root_weights).sum()
                best = fewer if cost(best) > _FAR_BETTER * max(cost(fewer), rounding) else best
            return np.isin(np.arange(self.count), sample[best])
        best = min(_subsets(sampled, self.fewest), key=cost, default=np.arange(len(sample)))
        for _ in range(2):
            best = np.argsort(misses(best))[:share]
        sizes = (
            lengths(self._residuals(self._adjusted(sample[best]))) * self.observations.root_weights
        )
        return sizes <= max(8 * np.median(sizes), np.sort(sizes)[kept - 1])

    def _without_doubtful(self, trusted: Array, progress: Progress) -> Array:
        """Withdraws trust from the worst point of each neighbourhood, round by round."""
        for round_ in range(_MOST_ROUNDS):
            progress(round_ / _MOST_ROUNDS)
            verdicts = self._verdicts(trusted)
            doubtful = trusted & (verdicts.tests > _DOUBTFUL) & verdicts.worst_nearby
            if not doubtful.any() or (trusted & ~doubtful).sum() < 2 * self.count / 3:
                break
            trusted = trusted & ~doubtful
        return trusted

    def _verdicts(self, trusted: Array) -> Verdicts:
        adjustment = self._adjusted(np.flatnonzero(trusted))
        residuals, solution = self._residuals(adjustment), adjustment.solution
        # Per axis, for a point of unit weight.
        leverage = adjustment.variance(1.0)(self.observations.inputs) / self.axes
        if self.neighbours is not None:
            return self.neighbours.verdicts(residuals, trusted, np.where(trusted, 0, leverage))
        floor = _LEAST_SIGMA * np.median(self.observations.root_weights)
        deviations = np.fmax(solution.sigma0, floor) * np.sqrt(
            self.observations.root_weights**-2.0 + leverage
        )
        sizes = lengths(residuals)
        nobody = np.zeros(self.count, bool)  # the trend's test knows no neighbours
        return Verdicts(residuals, sizes / deviations, solution.degrees_of_freedom, nobody, nobody)

    def _limit(self, degrees_of_freedom: float) -> float:
        if not degrees_of_freedom:
            return np.inf
        chance = fdtri(self.axes, degrees_of_freedom, 1 - _FALSE_ALARMS)
        return max(_LEAST_LIMIT, math.sqrt(self.axes * chance))

    def _beyond_stated_sigma(self, verdicts: Verdicts) -> Array | bool:
        sigma = self.observations.sigma
        return sigma is None or verdicts.sizes > _DOUBTFUL * sigma


def _spread_sample(observations: Observations, most: int = 400) -> Array:
    """Rows from the centre to the edge, in an order that no turn of the frame changes."""
    inputs = observations.inputs
    order = np.argsort(lengths(inputs - inputs.mean(axis=0)).round(4), kind="stable")
    return order[:: math.ceil(len(order) / most)]


def _subsets(observations: Observations, size: int) -> list[Array]:
    count = len(observations.inputs)
    if math.comb(count, size) <= _MOST_SUBSETS:
        subsets = [np.array(rows) for rows in itertools.combinations(range(count), size)]
    else:
        subsets = list(
            np.random.RandomState(0).rand(_MOST_SUBSETS, count).argsort(axis=1)[:, :size]
        )
    return [
        rows for rows in subsets if size == 1 or np.ptp(observations.inputs[rows], axis=0).any()
    ]
