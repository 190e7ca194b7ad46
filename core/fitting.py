"""`fit` and its relatives: from common points to a proven model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import catalogue
from .assessment import assess, rank, warnings_about
from .blunders import Suspect, find_suspects
from .catalogue import METHODS
from .choice import choose
from .errors import InputError, SettingError, UnsuitableMethodError
from .estimation import Estimate, Recipe, counterpart
from .geoid import Geoid
from .model import Model
from .points import CommonPoints
from .problem import SPACE_NAMES, Problem, Setup, set_up
from .progress import SILENT, Progress
from .ranking import passes_exactly, ranking_settings, run_field
from .results import Fit, PartFit
from .settings import Settings, Space


@dataclass(frozen=True, eq=False)
class _Solved:
    problem: Problem  # without its blunders
    estimate: Estimate
    figures: PartFit
    estimates: Mapping[str, Estimate]


def fit(
    points: CommonPoints, method: str = "auto", *, progress: Progress = SILENT, **settings: Any
) -> Fit:
    """Screens the points for blunders, fits the method, and cross-validates it."""
    return _fit(points, method, settings, None, progress)


def refit(model: Model, points: CommonPoints | None = None, progress: Progress = SILENT) -> Fit:
    """The model's method and settings on its own or on changed points. It reads no file."""
    settings = {name: value for name, value in model.settings.items() if name != "resume"}
    if model.geoid is None:
        settings.pop("geoid", None)
    points = model.points if points is None else points
    return _fit(points, model.asked_method, settings, model.geoid, progress)


def compare(points: CommonPoints, *, progress: Progress = SILENT, **settings: Any) -> list[Fit]:
    """A fit of every suitable method on the same points, the lowest cross-validated error first."""
    ranked = fit(points, "auto", progress=progress, **settings)
    fits = []
    for method in dict.fromkeys(name for names in ranked.estimates.values() for name in names):
        spaces = [space for space, names in ranked.estimates.items() if method in names]
        fits.append(with_method(ranked, method, *spaces))
    if len(ranked.parts) == 2 and points.source_system.is_known and points.target_system.is_known:
        same = points.with_roles(dict.fromkeys(ranked.blunders, "off"))
        with suppress(InputError, UnsuitableMethodError):  # such as too few points with a height
            fits.append(fit(same, "bursa_wolf", screen=False, seed=settings.get("seed")))
    return sorted(fits, key=lambda each: round(np.nan_to_num(each.expected_error, nan=np.inf), 7))


def with_method(result: Fit, method: str, *spaces: Space, progress: Progress = SILENT) -> Fit:
    """The same points and ranking with another method, in these spaces or else the first."""
    model, spaces = result.model, spaces or (result.parts[0].space,)
    setup = set_up(model.points, model.asked_method, model.settings, model.geoid)
    settings = ranking_settings(catalogue.method_named(method), model.settings)
    solved = []
    for problem, part, figures in zip(setup.problems, model.parts, result.parts):
        problem = problem.without(np.array(figures.roles) == "blunder")
        known = dict(result.estimates.get(part.space, {}))
        wanted = method if part.space in spaces else part.method
        if wanted not in known:
            own = ranking_settings(METHODS[wanted], model.settings)
            known[wanted] = _estimated(problem, wanted, own, progress)
        if part.space in spaces:
            figures = assess(problem, known[wanted], figures.suspects, figures.ranking)
        solved.append(_Solved(problem, known[wanted], figures, known))
    asked = [each.figures.method if not each.figures.reason else "auto" for each in solved]
    if len(asked) == 2:
        settings = {**settings, "height_method": asked[1]}
    return _assembled(setup, solved, asked[0], settings)


def _fit(
    points: CommonPoints, method: str, given: Settings, geoid: Geoid | None, progress: Progress
) -> Fit:
    if not isinstance(points, CommonPoints):
        raise InputError("Fit takes CommonPoints: see CommonPoints.horizontal, spatial and height.")
    settings = _checked(points, method, given)
    setup = set_up(points, method, settings, geoid)
    solved = []
    for index, problem in enumerate(setup.problems):
        own = method
        if len(setup.problems) == 2:
            own = settings.get("height_method", method) if problem.space == "height" else method
            own = own if problem.space in METHODS[own].spaces else counterpart(own, problem)
        solved.append(_solved(problem, own, settings, progress.step(index, len(setup.problems))))
    return _assembled(setup, solved, method, settings)


