"""Puts a normaliser on each side of a network, so that it takes and gives metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..correction import Samples, Surface
from ..errors import SettingError
from ..folds import assign_folds
from ..normalizers import UNCENTRED, Normalizer, fit_normalizer
from ..numerics import Array
from ..settings import Settings
from ..storage import stored

# Metres. Inputs are held within this, so that no square overflows.
_FARTHEST = 1e10


@stored("normalized_network")
@dataclass(frozen=True, eq=False)
class NormalizedNetwork:
    inputs: Normalizer
    outputs: Normalizer
    network: Surface

    def predict(self, inputs: Array) -> Array:
        normalized = self.inputs.forward(np.clip(inputs, -_FARTHEST, _FARTHEST))
        return self.outputs.inverse(self.network.predict(normalized))


def _in_order(samples: Samples) -> Samples:
    """The samples sorted, so that the order they came in changes not even the rounding."""
    order = np.lexsort(np.hstack([samples.inputs, samples.values]).T)
    return Samples(
        samples.inputs[order],
        samples.values[order],
        None if samples.sigma is None else samples.sigma[order],
        samples.groups[order],
        tuple(samples.ids[row] for row in order),
        samples.seed,
    )


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Samples as a network sees them."""

    samples: Samples
    input_normalizer: Normalizer
    output_normalizer: Normalizer
    inputs: Array
    values: Array
    weights: Array  # 1 / sigma², with a mean of 1

    @classmethod
    def like(cls, samples: Samples, network: NormalizedNetwork) -> TrainingSet:
        """Scaled as for a network that has been trained already."""
        return cls._between(_in_order(samples), network.inputs, network.outputs)

    @classmethod
    def _between(cls, samples: Samples, inputs: Normalizer, outputs: Normalizer) -> TrainingSet:
        weights = np.ones(len(samples.inputs)) if samples.sigma is None else samples.sigma**-2.0
        normalized = inputs.forward(samples.inputs), outputs.forward(samples.values)
        return cls(samples, inputs, outputs, *normalized, weights / weights.mean())

    @classmethod
    def of(cls, samples: Samples, settings: Settings, saturating: bool = False) -> TrainingSet:
        """`saturating` is for sigmoid units, which learn only from values of about unit size."""
        name, limits = settings["normalizer"], (settings["range_low"], settings["range_high"])
        if name == "min_max" and limits[1] - limits[0] < 0.01:
            raise SettingError(
                f"The min-max range must rise by at least 0.01, not go from {limits[0]:g} "
                f"to {limits[1]:g}."
            )
        samples = _in_order(samples)
        inputs = fit_normalizer(name, samples.inputs, 2, limits)
        outputs = fit_normalizer(name, samples.values, samples.values.shape[1], limits)
        if saturating and name in UNCENTRED:
            inputs = inputs.recentred(samples.inputs, tied=2)
            outputs = outputs.recentred(samples.values, tied=1)
        return cls._between(samples, inputs, outputs)

    @property
    def input_unit(self) -> float:
        """Metres per normalised unit of distance: the geometric mean of the two axes'."""
        return float(np.sqrt(self.input_normalizer.units[:2].prod()))

    def error(self, predicted: Array, rows: Array | slice = slice(None)) -> float:
        """The weighted RMS length, in metres, of the errors of normalised predictions at `rows`."""
        misses = self.samples.values[rows] - self.output_normalizer.inverse(predicted)
        weights = self.weights[rows]
        return float(np.sqrt(weights @ np.square(misses).sum(axis=1) / weights.sum()))

    def folds(self, count: int, rows: Array | slice = slice(None)) -> Array:
        """A fold for each of `rows`, for inner validation."""
        samples = self.samples
        return assign_folds(samples.inputs[rows, :2], samples.groups[rows], count, samples.seed)

    def spread_out(self, most: int) -> Array:
        """The rows of at most `most` points from all over, whatever their order and the frame."""
        if len(self.inputs) <= most:
            return np.arange(len(self.inputs))
        return np.flatnonzero(self.folds(-(-len(self.inputs) // most)) == 0)[:most]

    def in_metres(self, network: Surface) -> NormalizedNetwork:
        return NormalizedNetwork(self.input_normalizer, self.output_normalizer, network)
