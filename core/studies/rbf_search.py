"""Su and Lin (2011): an RBF network on the height anomaly, with every spread and size."""

from __future__ import annotations

import math

import numpy as np

from ..charts import HeatMap
from ..numerics import Array, lengths
from ..progress import Progress
from ..settings import Settings
from ..tables import Column, Table
from .entries import STUDIES
from .experiment import Experiment, StudyResult, Trial, accuracy_table, metres, ranking

# The paper has no ridge. This one only keeps very wide neurons solvable.
_PAPER = {"trend": "constant", "ridge": 1e-8}
_MOST_STEPS = 60
# Poor pairs are so much worse that they would leave the good ones all one colour.
_COLOUR_RANGE = 4


def run(experiment: Experiment, settings: Settings, progress: Progress) -> StudyResult:
    step = settings["spread_step"] or _round_step(experiment.problem.flat[:, :2])
    settings = {**settings, **_PAPER, "spread_step": step}
    network = experiment.trial("The paper's RBF", "rbf", progress.between(0, 0.6), **settings)
    trials = [
        network,
        *experiment.baseline("Quadratic surface", "quadratic", progress.between(0.6, 0.65)),
        experiment.trial("DatumFit's default RBF", "rbf", progress.between(0.65, 1)),
    ]
    spread, neurons = network.details["Spread (m)"], network.details["Neurons"]
    finding = (
        f"Cross-validation picks a spread of {spread:,.10g} m and a neuron count of {neurons}; the "
        f"paper's area needed 3 neurons. {ranking(trials)}"
    )
    note = (
        f"The best pair's error in the search, {metres(network.traces['errors'].min())}, is the "
        "lowest of many and so flatters it. The accuracy table repeats the search in every fold."
    )
    tables = (accuracy_table(trials), _search_table(network, note))
    at_limit = neurons == settings["most_neurons"]
    notes = ("The best pair has the most neurons tried, so more may do better.",) * at_limit
    return StudyResult(STUDIES["rbf_search"].label, finding, tables, (_heat_map(network),), notes)


def _round_step(positions: Array) -> float:
    """1, 2 or 5 times a power of ten. The search runs to twice the area's width."""
    least = max(4 * float(lengths(positions - positions.mean(axis=0)).max()) / _MOST_STEPS, 0.01)
    power = 10.0 ** math.floor(math.log10(least))
    return next(step for step in (power, 2 * power, 5 * power, 10 * power) if step >= least)


def _search_table(network: Trial, note: str) -> Table:
    traces = network.traces
    sizes = (Column(f"Neurons: {count}", "m") for count in traces["neurons"])
    rows = [(spread, *errors) for spread, errors in zip(traces["spreads"], traces["errors"])]
    return Table("RMSE in the search", (Column("Spread", "m", None), *sizes), rows, note)


def _heat_map(network: Trial) -> HeatMap:
    spreads, neurons, errors = (network.traces[key] for key in ("spreads", "neurons", "errors"))
    row, column = divmod(int(errors.argmin()), len(neurons))
    unit, metres_per_unit = ("km", 1000) if spreads[-1] >= 100_000 else ("m", 1)
    spreads = spreads / metres_per_unit
    ceiling = min(float(errors.max()), _COLOUR_RANGE * float(errors.min()))
    return HeatMap(
        "Cross-validated error over spread and neurons",
        f"Spread ({unit})",
        "Neurons",
        f"RMSE (m), shown up to {ceiling:.3g}",
        spreads,
        neurons,
        np.minimum(errors, ceiling).T,
        (float(spreads[row]), float(neurons[column])),
    )
