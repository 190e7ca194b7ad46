"""What the studies share: one split of the points, and methods tried on it as the papers do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..catalogue import METHODS
from ..charts import Chart
from ..errors import UnsuitableMethodError
from ..estimation import Recipe
from ..metrics import Metrics
from ..numerics import Array
from ..points import CommonPoints
from ..problem import Problem
from ..progress import Progress
from ..tables import Column, Table

ERROR_COLUMNS = (
    Column("Fit RMSE", "m"),
    Column("Cross-validated RMSE", "m"),
    Column("Check RMSE", "m"),
)


@dataclass(frozen=True, eq=False)
class StudyResult:
    title: str
    finding: str  # what was measured here, beside what the paper found
    tables: tuple[Table, ...]
    charts: tuple[Chart, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Trial:
    """One method's errors."""

    label: str
    fit: Metrics
    cross_validated: float  # RMSE; NaN where there is none
    check: Metrics
    check_residuals: Array
    details: Mapping[str, Any]
    traces: Mapping[str, Any]

    @property
    def errors(self) -> tuple[float, float, float]:
        """The cells under ERROR_COLUMNS."""
        return self.fit.rmse, self.cross_validated, self.check.rmse

    def __str__(self) -> str:
        return f"{self.label} ({metres(self.check.rmse)})"


@dataclass(frozen=True, eq=False)
class Experiment:
    points: CommonPoints
    problem: Problem
    seed: int
    notes: list[str] = field(default_factory=list)

    @property
    def check_rows(self) -> Array:
        return np.flatnonzero((self.problem.roles == "check") & self.problem.placed)

    def trial(self, label: str, method: str, progress: Progress, **settings: Any) -> Trial:
        problem = self.problem
        try:
            estimate = Recipe.of(problem, method, {**settings, "seed": self.seed}).estimate(
                progress
            )
        except UnsuitableMethodError as reason:
            raise UnsuitableMethodError(
                f"{METHODS[method].label} can't be fitted: {str(reason).rstrip('.')}."
            ) from reason
        # No paper fades its surface away from the points, as a model does.
        part, placed = estimate.part, problem.metres[problem.placed]
        predicted = np.full(problem.shifts.shape, np.nan)
        predicted[problem.placed] = part.trend.shift(placed)
        if part.correction is not None:
            predicted[problem.placed] += part.correction.predict(placed[:, : 2 + part.uses_height])
        held_out = np.full(problem.shifts.shape, np.nan)
        held_out[problem.rows] = estimate.cross_validated
        learned = estimate.learned
        extras = (learned.details, learned.traces) if learned else ({}, {})
        return self.measured(label, problem.shifts - predicted, held_out, *extras)

    def baseline(self, label: str, method: str, progress: Progress) -> list[Trial]:
        """Its trial, or else a note: a study goes on without a baseline that can't be fitted."""
        try:
            return [self.trial(label, method, progress)]
        except UnsuitableMethodError as reason:
            self.notes.append(str(reason))
            return []

    def measured(
        self,
        label: str,
        residuals: Array,
        held_out: Array | None,
        details: Mapping[str, Any],
        traces: Mapping[str, Any],
    ) -> Trial:
        """From residuals with a row per common point. Of XYZ, only east and north count."""
        problem, check_rows = self.problem, self.check_rows
        residuals, shifts = (problem.shown(each)[:, :2] for each in (residuals, problem.shifts))
        fit, check = (Metrics.of(residuals[r], shifts[r]) for r in (problem.rows, check_rows))
        if fit is None or check is None:
            raise UnsuitableMethodError(f"{label} gives no value at these points.")
        error = np.nan
        if held_out is not None:
            squares = np.square(problem.shown(held_out)[problem.rows, :2])
            error = float(np.sqrt(squares.sum(axis=1).mean()))
        return Trial(label, fit, error, check, residuals[check_rows], details, traces)


def metres(value: float) -> str:
    return f"{value:,.{4 if value < 0.1 else 3 if value < 10 else 1}f} m"


def best_first(trials: Sequence[Trial]) -> list[Trial]:
    """By the error at the check points, as the papers judge."""
    return sorted(trials, key=lambda trial: trial.check.rmse)


def ranking(trials: Sequence[Trial]) -> str:
    return f"By RMSE at the check points, best first: {'; '.join(map(str, best_first(trials)))}."


def accuracy_table(trials: Sequence[Trial]) -> Table:
    rows = [(trial.label, *trial.errors) for trial in trials]
    return Table("Accuracy", (Column("Method"), *ERROR_COLUMNS), rows)