def _checked(points: CommonPoints, method_id: str, given: Settings) -> dict[str, Any]:
    method, usable = catalogue.method_named(method_id), catalogue.methods_for(points.job)
    if method not in usable:
        raise SettingError(
            f"'{method_id}' is not a method of the {points.job} job. Choose from "
            f"{', '.join(each.id for each in usable)}."
        )
    settings = catalogue.checked_settings(points.job, given)
    if settings.get("exact") and method_id != "auto" and not passes_exactly(method):
        raise SettingError(
            f"{method.label} can't pass exactly through the points. Choose "
            f"{', '.join(each.id for each in usable if passes_exactly(each))} or auto."
        )
    return settings


def _solved(problem: Problem, method: str, settings: Settings, progress: Progress) -> _Solved:
    drop = catalogue.SCREEN.checked(settings.get("screen"))
    suspects = find_suspects(problem, drop, progress.between(0, 0.1))
    problem, progress = _screened(problem, suspects), progress.between(0.1, 1)
    if method != "auto":
        estimate = _estimated(problem, method, settings, progress)
        figures = assess(problem, estimate, suspects)
        return _Solved(problem, estimate, figures, {estimate.part.method: estimate})
    field = run_field(problem, settings, progress)
    if not field.estimates:
        reasons = "; ".join(
            f"{m}: {why}" for m, why in field.left_out.items() if passes_exactly(METHODS[m])
        )
        raise UnsuitableMethodError(f"No method can pass exactly through these points ({reasons}).")
    choice = choose(problem, field.estimates)
    estimate = replace(field.estimates[choice.method], cross_validated=choice.cross_validated)
    ranking = rank(problem, field.estimates, field.left_out)
    reason, first = choice.reason, METHODS[ranking[0].method]
    if METHODS[choice.method].is_correction and first.id != choice.method:
        reason += f", and {first.label} is not clearly better"
    figures = assess(problem, estimate, suspects, ranking, reason)
    return _Solved(problem, estimate, figures, field.estimates)


def _screened(problem: Problem, suspects: Sequence[Suspect]) -> Problem:
    dropped = {suspect.id for suspect in suspects if suspect.dropped}
    return problem.without(np.array([name in dropped for name in problem.ids], dtype=bool))


def _estimated(problem: Problem, method: str, settings: Settings, progress: Progress) -> Estimate:
    try:
        return Recipe.of(problem, method, settings).estimate(progress)
    except UnsuitableMethodError as reason:
        usable = [other for other in METHODS if other != method and _can_fit(problem, other)]
        raise UnsuitableMethodError(
            f"{METHODS[method].label} can't fit these {SPACE_NAMES[problem.space]}: "
            f"{str(reason).rstrip('.')}. These methods would work: {', '.join(usable)}."
        ) from reason


def _can_fit(problem: Problem, method: str) -> bool:
    entry = METHODS[method]
    if problem.space not in entry.spaces or entry.family == "auto":
        return False
    try:
        recipe = Recipe.of(problem, method, {})
        if entry.family != "network" and len(problem.rows) < 50:
            recipe.estimate()
    except UnsuitableMethodError:
        return False
    return True


def _assembled(setup: Setup, solved: Sequence[_Solved], method: str, settings: Settings) -> Fit:
    parts = tuple(each.estimate.part for each in solved)
    model = Model(setup.frame, parts, setup.geoid, setup.points, method, dict(settings))
    warnings = [
        w for each in solved for w in warnings_about(each.figures, each.estimate, each.problem)
    ]
    return Fit(
        model,
        tuple(each.figures for each in solved),
        tuple(dict.fromkeys((*setup.warnings, *warnings))),
        {each.problem.space: each.estimates for each in solved},
    )
