"""Wei (2016): one BP network on the height anomaly, with each trainer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..charts import LineChart
from ..networks.entries import TRAINERS
from ..progress import Progress
from ..settings import Settings
from ..tables import Cell, Column, Table
from .entries import STUDIES
from .experiment import ERROR_COLUMNS, Experiment, StudyResult, Trial, best_first

_PAPER = {"trend": "constant", "normalizer": "min_max", "activation": "sigmoid", "decay": 0.0}
_MOST_CHARTED = 30


def run(experiment: Experiment, settings: Settings, progress: Progress) -> StudyResult:
    stages = len(TRAINERS) + 1
    networks = [
        experiment.trial(label, "bp", progress.step(i, stages), trainer=name, **_PAPER, **settings)
        for i, (name, label) in enumerate(TRAINERS.items())
    ]
    last = progress.step(len(TRAINERS), stages)
    classical = experiment.baseline("Quadratic surface", "quadratic", last)
    names = tuple(experiment.problem.ids[experiment.check_rows])
    trials = [*networks, *classical]
    tables = (_summary(networks, classical), _point_errors(names, trials))
    charts = (_point_chart(names, trials), _training_chart(networks))
    return StudyResult(STUDIES["trainers"].label, _finding(networks, classical), tables, charts)


def _summary(networks: Sequence[Trial], classical: Sequence[Trial]) -> Table:
    columns = (Column("Trainer"), *ERROR_COLUMNS, Column("Epochs", "", 0), Column("Time", "s", 3))
    rows: list[tuple[Cell, ...]] = [
        (t.label, *t.errors, t.details["Epochs"], t.traces["seconds"]) for t in networks
    ]
    rows += [(trial.label, *trial.errors, None, None) for trial in classical]
    note = (
        "The fit RMSE is the paper's internal accuracy, and the check RMSE its external accuracy. "
        "Epochs and processor time are for one start. Every trainer has the same starts."
    )
    return Table("Accuracy", columns, rows, note)


def _point_errors(names: Sequence[str], trials: Sequence[Trial]) -> Table:
    columns = (Column("Point"), *(Column(trial.label, "m") for trial in trials))
    rows = list(zip(names, *(trial.check_residuals[:, 0] for trial in trials)))
    return Table("Errors at the check points", columns, rows, "Known minus predicted height.")


def _point_chart(names: tuple[str, ...], trials: Sequence[Trial]) -> LineChart:
    shown = np.arange(min(len(names), _MOST_CHARTED))
    which = "the" if len(shown) == len(names) else f"the first {len(shown)}"
    series = {trial.label: (shown, trial.check_residuals[shown, 0]) for trial in trials}
    title = f"Errors at {which} check points"
    return LineChart(title, "Point", "Error (m)", series, x_names=names[: len(shown)])


def _training_chart(networks: Sequence[Trial]) -> LineChart:
    curves = {trial.label: trial.traces["errors"][0] for trial in networks}
    series = {label: (np.arange(len(errors)), errors) for label, errors in curves.items()}
    return LineChart("Training from the first start", "Epoch", "Fit RMSE (m)", series, True)


def _finding(networks: Sequence[Trial], classical: Sequence[Trial]) -> str:
    ranked = best_first(networks)
    quickest = min(networks, key=lambda trial: trial.traces["seconds"])
    papers = next(t for t in networks if t.label == TRAINERS["levenberg_marquardt"])
    return (
        f"By RMSE at the check points, the most accurate trainer is {ranked[0]} and the least "
        f"{ranked[-1]}. The quickest is {quickest.label}. The paper found Levenberg-Marquardt the "
        f"most accurate (here it is number {ranked.index(papers) + 1} of {len(ranked)}) and "
        "conjugate gradient the quickest."
    ) + "".join(f" The classical method: {trial}." for trial in classical)
