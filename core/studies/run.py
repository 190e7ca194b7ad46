"""Runs a study on any common points."""

from __future__ import annotations

import importlib
import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..blunders import find_suspects
from ..errors import InputError, SettingError, listed
from ..numerics import Array
from ..points import CommonPoints
from ..problem import SPACE_NAMES, Problem, set_up
from ..progress import SILENT, Progress
from ..settings import Space
from .entries import STUDIES, Study
from .experiment import Experiment, StudyResult, metres

__all__ = ["StudyResult", "run_study"]

# A draw leaves this many fit points, or two thirds of a smaller set. Wei's paper has 12.
_ENOUGH_TO_FIT = 12


def run_study(
    study_id: str, points: CommonPoints, progress: Progress = SILENT, **settings: Any
) -> StudyResult:
    """The study's tables and figures. Spatial points serve any study."""
    if study_id not in STUDIES:
        raise SettingError(f"There is no study {study_id!r}. Choose from {', '.join(STUDIES)}.")
    study = STUDIES[study_id]
    settings = _checked(study, settings)
    progress(0)
    experiment = _prepared(study, points, settings["check_share"], settings["seed"])
    if suspects := find_suspects(experiment.problem, False, progress.between(0, 0.05)):
        names = listed((f"{suspect.id} ({metres(suspect.size)})" for suspect in suspects), 50)
        experiment.notes.append(f"Suspected blunders, which a study keeps: {names}.")
    module = importlib.import_module(f".{study.id}", __package__)
    result = module.run(experiment, settings, progress.between(0.05, 1))
    progress(1)
    return replace(result, notes=(*experiment.notes, *result.notes))


def _checked(study: Study, given: dict[str, Any]) -> dict[str, Any]:
    known = {setting.id: setting for setting in study.settings}
    if unknown := given.keys() - known.keys():
        raise SettingError(
            f"The study '{study.id}' has no setting {listed(sorted(unknown))}. "
            f"It has {', '.join(known)}."
        )
    return {name: setting.checked(given.get(name)) for name, setting in known.items()}


def _prepared(study: Study, points: CommonPoints, share: float, seed: int) -> Experiment:
    space: Space = "position" if study.job == "horizontal" else "height"
    problem, warnings = _problem(points, space)
    how = "as marked"
    if not ((problem.roles == "check") & problem.placed).any():
        points = points.with_roles(dict.fromkeys(_drawn(problem, share, seed), "check"))
        problem, warnings = _problem(points, space)
        how = f"drawn at random with seed {seed}"
    experiment = Experiment(points, problem, seed)
    counts = f"Fit points: {len(problem.rows):,}. Check points: {len(experiment.check_rows):,}"
    experiment.notes.extend([f"{counts}, {how}.", *warnings])
    return experiment


def _problem(points: CommonPoints, space: Space) -> tuple[Problem, tuple[str, ...]]:
    setup = set_up(points, "polynomial", {}, None)  # a plane method keeps heights apart
    for problem in setup.problems:
        if problem.space == space:
            return problem, setup.warnings
    raise InputError(f"This study needs {SPACE_NAMES[space]} in both systems.")


def _drawn(problem: Problem, share: float, seed: int) -> Array:
    """The names of a share of the points, by whole sites, so that none gives its twin away."""
    count, sizes = len(problem.rows), np.bincount(problem.groups)
    kept = min(_ENOUGH_TO_FIT, math.ceil(2 * count / 3))
    wanted = min(max(1, round(share * count)), count - kept)
    sites = np.random.RandomState(seed).permutation(len(sizes))
    sites = sites[~np.isin(sites, problem.groups[problem.held])]
    drawn = sites[: max(1, int((sizes[sites].cumsum() <= wanted).sum()))]
    if not 0 < sizes[drawn].sum() <= count - kept:
        raise InputError(
            f"A study needs check points, and none can be spared from these {count} fit points. "
            "Add points, or mark some as check points."
        )
    return problem.ids[problem.rows[np.isin(problem.groups, drawn)]]
