"""Song and Hu: a small BP network on coordinate differences, against four and seven parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..charts import ScatterChart
from ..errors import listed
from ..metrics import Metrics
from ..problem import set_up
from ..progress import Progress
from ..settings import Settings
from ..tables import Column, Table
from .entries import STUDIES
from .experiment import Experiment, StudyResult, Trial, accuracy_table, best_first, metres, ranking

_PAPER = {
    "trend": "translation",
    "normalizer": "min_max",
    "range_low": 0.2,
    "range_high": 0.8,
    "activation": "sigmoid",
    "decay": 0.0,
}


def run(experiment: Experiment, settings: Settings, progress: Progress) -> StudyResult:
    network = experiment.trial("BP", "bp", progress.between(0, 0.9), **_PAPER, **settings)
    trials = [
        network,
        *experiment.baseline("Four parameters", "helmert", progress.between(0.9, 0.95)),
        *_seven_parameters(experiment, progress.between(0.95, 1)),
    ]
    tables = (
        accuracy_table(trials),
        _statistics("Common points", {trial.label: trial.fit for trial in trials}),
        _statistics("Check points", {trial.label: trial.check for trial in trials}),
    )
    series = {t.label: (t.check_residuals[:, 0], t.check_residuals[:, 1]) for t in trials}
    chart = ScatterChart("Errors at the check points", "East (m)", "North (m)", series)
    holds = best_first(trials)[0] is network
    finding = (
        f"{ranking(trials)} The paper found BP slightly the best; here it is "
        f"{'the best' if holds else 'not'}."
    )
    notes = _network_notes(network, 2 * len(experiment.problem.rows), settings["goal"])
    return StudyResult(STUDIES["differences"].label, finding, tables, (chart,), tuple(notes))


def _seven_parameters(experiment: Experiment, progress: Progress) -> list[Trial]:
    """Bursa-Wolf, with whatever heights there are standing in for ellipsoidal ones."""
    points = experiment.points
    if not (points.source_system.is_known and points.target_system.is_known):
        experiment.notes.append("Seven parameters are left out: they need the CRS of both sides.")
        return []
    source, target = points.source, points.target
    if points.job != "spatial":
        source, target = (np.column_stack([xy, np.zeros(len(xy))]) for xy in (source, target))
        experiment.notes.append("The points have no heights, so seven parameters take them as 0.")
    solid = replace(points, job="spatial", source=source, target=target, height_roles=points.roles)
    (problem,) = set_up(solid, "bursa_wolf", {}, None).problems
    if (lacking := experiment.problem.placed & ~problem.placed).any():
        experiment.notes.append(
            f"Seven parameters leave out, for want of a height: {listed(problem.ids[lacking])}."
        )
    return replace(experiment, problem=problem).baseline("Seven parameters", "bursa_wolf", progress)


def _statistics(title: str, errors: dict[str, Metrics]) -> Table:
    figures = (Column(label, "m") for label in ("Minimum", "Maximum", "Mean", "RMS"))
    rows = [
        (label, *cells)
        for label, e in errors.items()
        for cells in zip(("East", "North"), e.minimum, e.maximum, e.mean_bias, e.axis_rmse)
    ]
    return Table(title, (Column("Method"), Column("Axis"), *figures), rows)


def _network_notes(network: Trial, observations: int, goal: float) -> Iterator[str]:
    weights, runs = network.details["Weights per network"], network.traces["errors"]
    warning = ", though the paper asks for fewer weights than that" * (weights >= observations)
    yield f"The network has {weights} weights for {observations:,} observations{warning}."
    reached = sum(errors[-1] <= goal for errors in runs)
    yield f"{reached} of {len(runs)} starts reached the error goal of {metres(goal)}."
    if len(runs) > 1:
        spread = metres(network.details["Spread over restarts (m)"])
        yield f"BP is the mean of the starts, which scatter by {spread} at the common points."
