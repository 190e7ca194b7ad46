"""A small convolutional network on images of positions, with its gradient by back-propagation.

28 × 28 image → 5 × 5 convolution → 2 × 2 max-pool → 5 × 5 convolution → 2 × 2 max-pool → fully
connected → outputs. Maps are laid out (channel, row, column, image), so that every copy and
comparison runs along the batch. The units are tanh, the sigmoid centred on zero. As it only rises,
it is applied after pooling, which gives the same numbers for a quarter of the work.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from ..numerics import Array, in_chunks
from ..storage import stored

SIDE = 28
KERNEL = 5
SPOT = 2.0  # the spot's standard deviation in pixels
_MAPS = (4, 12)
_CONNECTED = 64
_LAST_SIDE = 4
_IMAGES_AT_ONCE = 64
# Of each layer's starting weights. The image is mostly dark, so the first layer's are large.
_GAINS = (3.0, 1.5, 1.5, 0.3)


def _profiles(pixels: Array) -> Array:
    """(2, SIDE, images): a spot is the product of one across and one down."""
    squares = np.square(np.arange(SIDE, dtype=pixels.dtype)[:, None] - pixels.T[:, None, :]) / (
        2 * SPOT**2
    )
    return np.exp(-np.minimum(squares, 20))  # subnormal numbers are slow


def draw(pixels: Array) -> Array:
    """Each (column, row) as a Gaussian spot, which moves smoothly between pixels."""
    across, down = _profiles(pixels)
    return (down[:, None] * across)[None]


def starting_layers(outputs: int, generator: np.random.RandomState) -> list[Array]:
    """Each layer's weights (units, inputs), followed by its biases (units, 1)."""
    shapes = (
        (_MAPS[0], KERNEL**2),
        (_MAPS[1], _MAPS[0] * KERNEL**2),
        (_CONNECTED, _MAPS[1] * _LAST_SIDE**2),
        (outputs, _CONNECTED),
    )
    layers = []
    for (units, inputs), gain in zip(shapes, _GAINS):
        layers.append(generator.standard_normal((units, inputs)) * gain / math.sqrt(inputs))
        layers.append(np.zeros((units, 1)))
    return layers


def _patches(maps: Array) -> Array:
    """A column for each place of the kernel on each image."""
    channels, side, _, images = maps.shape
    places = side - KERNEL + 1
    channel, row, column, image = maps.strides
    shape = (channels, KERNEL, KERNEL, places, places, images)
    windows = as_strided(maps, shape, (channel, row, column, row, column, image), writeable=False)
    return windows.reshape(channels * KERNEL**2, -1)


def _from_patches(patches: Array, shape: tuple[int, ...]) -> Array:
    """The transpose of `_patches`: each pixel gets the sum of its copies."""
    places = shape[1] - KERNEL + 1
    copies = patches.reshape(shape[0], KERNEL, KERNEL, places, places, -1)
    maps = np.zeros(shape, patches.dtype)
    for row in range(KERNEL):
        for column in range(KERNEL):
            maps[:, row : row + places, column : column + places] += copies[:, row, column]
    return maps


class _Stage:
    """A convolution, its pooling and its units, with what back-propagation needs of them."""

    def __init__(self, maps: Array, kernels: Array, biases: Array) -> None:
        side = (maps.shape[1] - KERNEL + 1) // 2
        self.patches = _patches(maps)
        self.sums = (kernels @ self.patches).reshape(len(kernels), side, 2, side, 2, -1)
        self.rows = np.maximum(self.sums[:, :, 0], self.sums[:, :, 1])
        pooled = np.maximum(self.rows[:, :, :, 0], self.rows[:, :, :, 1], order="C")
        pooled += biases[:, :, None, None]
        self.maps = np.tanh(pooled, out=pooled)

    def back(self, at_maps: Array) -> tuple[Array, list[Array]]:
        """The gradient at the convolution's sums, and for its kernels and biases."""
        at_pooled = at_maps * (1 - self.maps * self.maps)
        at_sums = _to_larger(_to_larger(at_pooled, self.rows, 3), self.sums, 2)
        at_sums = at_sums.reshape(len(at_sums), -1)
        at_biases = at_pooled.reshape(len(at_sums), -1).sum(axis=1, keepdims=True)
        return at_sums, [at_sums @ self.patches.T, at_biases]


