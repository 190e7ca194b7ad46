"""Cakir and Konakoglu (2019): a GRNN on coordinate differences, under each normaliser."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..charts import BarChart
from ..metrics import Metrics
from ..networks.entries import NORMALIZERS
from ..progress import Progress
from ..settings import Settings
from ..tables import Column, Table
from .entries import STUDIES
from .experiment import ERROR_COLUMNS, Experiment, StudyResult, Trial, best_first, metres

# They divide east and north by unlike magnitudes, which stretches the kernel.
STRETCHING = ("maximize", "median", "statistical_column")


def run(experiment: Experiment, settings: Settings, progress: Progress) -> StudyResult:
    raw = _on_raw_coordinates(experiment)
    names = [name for name in NORMALIZERS if name != "isotropic"]
    limits = {key: settings[key] for key in ("range_low", "range_high")}
    papers = {
        name: raw.trial(
            NORMALIZERS[name],
            "grnn",
            progress.step(index, len(names) + 1),
            trend="translation",
            normalizer=name,
            **limits,
        )
        for index, name in enumerate(names)
    }
    last = progress.step(len(names), len(names) + 1)
    ours = experiment.trial("Isotropic, over a Helmert trend", "grnn", last)
    trials = [*papers.values(), ours]
    tables = (
        _summary(trials),
        _statistics("Fit points", {trial.label: trial.fit for trial in trials}),
        _statistics("Check points", {trial.label: trial.check for trial in trials}),
    )
    errors = np.array([(trial.fit.rmse, trial.check.rmse) for trial in papers.values()])
    chart = BarChart(
        "Horizontal RMSE by normaliser",
        "RMSE (m)",
        tuple(trial.label for trial in papers.values()),
        {"Fit points": errors[:, 0], "Check points": errors[:, 1]},
    )
    return StudyResult(STUDIES["normalizers"].label, _finding(papers, ours), tables, (chart,))


def _on_raw_coordinates(experiment: Experiment) -> Experiment:
    """Each side in its own grid, as in the paper, whatever the two projections."""
    points = experiment.points
    systems = points.source_system, points.target_system
    if any(system.kind in ("geographic", "geocentric") or system.left_handed for system in systems):
        experiment.notes.append(
            "The paper works between two east-north grids, so these points were projected first."
        )
        return experiment
    source, target = points.source[:, :2] * systems[0].unit, points.target[:, :2] * systems[1].unit
    problem = replace(experiment.problem, metres=source, shifts=target - source, to_xyz=None)
    return replace(experiment, problem=problem)


def _summary(trials: Sequence[Trial]) -> Table:
    columns = (Column("Normaliser"), Column("Spread", "normalised", None), *ERROR_COLUMNS)
    rows = [
        (trial.label, float(f"{trial.details['Spread (normalised)']:.3g}"), *trial.errors)
        for trial in trials
    ]
    note = "Each spread is chosen by leave-one-out. The last row is DatumFit's default."
    return Table("Accuracy", columns, rows, note)


def _statistics(title: str, errors: dict[str, Metrics]) -> Table:
    lengths = ("RMSE E", "RMSE N", "RMSE H", "MAE E", "MAE N", "MBE E", "MBE N")
    columns = (
        Column("Normaliser"),
        *(Column(label, "m") for label in lengths),
        Column("ME E"),
        Column("ME N"),
    )
    rows = [
        (label, *e.axis_rmse, e.rmse, *e.mean_absolute, *e.mean_bias, *e.efficiency)
        for label, e in errors.items()
    ]
    note = (
        "H is horizontal. MAE is the mean absolute error, MBE the mean of known minus predicted, "
        "and ME the model efficiency on the coordinate differences."
    )
    return Table(title, columns, rows, note)


def _finding(papers: dict[str, Trial], ours: Trial) -> str:
    stretching = best_first([papers[name] for name in STRETCHING])
    centred = best_first([trial for name, trial in papers.items() if name not in STRETCHING])

    def span(trials: Sequence[Trial]) -> str:
        return f"{metres(trials[0].check.rmse)} to {metres(trials[-1].check.rmse)}"

    holds = stretching[0].check.rmse > centred[-1].check.rmse
    return (
        f"At the check points, maximize, median and statistical column give an RMSE of "
        f"{span(stretching)}, and the other five {span(centred)}. The paper found those three "
        f"the worst, which {'holds' if holds else 'does not hold'} here. DatumFit's default GRNN "
        f"gives {metres(ours.check.rmse)}."
    )
