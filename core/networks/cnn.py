"""Trains the convolutional network by stochastic gradient descent, from new or saved weights."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..correction import Learned, Samples
from ..errors import SettingError, listed
from ..numerics import Array
from ..progress import Progress
from ..settings import Settings
from .convolution import SIDE, Cnn, Pass, draw, starting_layers
from .normalized import NormalizedNetwork, TrainingSet

# Pixels that the fit points span, which leaves room for the spot at the edge.
_SPAN = 21
_BATCH = 16
_RATES = {"adam": 0.003, "sgd": 0.15}
# Saved weights are near a minimum, and the full rate would throw them out of it.
_RESUMED_RATE_SHARE = 0.3
_WARMING_SHARE = 0.03
# Unless the epochs are set, the network sees this many images times the root of the points' number.
_IMAGES = 2000
_MOST_DEFAULT_EPOCHS = 400


class _Descent:
    """The weights as one single-precision vector, with Adam's running moments."""

    def __init__(self, layers: Sequence[Array], optimizer: str) -> None:
        self.weights = np.concatenate([layer.ravel() for layer in layers]).astype(np.float32)
        parts = np.split(self.weights, np.cumsum([layer.size for layer in layers])[:-1])
        self.layers = [part.reshape(layer.shape) for part, layer in zip(parts, layers)]
        self.adam, self.steps = optimizer == "adam", 0
        self.mean, self.square = np.zeros_like(self.weights), np.zeros_like(self.weights)

    def step(self, gradients: list[Array], rate: float) -> None:
        gradient = np.concatenate([part.ravel() for part in gradients])
        self.steps += 1
        if self.adam:
            self.mean += 0.1 * (gradient - self.mean)
            self.square += 0.01 * (gradient * gradient - self.square)
            rate *= math.sqrt(1 - 0.99**self.steps) / (1 - 0.9**self.steps)
            gradient = self.mean / (np.sqrt(self.square) + 1e-8)
        else:  # a blunder must not throw the weights far
            rate /= max(1.0, float(np.linalg.norm(gradient)))
        self.weights -= rate * gradient


def _epochs(
    descent: _Descent,
    pixels: Array,
    training: TrainingSet,
    rate: float,
    most: int,
    progress: Progress,
) -> Iterator[float]:
    """Yields each epoch's RMS error in metres. The rate warms up, then falls to nothing."""
    count = len(pixels)
    pixels, values = pixels.astype(np.float32), training.values.T.astype(np.float32)
    # The loss is relative to the values' size, so that one rate suits every normaliser.
    weights = (training.weights / (training.values.var(axis=0).mean() or 1.0)).astype(np.float32)
    generator = np.random.RandomState(training.samples.seed)
    batches = -(-count // _BATCH)
    predicted = np.empty(values.shape)
    for _ in range(most):
        for rows in np.array_split(generator.permutation(count), batches):
            done = (descent.steps + 0.5) / (most * batches)
            progress(done)
            forward = Pass(descent.layers, draw(pixels[rows]))
            predicted[:, rows] = forward.outputs
            at_outputs = (forward.outputs - values[:, rows]) * (weights[rows] / len(rows))
            share = min(done / _WARMING_SHARE, 1 - done)
            descent.step(forward.gradients(at_outputs), rate * share)
        yield training.error(predicted.T)


def _new(samples: Samples, settings: Settings) -> tuple[TrainingSet, Cnn]:
    training = TrainingSet.of(samples, settings, saturating=True)
    low, high = training.inputs.min(axis=0), training.inputs.max(axis=0)
    layers = starting_layers(samples.values.shape[1], np.random.RandomState(samples.seed))
    layers[-2] *= training.values.std(axis=0)[:, None]
    layers[-1] += training.values.mean(axis=0)[:, None]
    zoom = _SPAN / (float((high - low).max()) or 1.0)
    return training, Cnn((low + high) / 2, zoom, tuple(layers))


def _resumed(samples: Samples, saved: object) -> tuple[TrainingSet, Cnn]:
    if not isinstance(saved, NormalizedNetwork) or not isinstance(saved.network, Cnn):
        raise SettingError("Training can resume only from a model that was fitted with the CNN.")
    if len(saved.outputs.centre) != samples.values.shape[1]:
        raise SettingError("The CNN to resume from was trained for another job.")
    training = TrainingSet.like(samples, saved)
    pixels = saved.network.pixels(training.inputs)
    outside = np.flatnonzero(((pixels < 0) | (pixels > SIDE - 1)).any(axis=1))
    if len(outside):
        raise SettingError(
            "The CNN to resume from was trained on another area. These points lie outside its "
            f"image: {listed(training.samples.ids[row] for row in outside)}."
        )
    return training, saved.network


def learn(samples: Samples, settings: Settings, progress: Progress) -> Learned:
    progress(0)
    saved, rate = settings["resume"], _RATES[settings["optimizer"]]
    if saved is None:
        training, network = _new(samples, settings)
    else:
        training, network = _resumed(samples, saved)
        rate *= _RESUMED_RATE_SHARE
    most = settings["epochs"] or min(
        _MOST_DEFAULT_EPOCHS, math.ceil(_IMAGES / math.sqrt(len(samples.inputs)))
    )
    descent = _Descent(network.layers, settings["optimizer"])
    errors = []
    for error in _epochs(descent, network.pixels(training.inputs), training, rate, most, progress):
        errors.append(error)
        if error <= settings["goal"]:
            break
    progress(1)
    network = replace(network, layers=tuple(layer.astype(float) for layer in descent.layers))
    details = {"Epochs": len(errors), "Weights": descent.weights.size}
    return Learned(training.in_metres(network), details, {"errors": np.array(errors)})
