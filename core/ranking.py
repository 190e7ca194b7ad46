"""Ranks methods on the same points and folds, and makes `auto`'s choice."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from .baselines import entries as baselines
from .blunders import FEWEST_TO_DROP
from .catalogue import METHODS
from .errors import UnsuitableMethodError
from .estimation import Estimate, Recipe
from .numerics import Array, lengths
from .problem import Problem
from .progress import Progress
from .settings import Method, Settings, Space

# The surface that is kept unless another is clearly better: it estimates its own smoothness.
_USUAL_SURFACE = "collocation"
# A challenger must lower the mean cross-validated error by this share and this many standard errors.
_SURFACE_OVER_BASELINE = 0.02, 1.0
_LIKE_OVER_LIKE = 0.05, 2.5
# Metres. A gain below this is of no use to anyone.
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class Field:
    """Every method that could be fitted, and why the others could not."""

    estimates: Mapping[str, Estimate]
    left_out: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Choice:
    method: str
    reason: str
    cross_validated: Array  # with the choice itself made anew in each fold


def ranking_settings(method: Method, settings: Settings) -> Settings:
    return {**method.ranking_settings, **settings}


def run_field(problem: Problem, settings: Settings, progress: Progress) -> Field:
    methods = [m for m in METHODS.values() if problem.space in m.spaces and m.family != "auto"]
    shares = np.cumsum([0, *(20 if method.is_correction else 1 for method in methods)])
    estimates, left_out = {}, {}
    for method, start, end in zip(methods, shares / shares[-1], shares[1:] / shares[-1]):
        try:
            _check_ranked(method, problem, settings)
            recipe = Recipe.of(problem, method.id, ranking_settings(method, settings))
            estimates[method.id] = recipe.estimate(progress.between(start, end))
        except UnsuitableMethodError as reason:
            left_out[method.id] = str(reason)
    return Field(estimates, left_out)


def _check_ranked(method: Method, problem: Problem, settings: Settings) -> None:
    count = len(problem.rows)
    if settings.get("exact") and not passes_exactly(method):
        raise UnsuitableMethodError("it does not pass exactly through the points")
    if not method.most_ranked_points:
        raise UnsuitableMethodError("it is slow, and runs on request only")
    if count > method.most_ranked_points:
        raise UnsuitableMethodError(f"it is too slow above {method.most_ranked_points:,} points")
    if method.is_correction and count < FEWEST_TO_DROP and not settings.get("exact"):
        raise UnsuitableMethodError(f"{count} points can't prove a surface")


def passes_exactly(method: Method) -> bool:
    return method.family == "interpolator"


def choose(problem: Problem, estimates: Mapping[str, Estimate]) -> Choice:
    errors = {name: lengths(each.cross_validated) for name, each in estimates.items()}
    errors = {name: sizes for name, sizes in errors.items() if np.isfinite(sizes).all()}
    if len(problem.rows) < FEWEST_TO_DROP or not errors:
        method, reason = _for_few_points(problem, estimates)
        return Choice(method, reason, estimates[method].cross_validated)
    method, reason = _by_errors(problem.space, errors)
    folds, residuals = estimates[method].folds, estimates[method].cross_validated.copy()
    for fold in range(folds.max() + 1):
        others = {name: sizes[folds != fold] for name, sizes in errors.items()}
        chosen = estimates[_by_errors(problem.space, others)[0]]
        residuals[folds == fold] = chosen.cross_validated[folds == fold]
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


def _by_errors(space: Space, errors: Mapping[str, Array]) -> tuple[str, str]:
    simple = {name: sizes for name, sizes in errors.items() if not METHODS[name].is_correction}
    surfaces = {name: sizes for name, sizes in errors.items() if name not in simple}
    if not simple:
        return _champion(surfaces, _USUAL_SURFACE), "it passes exactly through the points"
    usual = baselines.DEFAULT_TRENDS[space]
    if space == "height" and _mean(errors, "constant") <= _mean(errors, usual) + _NEGLIGIBLE:
        usual = "constant"
    usual = usual if usual in simple else min(simple, key=lambda name: simple[name].mean())
    baseline = _champion(simple, usual)
    if surfaces:
        surface = _champion(surfaces, _USUAL_SURFACE)
        # A richer baseline has already had its luck in being picked, so it must really be as good.
        margin = _SURFACE_OVER_BASELINE if baseline == usual else (0.0, 0.0)
        if _beats(errors[surface], errors[baseline], *margin):
            return surface, _gain_over(
                baseline, errors[surface], errors[baseline], "the best baseline, "
            )
    if baseline != usual:
        return baseline, _gain_over(
            usual, errors[baseline], errors[usual]
        ) + ", and no surface does better"
    return baseline, "no other method predicts left-out points clearly better"


def _mean(errors: Mapping[str, Array], method: str) -> float:
    return float(errors[method].mean()) if method in errors else np.inf


def _champion(errors: Mapping[str, Array], holder: str) -> str:
    """Methods come simplest first, and each must clearly beat the one that holds the title."""
    holder = holder if holder in errors else next(iter(errors))
    for name, sizes in errors.items():
        if _beats(sizes, errors[holder], *_LIKE_OVER_LIKE):
            holder = name
    return holder


def _beats(challenger: Array, holder: Array, share: float, standard_errors: float) -> bool:
    gains = holder - challenger
    doubt = standard_errors * gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else np.inf
    return bool(gains.mean() > max(share * holder.mean(), doubt, _NEGLIGIBLE))


def _gain_over(rival: str, own: Array, other: Array, title: str = "") -> str:
    gain = 1 - own.mean() / other.mean()
    return f"it predicts left-out points {gain:.0%} better than {title}{METHODS[rival].label}"
