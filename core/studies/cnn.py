"""Cui and Zhao: a convolutional network against BP and the classical method."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..catalogue import METHODS
from ..charts import BarChart, LineChart
from ..correction import Samples
from ..frames import Conversion, unwrapped
from ..numerics import Array, lengths
from ..progress import Progress
from ..settings import Settings
from ..tables import Column, Table
from .entries import STUDIES
from .experiment import ERROR_COLUMNS, Experiment, StudyResult, Trial, ranking


def run(experiment: Experiment, settings: Settings, progress: Progress) -> StudyResult:
    training = {key: settings[key] for key in ("epochs", "goal")}
    helmert = experiment.trial("Helmert", "helmert", progress.between(0, 0.02))
    bp = experiment.trial("BP over Helmert", "bp", progress.between(0.02, 0.35))
    cnn = experiment.trial("CNN over Helmert", "cnn", progress.between(0.35, 0.75), **training)
    whole_bp = _on_whole_coordinates(experiment, "bp", {}, progress.between(0.75, 0.85))
    whole_cnn = _on_whole_coordinates(experiment, "cnn", training, progress.between(0.85, 1))
    trials = [helmert, bp, cnn, whole_bp, whole_cnn]

    tolerance = settings["tolerance"]
    shares = np.array([100 * np.mean(lengths(t.check_residuals) <= tolerance) for t in trials])
    curves = {trial.label: trial.traces["errors"] for trial in (cnn, whole_cnn)}
    series = {label: (np.arange(len(errors)) + 1, errors) for label, errors in curves.items()}
    within = f"Check points within {tolerance:g} m"
    charts = (
        LineChart("The CNN's loss", "Epoch", "Fit RMSE (m)", series, logarithmic=True),
        BarChart(within, "Share (%)", tuple(t.label for t in trials), {"Check points": shares}),
    )

    def verdict(network: Trial, rival: Trial) -> str:
        wins = network.check.rmse < min(rival.check.rmse, helmert.check.rmse)
        return "holds" if wins else "does not hold"

    finding = (
        f"{ranking(trials)} The paper found that the CNN beats BP and the classical method. In the "
        f"paper's form, on whole coordinates, that {verdict(whole_cnn, whole_bp)} here; over a "
        f"Helmert trend it {verdict(cnn, bp)}."
    )
    return StudyResult(STUDIES["cnn"].label, finding, (_table(trials, within, shares),), charts)


def _on_whole_coordinates(
    experiment: Experiment, method_id: str, settings: Settings, progress: Progress
) -> Trial:
    """The paper's form: plane coordinates straight from degrees, with no projection or trend."""
    problem, points, method = experiment.problem, experiment.points, METHODS[method_id]
    rows, placed = problem.rows, problem.placed
    inputs = Conversion(points.source_system.to_degrees).forward(points.source)[:, :2]
    if points.source_system.is_known:
        inputs[placed, 0] = unwrapped(inputs[placed, 0])
    known = problem.metres[:, :2] + problem.shifts
    sigma, ids = problem.observations.sigma, tuple(problem.ids[rows])
    samples = Samples(inputs[rows], known[rows], sigma, problem.groups, ids, experiment.seed)
    own = method.own_settings({**settings, "normalizer": "min_max"})
    learned = method.load()(samples, own, progress)
    residuals = np.full(known.shape, np.nan)
    residuals[placed] = known[placed] - learned.surface.predict(inputs[placed])
    label = f"{method_id.upper()} on whole coordinates"
    return experiment.measured(label, residuals, None, learned.details, learned.traces)


def _table(trials: Sequence[Trial], within: str, shares: Array) -> Table:
    columns = (Column("Method"), *ERROR_COLUMNS, Column(within, "%", 1))
    rows = [(trial.label, *trial.errors, share) for trial, share in zip(trials, shares)]
    note = "The paper's forms, on whole coordinates, are fitted once and not cross-validated."
    return Table("Accuracy", columns, rows, note)
