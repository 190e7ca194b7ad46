"""The back-propagation network: perceptrons from several seeded starts, averaged."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..correction import Learned, Samples
from ..numerics import Array
from ..progress import Progress
from ..settings import Settings
from .normalized import TrainingSet
from .perceptron import Objective, Perceptron, averaged
from .trainers import TRAINERS

_HIDDEN_SIZES = (2, 4, 8, 12, 20, 32)
# Sizes up to this one are always tried; larger ones need this many points for each unit.
_ALWAYS_TRIED, _POINTS_PER_UNIT = 8, 1.5
# Validation uses at most this many points, and stops at the fold that brings it this many errors.
_VALIDATION_POINTS, _ENOUGH_ERRORS, _FOLDS = 3000, 150, 5
# A smaller network is preferred only if it is clearly better: averaging tames a large one.
_CLEARLY_WORSE = 1.15
# An epoch of these solves a linear system, and does the work of dozens of the others'.
_EPOCHS = {"levenberg_marquardt": 80, "bayesian": 80, "bfgs": 400, "lbfgs": 500}
_FIRST_ORDER_EPOCHS = 1000
# With these two, a short run tells the sizes apart as well as a full one.
_VALIDATION_EPOCHS = {"levenberg_marquardt": 15, "bayesian": 15}


@dataclass(frozen=True, eq=False)
class Run:
    network: Perceptron
    errors: Array  # RMS at the fit points in metres: at the start, then after each epoch


def train(
    training: TrainingSet,
    rows: Array,
    units: int,
    start: int,
    settings: Settings,
    progress: Progress,
) -> Run:
    """One perceptron on `rows`, from the starting weights numbered `start`."""
    data = training.inputs[rows], training.values[rows], training.weights[rows]
    objective = Objective(*data, units, settings["activation"], settings["decay"])
    generator = np.random.RandomState([training.samples.seed, start])
    state = objective.at(objective.starting_weights(generator))
    scales = np.square(training.output_normalizer.units) / len(rows)

    def error(misses: Array) -> float:
        return math.sqrt(scales.dot(np.einsum("kn,kn->k", misses, misses)))

    most = settings["epochs"] or _EPOCHS.get(settings["trainer"], _FIRST_ORDER_EPOCHS)
    epochs = islice(TRAINERS[settings["trainer"]](objective, state), most)
    errors = [error(state.misses)]
    while errors[-1] > settings["goal"] and (following := next(epochs, None)):
        progress(len(errors) / most)
        state = following
        errors.append(error(state.misses))
    return Run(objective.network(state.weights), np.array(errors))


def _validated_errors(
    training: TrainingSet, settings: Settings, progress: Progress
) -> dict[int, float]:
    """The error at held-out points for each size of the hidden layer."""
    rows = training.spread_out(_VALIDATION_POINTS)
    folds = training.folds(_FOLDS, rows)
    count = min(folds.max() + 1, math.ceil(_ENOUGH_ERRORS * _FOLDS / len(rows)))
    largest = max(_ALWAYS_TRIED, len(rows) / _POINTS_PER_UNIT)
    sizes = [size for size in _HIDDEN_SIZES if size <= largest]
    if not folds.any():
        return {sizes[0]: 0.0}  # a single site: nothing to validate against
    epochs = settings["epochs"] or _VALIDATION_EPOCHS.get(settings["trainer"])
    settings = {**settings, "epochs": epochs}
    errors: dict[int, float] = {}
    for index, units in enumerate(sizes):
        predicted = np.empty((len(rows), training.values.shape[1]))
        for fold in range(count):
            stage = progress.step(index, len(sizes)).step(fold, count)
            network = train(training, rows[folds != fold], units, fold, settings, stage).network
            predicted[folds == fold] = network.predict(training.inputs[rows[folds == fold]])
        errors[units] = training.error(predicted[folds < count], rows[folds < count])
    return errors


def learn(samples: Samples, settings: Settings, progress: Progress) -> Learned:
    progress(0)
    training = TrainingSet.of(samples, settings, saturating=True)
    units, restarts = settings["hidden"], settings["restarts"]
    if units is None:
        errors = _validated_errors(training, settings, progress.between(0, 0.5))
        allowed = _CLEARLY_WORSE * min(errors.values())
        units = max(size for size, error in errors.items() if error <= allowed)
        progress = progress.between(0.5, 1)
    rows, started = np.arange(len(training.inputs)), time.thread_time()
    runs = [
        train(training, rows, units, start, settings, progress.step(start, restarts))
        for start in range(restarts)
    ]
    seconds = (time.thread_time() - started) / restarts
    progress(1)
    members = [training.in_metres(run.network) for run in runs]
    details = {
        "Hidden units": units,
        "Weights per network": runs[0].network.hidden.size + runs[0].network.output.size,
        "Restarts": restarts,
        "Epochs": round(float(np.mean([len(run.errors) - 1 for run in runs]))),
    }
    if restarts > 1:
        predictions = np.array([member.predict(training.samples.inputs) for member in members])
        variance = predictions.var(axis=0, ddof=1).sum(axis=1).mean()
        details["Spread over restarts (m)"] = math.sqrt(variance)
    traces = {"errors": [run.errors for run in runs], "members": members, "seconds": seconds}
    return Learned(training.in_metres(averaged([run.network for run in runs])), details, traces)
