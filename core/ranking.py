"""Fits every suitable method to the same points."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .blunders import FEWEST_TO_DROP
from .catalogue import METHODS
from .errors import UnsuitableMethodError
from .estimation import Estimate, Recipe
from .problem import Problem
from .progress import Progress
from .settings import Method, Settings


@dataclass(frozen=True, eq=False)
class Field:
    """Every method that could be fitted, and why the others could not."""

    estimates: Mapping[str, Estimate]
    left_out: Mapping[str, str]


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
