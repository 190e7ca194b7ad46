"""`auto`'s choice among the ranked methods: the simplest that nothing clearly beats."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtrit

from .baselines import entries as baselines
from .blunders import FEWEST_TO_DROP
from .catalogue import METHODS
from .estimation import Estimate
from .numerics import Array, lengths
from .pattern import chance_of_pattern
from .problem import Problem

# The surface that is kept unless another is clearly better: it estimates its own smoothness.
_USUAL_SURFACE = "collocation"
# A challenger must lower the mean cross-validated error by this share, with this confidence.
_CLEARLY = 0.05, 0.997
_LIKELY = 0.02, 0.85
# On pure noise, a surface may gain this much over the number of points by luck.
_LUCK = 3.0
# Metres. A gain below this is of no use to anyone.
_NEGLIGIBLE = 1e-4
# Up to this many points, a test of the residuals sees distortion sooner than cross-validation does.
_MOST_FOR_PATTERN = 60
# With fewer observations a parameter, a polynomial's good cross-validation is mostly luck.
_OBSERVATIONS_PER_PARAMETER = 5


@dataclass(frozen=True, eq=False)
class Choice:
    method: str
    reason: str
    cross_validated: Array  # with the choice itself made anew in each fold


def choose(problem: Problem, estimates: Mapping[str, Estimate]) -> Choice:
    proven = {name: e for name, e in estimates.items() if np.isfinite(e.cross_validated).all()}
    if len(problem.rows) < FEWEST_TO_DROP or not proven:
        method, reason = _for_few_points(problem, estimates)
        return Choice(method, reason, estimates[method].cross_validated)
    method, reason = _Contest(problem, proven, np.arange(len(problem.rows))).winner()
    folds, residuals = estimates[method].folds, estimates[method].cross_validated.copy()
    for fold in range(folds.max() + 1):
        chosen = _Contest(problem, proven, np.flatnonzero(folds != fold)).winner()[0]
        residuals[folds == fold] = estimates[chosen].cross_validated[folds == fold]
    return Choice(method, reason, residuals)


def _for_few_points(problem: Problem, estimates: Mapping[str, Estimate]) -> tuple[str, str]:
    usual, simplest = baselines.DEFAULT_TRENDS[problem.space], baselines.SIMPLEST[problem.space]
    if simplest not in estimates:
        method = _USUAL_SURFACE if _USUAL_SURFACE in estimates else next(iter(estimates))
        return method, "it passes exactly through the points"
    # Two grids may be turned against each other, but two height systems are seldom tilted.
    needed = usual in estimates and (
        problem.space != "height" or _is_proven(estimates[usual], estimates[simplest])
    )
    count = len(problem.rows)
    return usual if needed else simplest, f"{count} point{'s' * (count > 1)} can't prove more"


def _is_proven(richer: Estimate, simpler: Estimate) -> bool:
    """By an F-test at 5%."""
    rich, simple = richer.adjustment.solution, simpler.adjustment.solution
    extra = simple.degrees_of_freedom - rich.degrees_of_freedom
    if not rich.degrees_of_freedom or not extra:
        return False
    gain = simple.sigma0**2 * simple.degrees_of_freedom - rich.sigma0**2 * rich.degrees_of_freedom
    ratio = max(gain, 0) / extra / max(rich.sigma0**2, 1e-18)
    return bool(fdtrc(extra, rich.degrees_of_freedom, ratio) < 0.05)


class _Contest:
    """The choice as these rows alone would make it."""

    def __init__(self, problem: Problem, estimates: Mapping[str, Estimate], rows: Array) -> None:
        self.problem, self.estimates, self.rows = problem, estimates, rows
        self.errors = {name: lengths(e.cross_validated[rows]) for name, e in estimates.items()}

    def winner(self) -> tuple[str, str]:
        surfaces = [name for name in self.errors if METHODS[name].is_correction]
        simple = [name for name in self.errors if name not in surfaces]
        if not simple:
            return self._champion(surfaces, _USUAL_SURFACE), "it passes exactly through the points"
        usual = self._usual(simple)
        baseline = self._champion(simple, usual)
        surface = self._champion(surfaces, _USUAL_SURFACE) if surfaces else None
        if baseline != usual and (surface is None or self._holds_against(baseline, surface)):
            return baseline, f"{self._gain(baseline, usual)}, and no surface does better"
        if surface is None or (baseline == usual and not self._falls_short(usual, surfaces)):
            return usual, "no other method predicts left-out points clearly better"
        if self._beats(surface, usual, *_LIKELY):
            return surface, self._gain(surface, usual)
        return surface, f"what {METHODS[usual].label} leaves is a pattern, not noise"

    def _usual(self, simple: list[str]) -> str:
        usual = baselines.DEFAULT_TRENDS[self.problem.space]
        if usual not in simple:
            return min(simple, key=lambda name: self.errors[name].mean())
        flat = "constant" in simple and not self._beats(usual, "constant", 0, 0.5)
        return "constant" if flat else usual

    def _champion(self, names: list[str], holder: str) -> str:
        """Methods come simplest first, and each must clearly beat the one that holds the title."""
        holder = holder if holder in names else names[0]
        for name in names:
            if self._beats(name, holder, *_CLEARLY):
                holder = name
        return holder

    def _falls_short(self, baseline: str, surfaces: list[str]) -> bool:
        """Only the usual surface gets the lenient tests, or each would have its chance of luck."""
        if any(self._outdoes(surface, baseline, *_CLEARLY) for surface in surfaces):
            return True
        return _USUAL_SURFACE in surfaces and self._needs(_USUAL_SURFACE, baseline)

    def _needs(self, surface: str, baseline: str) -> bool:
        if self._outdoes(surface, baseline, *_LIKELY):
            return True
        return self._leaves_pattern(baseline) and not self._beats(baseline, surface, *_CLEARLY)

    def _outdoes(self, surface: str, baseline: str, share: float, confidence: float) -> bool:
        return self._beats(surface, baseline, max(share, _LUCK / len(self.rows)), confidence)

    def _holds_against(self, baseline: str, surface: str) -> bool:
        """A richer baseline has had its luck in being picked, so it must really be as good."""
        adjustment = self.estimates[baseline].adjustment
        observations = len(self.rows) * adjustment.residuals.shape[1]
        if observations < _OBSERVATIONS_PER_PARAMETER * len(adjustment.modes):
            return self._beats(baseline, surface, 0.5, 0.5)
        return not self._beats(surface, baseline, 0, 0.5) and not self._needs(surface, baseline)

    def _leaves_pattern(self, baseline: str) -> bool:
        negligible = self.errors[baseline].mean() < 10 * _NEGLIGIBLE
        if negligible or len(self.problem.rows) > _MOST_FOR_PATTERN:
            return False
        # Few points need a lenient level, or real distortion would pass for noise.
        level = min(0.06, 0.8 / len(self.rows))
        adjustment = self.estimates[baseline].adjustment
        return chance_of_pattern(adjustment, self.problem.flat[:, :2], self.rows) < level

    def _beats(self, challenger: str, holder: str, share: float, confidence: float) -> bool:
        gains = self.errors[holder] - self.errors[challenger]
        if len(gains) < 2:
            return False
        doubt = stdtrit(len(gains) - 1, confidence) * gains.std(ddof=1) / np.sqrt(len(gains))
        return bool(gains.mean() > max(share * self.errors[holder].mean(), doubt, _NEGLIGIBLE))

    def _gain(self, method: str, rival: str) -> str:
        gain = 1 - self.errors[method].mean() / self.errors[rival].mean()
        return f"it predicts left-out points {gain:.0%} better than {METHODS[rival].label}"
