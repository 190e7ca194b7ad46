"""Fits one method to one problem, and cross-validates it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from .baselines import entries as baselines
from .baselines.least_squares import Adjustment
from .catalogue import METHODS, SEED
from .correction import Learned, Samples
from .errors import InputError, SettingError, UnsuitableMethodError, listed
from .folds import assign_folds
from .model import load_model
from .numerics import Array, lengths
from .parts import Part
from .problem import SPACE_NAMES, Problem
from .progress import SILENT, Progress
from .settings import Method, Settings
from .uncertainty import ENOUGH_TO_CALIBRATE, Uncertainty, student_factor

# Up to this many sites, each is left out alone.
_LEAVE_ONE_OUT = 20


@dataclass(frozen=True, eq=False)
class Estimate:
    part: Part
    adjustment: Adjustment  # of the trend
    learned: Learned | None
    folds: Array  # per fit point
    cross_validated: Array  # (fit points, k) residuals; NaN where a fold had too few points


@dataclass(frozen=True, eq=False)
class Recipe:
    """A method with its trend and settings, ready for one problem or any fold of it."""

    problem: Problem
    method: Method
    trend: Method
    settings: Settings

    @classmethod
    def of(cls, problem: Problem, method_id: str, settings: Settings) -> Recipe:
        """Raises UnsuitableMethodError with the bare reason."""
        method, space, count = METHODS[method_id], problem.space, len(problem.rows)
        asked = settings.get("trend") if method.is_correction else method_id
        if asked == "helmert" and space == "xyz":
            asked = "bursa_wolf"
        if asked is None or space not in METHODS[asked].spaces:
            if not method.is_correction:
                raise UnsuitableMethodError(f"it does not fit {SPACE_NAMES[space]}")
            asked = counterpart(asked, problem)
        elif (
            problem.is_on_a_line
            and not baselines.works_on_a_line(asked, space)
            and count >= baselines.least_points(asked, space, settings)
        ):
            raise UnsuitableMethodError(
                "the points are all on a line, and it needs them spread out"
            )
        recipe = cls(
            problem, method if method.is_correction else METHODS[asked], METHODS[asked], settings
        )
        if count < recipe.least_points:
            raise UnsuitableMethodError(
                f"it needs at least {recipe.least_points} fit points, and there "
                f"{'is' if count == 1 else 'are'} {count}"
            )
        if count > method.most_points:
            raise UnsuitableMethodError(f"it takes at most {method.most_points:,} points")
        if recipe.least_points > 1 and not np.ptp(problem.flat[:, :2], axis=0).any():
            raise UnsuitableMethodError("the points are all at one position")
        return recipe

    @property
    def least_points(self) -> int:
        for_trend = baselines.least_points(self.trend.id, self.problem.space, self.settings)
        return max(for_trend, self.method.least_points)

    def estimate(self, progress: Progress = SILENT) -> Estimate:
        problem, folds = self.problem, self._folds()
        if self.settings.get("exact"):
            _check_agreement(problem, self._adjusted(self.trend, slice(None)))
        count = folds.max() + 1
        part, adjustment, learned = self._fitted(slice(None), folds, progress.step(0, count + 1))
        residuals = np.full(problem.observations.shifts.shape, np.nan)
        if learned is not None and learned.fold_predictions is not None:
            residuals = adjustment.residuals - learned.fold_predictions
        else:
            for fold in range(count):
                residuals[folds == fold] = self._held_out(
                    folds == fold, progress.step(fold + 1, count + 1)
                )
        progress(1)
        estimate = Estimate(part, adjustment, learned, folds, residuals)
        return replace(estimate, part=replace(part, uncertainty=self._uncertainty(estimate)))

    def _folds(self) -> Array:
        problem, count = self.problem, self.method.folds
        sites = int(problem.groups.max()) + 1
        if sites <= _LEAVE_ONE_OUT and count == Method.folds:
            count = sites
        return assign_folds(problem.flat[:, :2], problem.groups, count, self._seed)

    @property
    def _seed(self) -> int:
        return SEED.checked(self.settings.get("seed"))

    def _held_out(self, mask: Array, progress: Progress) -> Array | float:
        if (~mask).sum() < self.least_points:
            return np.nan
        try:
            part = self._fitted(np.flatnonzero(~mask), None, progress)[0]
        except UnsuitableMethodError:  # such as the rest lying on a line
            return np.nan
        rows = self.problem.rows[mask]
        return self.problem.shifts[rows] - part.shift(self.problem.metres[rows], direct=True)

    def _adjusted(self, baseline: Method, rows: Array | slice) -> Adjustment:
        observations = self.problem.observations.subset(rows)
        return baseline.load()(observations, baseline.own_settings(self.settings))

    def _far(self, rows: Array | slice) -> Adjustment | None:
        if self.trend.id not in baselines.HIGH_ORDER:
            return None
        return self._adjusted(METHODS[baselines.DEFAULT_TRENDS[self.problem.space]], rows)

    def _fitted(
        self, rows: Array | slice, folds: Array | None, progress: Progress
    ) -> tuple[Part, Adjustment, Learned | None]:
        """The final fit is the one that is given `folds`."""
        progress(0)
        problem, adjustment, far = self.problem, self._adjusted(self.trend, rows), self._far(rows)
        part = Part(
            problem.space,
            self.method.id,
            self.trend.id,
            adjustment.trend,
            problem.area,
            far.trend if far else None,
            footprint=problem.footprint,
        )
        if not self.method.is_correction:
            return part, adjustment, None
        settings = self.method.own_settings(self.settings)
        if settings.get("resume"):
            # Saved weights have seen the held-out points, so folds start afresh.
            settings["resume"] = None if folds is None else self._resumed(settings["resume"])
        uses_height = bool(settings.get("use_height")) and problem.space != "position"
        samples = Samples(
            np.ascontiguousarray(problem.flat[rows, : 2 + uses_height]),
            np.ascontiguousarray(adjustment.residuals),
            adjustment.observations.sigma,
            problem.groups[rows],
            tuple(problem.ids[problem.rows[rows]]),
            self._seed,
            folds,
            problem.held[rows],
        )
        learned = self.method.load()(samples, settings, progress)
        return (
            replace(part, correction=learned.surface, uses_height=uses_height),
            adjustment,
            learned,
        )

    def _resumed(self, path: str) -> object:
        problem, saved = self.problem, load_model(path)
        part = saved.part(problem.space)
        if part is None or part.method != self.method.id:
            raise SettingError(
                f"{path} holds no {self.method.label} for "
                f"{SPACE_NAMES[self.problem.space]} to resume."
            )
        roles = zip(saved.points.ids, saved.points.roles_in(problem.space))
        trained = {name for name, role in roles if role in ("fit", "held")}
        if seen := [name for name in problem.ids[problem.roles == "check"] if name in trained]:
            raise SettingError(
                f"The model to resume from was trained on these check points: {listed(seen)}. "
                "They would flatter it. Choose other check points, or train afresh."
            )
        return part.correction

    def _uncertainty(self, estimate: Estimate) -> Uncertainty | None:
        problem, adjustment = self.problem, estimate.adjustment
        solution, axes = adjustment.solution, problem.shifts.shape[1]
        if not solution.degrees_of_freedom:
            return None
        low_order = self._far(slice(None)) or adjustment
        point = float(np.median(1 / problem.observations.root_weights))
        sigma0, low_sigma0 = (max(a.solution.sigma0, 1e-9) for a in (adjustment, low_order))
        uncertainty = Uncertainty(
            student_factor(axes, solution.degrees_of_freedom),
            axes * (sigma0 * point) ** 2,
            axes * (low_sigma0 * point) ** 2,
            low_order.variance(low_sigma0),
            adjustment.variance(sigma0),
            problem.flat[:, :2].copy(),
        )
        errors = lengths(estimate.cross_validated)
        by_student = not self.method.is_correction and len(errors) < ENOUGH_TO_CALIBRATE
        if by_student or not np.isfinite(errors).all():
            return uncertainty
        uncertainty = replace(uncertainty, unseen_variance=adjustment.variance(sigma0, True))
        blunders = (problem.roles == "blunder") & problem.placed
        left_out = problem.shifts[blunders] - estimate.part.shift(problem.metres[blunders], True)
        gaps = self._gaps(estimate.folds)
        return uncertainty.calibrated(errors, gaps, problem.groups, axes, lengths(left_out))

    def _gaps(self, folds: Array) -> Array:
        """From each point to the nearest of the other folds."""
        flat, gaps = self.problem.flat[:, :2], np.empty(len(folds))
        for fold in range(folds.max() + 1):
            gaps[folds == fold] = cKDTree(flat[folds != fold]).query(flat[folds == fold])[0]
        return gaps


def counterpart(baseline: str | None, problem: Problem) -> str:
    """The trend for this space, where none was asked for or that one fits another space."""
    space, usual = problem.space, baselines.DEFAULT_TRENDS[problem.space]
    # The usual trend needs a point to spare, or its zero residuals would prove nothing.
    too_few = len(problem.rows) < baselines.least_points(usual, space, {}) + (space == "height")
    return baselines.SIMPLEST[space] if too_few or baseline == "translation" else usual


def _check_agreement(problem: Problem, adjustment: Adjustment) -> None:
    """A surface through two close points that disagree would fold the map over."""
    flat, residuals = problem.flat[:, :2], adjustment.residuals
    distances, neighbours = cKDTree(flat).query(flat, min(len(flat), 5))
    differences = np.linalg.norm(residuals[neighbours] - residuals[:, None], axis=2)
    steep = np.argwhere(differences > distances / 2 + 1e-4)
    names = problem.ids[problem.rows]
    pairs = {
        tuple(sorted((names[row], names[neighbours[row, rank]]))): (row, rank)
        for row, rank in steep
    }
    if pairs:
        texts = (
            f"{a} and {b} ({distances[at]:.2f} m apart, differing by {differences[at]:.3f} m)"
            for (a, b), at in pairs.items()
        )
        raise InputError(
            f"No model can pass exactly through points that contradict each other: "
            f"{listed(texts, 6)}. Switch one of each pair off."
        )
