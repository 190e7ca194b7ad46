"""Turns an estimate into the figures that users read."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from .blunders import Suspect
from .catalogue import METHODS
from .errors import listed
from .estimation import Estimate
from .metrics import Metrics
from .numerics import Array
from .problem import SPACE_NAMES, Problem
from .results import PartFit, Ranked


def assess(
    problem: Problem,
    estimate: Estimate,
    suspects: tuple[Suspect, ...],
    ranking: tuple[Ranked, ...] = (),
    reason: str = "",
) -> PartFit:
    adjustment, part = estimate.adjustment, estimate.part
    residuals = _residuals(problem, estimate)
    cross_validated = problem.shown(_per_point(problem, estimate.cross_validated))
    errors = _errors(problem, estimate, residuals)
    dropped = (problem.roles == "blunder")[:, None]
    with_blunders = _metrics(problem, np.where(dropped, residuals, cross_validated), slice(None))
    standardised = redundancy = None
    if estimate.learned is None:
        axes = None if problem.local_axes is None else problem.local_axes[problem.rows]
        standardised, redundancy = (_per_point(problem, a) for a in adjustment.reliability(axes))
    return PartFit(
        problem.space,
        part.method,
        part.trend_method,
        reason,
        problem.axes,
        tuple(map(str, problem.roles)),
        residuals,
        cross_validated,
        standardised,
        redundancy,
        *errors,
        with_blunders if dropped.any() else None,
        adjustment.parameters(),
        adjustment.solution.sigma0,
        adjustment.solution.degrees_of_freedom,
        suspects,
        dict(estimate.learned.details) if estimate.learned else {},
        ranking or (_ranked(part.method, *errors),),
    )


def rank(
    problem: Problem, estimates: Mapping[str, Estimate], left_out: Mapping[str, str]
) -> tuple[Ranked, ...]:
    rows = [
        _ranked(method, *_errors(problem, estimate, _residuals(problem, estimate)))
        for method, estimate in estimates.items()
    ]
    rows.sort(key=lambda row: round(np.nan_to_num(row.cross_validated, nan=np.inf), 7))
    return (*rows, *(Ranked(method, left_out=reason) for method, reason in left_out.items()))


def warnings_about(part: PartFit, estimate: Estimate, problem: Problem) -> list[str]:
    name, warnings = SPACE_NAMES[part.space], []
    if not part.degrees_of_freedom:
        warnings.append(
            f"There is no redundancy in the {name}: {len(problem.rows)} points just determine the "
            "parameters, so zero residuals prove nothing and an error can't show. Add a point."
        )
    if kept := [f"{s.id} ({s.size:.3f} m)" for s in part.suspects if not s.dropped]:
        warnings.append(f"Suspected blunders are still in the {name}: {listed(kept)}.")
    if any(parameter.weak for parameter in part.parameters):
        warnings.append(
            "The network is too small to tell the seven parameters apart: each is barely "
            "determined, though together they hold inside the control area. Don't use them "
            "elsewhere."
        )
    elif estimate.adjustment.solution.damped.any() and part.trend != "seven_parameter_2d":
        warnings.append(
            f"The points barely determine some of the {METHODS[part.trend].label}, as with a tilt "
            "across a corridor. That part is damped, and its variance is in the uncertainty."
        )
    if (lost := (problem.roles == "check") & ~problem.placed).any():
        warnings.append(f"These check points can't be transformed: {listed(problem.ids[lost])}.")
    return warnings


def _per_point(problem: Problem, values: Array) -> Array:
    spread = np.full(problem.shifts.shape, np.nan)
    spread[problem.rows] = values
    return spread


def _residuals(problem: Problem, estimate: Estimate) -> Array:
    residuals, placed = np.full(problem.shifts.shape, np.nan), problem.placed
    residuals[placed] = problem.shifts[placed] - estimate.part.shift(problem.metres[placed])
    return problem.shown(residuals)


def _metrics(problem: Problem, residuals: Array, rows: Array | slice) -> Metrics | None:
    return Metrics.of(residuals[rows], problem.shown(problem.shifts)[rows])


def _errors(
    problem: Problem, estimate: Estimate, residuals: Array
) -> tuple[Metrics | None, Metrics | None, Metrics | None]:
    """At the fit points, cross-validated, and at the check points."""
    redundant = estimate.adjustment.solution.degrees_of_freedom > 0
    complete = np.isfinite(estimate.cross_validated).all()
    cross_validated = problem.shown(_per_point(problem, estimate.cross_validated))
    return (
        _metrics(problem, residuals, problem.rows) if redundant else None,
        _metrics(problem, cross_validated, problem.rows) if complete else None,
        _metrics(problem, residuals, problem.roles == "check"),
    )


def _ranked(method: str, *errors: Metrics | None) -> Ranked:
    fit, cross_validated, check = (error.rmse if error else np.nan for error in errors)
    mean = errors[1].mean_length if errors[1] else np.nan
    return Ranked(method, fit, cross_validated, check, mean)