def _to_larger(gradient: Array, pairs: Array, axis: int) -> Array:
    """Hands a maximum's gradient to whichever of the pair along `axis` it came from."""
    result = np.empty(pairs.shape, pairs.dtype)
    first, second = ((slice(None),) * axis + (index,) for index in (0, 1))
    np.multiply(gradient, pairs[first] >= pairs[second], out=result[first])
    np.subtract(gradient, result[first], out=result[second])
    return result


class Pass:
    """A batch of images taken through the layers. `outputs` has a column per image."""

    def __init__(self, layers: Sequence[Array], images: Array) -> None:
        self.layers = layers
        self.first = _Stage(images, layers[0], layers[1])
        self.second = _Stage(self.first.maps, layers[2], layers[3])
        self.features = self.second.maps.reshape(-1, images.shape[-1])
        self.connected = np.tanh(layers[4] @ self.features + layers[5])
        self.outputs = layers[6] @ self.connected + layers[7]

    def gradients(self, at_outputs: Array) -> list[Array]:
        """A loss's gradient for each of the layers, from its gradient at the outputs."""
        at_connected = (self.layers[6].T @ at_outputs) * (1 - self.connected * self.connected)
        at_features = self.layers[4].T @ at_connected
        at_sums, second = self.second.back(at_features.reshape(self.second.maps.shape))
        at_maps = _from_patches(self.layers[2].T @ at_sums, self.first.maps.shape)
        return [
            *self.first.back(at_maps)[1],
            *second,
            at_connected @ self.features.T,
            at_connected.sum(axis=1, keepdims=True),
            at_outputs @ self.connected.T,
            at_outputs.sum(axis=1, keepdims=True),
        ]


class _Application:
    """The outputs of a `Pass`, for a trained network, several times as fast.

    Maps are laid out (image, row, column, channel). Every image gets matrix products of its own, of
    one fixed shape, so no batch can change a bit.
    """

    def __init__(self, layers: Sequence[Array]) -> None:
        def arranged(weights: Array, side: int) -> Array:
            cubes = weights.reshape(len(weights), -1, side, side)
            return np.ascontiguousarray(cubes.transpose(2, 3, 1, 0)).reshape(-1, len(weights))

        self.first = arranged(layers[0], KERNEL).reshape(KERNEL, KERNEL, -1)
        self.second, self.third = arranged(layers[2], KERNEL), arranged(layers[4], _LAST_SIDE)
        self.last = np.ascontiguousarray(layers[6].T)
        self.biases = [biases[:, 0] for biases in layers[1::2]]

    def __call__(self, pixels: Array) -> Array:
        count, side = len(pixels), (SIDE - KERNEL + 1) // 2
        # Even and odd places are kept apart, which brings each pool's four into whole blocks.
        windows = sliding_window_view(_profiles(pixels).transpose(0, 2, 1), KERNEL, axis=2)
        across, down = windows.reshape(2, count, side, 2, KERNEL).swapaxes(2, 3).copy()
        # The first convolution takes the spot's two profiles in turn.
        lines = (across[:, :, None] @ self.first).reshape(count, 1, 2, KERNEL, -1)
        maps = self._units(down[:, :, None] @ lines, 0).reshape(count, side, side, -1)
        windows = sliding_window_view(maps, (KERNEL, KERNEL), axis=(1, 2))
        windows = windows.reshape(count, _LAST_SIDE, 2, _LAST_SIDE, 2, -1, KERNEL, KERNEL)
        patches = windows.transpose(0, 2, 4, 1, 3, 6, 7, 5).reshape(count, -1, len(self.second))
        connected = np.tanh(self._units(patches @ self.second, 1) @ self.third + self.biases[2])
        return (connected @ self.last)[:, 0] + self.biases[3]

    def _units(self, sums: Array, stage: int) -> Array:
        pooled = sums.reshape(len(sums), 4, 1, -1).max(axis=1)
        pooled += np.tile(self.biases[stage], pooled.size // len(sums) // len(self.biases[stage]))
        return np.tanh(pooled, out=pooled)


@stored("cnn")
@dataclass(frozen=True, eq=False)
class Cnn:
    centre: Array  # the input that is drawn in the middle of the image
    zoom: float  # pixels per unit of input
    layers: tuple[Array, ...]

    def pixels(self, inputs: Array) -> Array:
        return (inputs - self.centre) * self.zoom + (SIDE - 1) / 2

    def predict(self, inputs: Array) -> Array:
        if not len(inputs):
            return np.empty((0, len(self.layers[-1])))
        return in_chunks(_Application(self.layers), self.pixels(inputs), _IMAGES_AT_ONCE)
