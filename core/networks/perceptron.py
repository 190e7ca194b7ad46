"""A network with one hidden layer and linear outputs, and its error with the derivatives."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..numerics import Array, in_chunks, lengths, rms, row_product
from ..storage import stored

# A sigmoid is a tanh of half the slope and half the height, so its weights run twice as large.
_WEIGHT_SIZE = {"tanh": 1.0, "sigmoid": 2.0}
_POINTS_AT_ONCE = 1024


def activate(sums: Array, activation: str) -> Array:
    """The units' responses, written over `sums`."""
    if activation == "tanh":
        return np.tanh(sums, out=sums)
    sums *= 0.5  # 1 / (1 + exp(-x)), in a form that can't overflow
    np.tanh(sums, out=sums)
    sums += 1
    sums *= 0.5
    return sums


@stored("perceptron")
@dataclass(frozen=True, eq=False)
class Perceptron:
    hidden: Array  # (units, inputs + 1); the last column of each layer is its bias
    output: Array  # (outputs, units + 1)
    activation: str

    def predict(self, inputs: Array) -> Array:
        def chunk(rows: Array) -> Array:
            sums = rows[:, :1] * self.hidden[:, 0] + self.hidden[:, -1]
            for axis in range(1, rows.shape[1]):
                sums += rows[:, axis, None] * self.hidden[:, axis]
            responses = activate(sums, self.activation)
            return row_product(responses, self.output[:, :-1].T) + self.output[:, -1]

        return in_chunks(chunk, inputs, max(1, 32_768 // len(self.hidden)))


def averaged(networks: list[Perceptron]) -> Perceptron:
    """The mean of several networks, as one wider network."""
    bias = sum(network.output[:, -1:] for network in networks)
    output = np.hstack([*(network.output[:, :-1] for network in networks), bias]) / len(networks)
    hidden = np.vstack([network.hidden for network in networks])
    return Perceptron(hidden, output, networks[0].activation)


@dataclass(eq=False)
class State:
    """A forward pass. Arrays have a column per point."""

    weights: Array  # both layers, flat
    responses: Array  # of the hidden units, then a row of ones
    misses: Array  # predicted - known, times the root of the point's weight
    squares: float  # Σ misses²
    penalty: float  # the weights' squared size


class Objective:
    """½ (Σ misses² + decay · penalty) / n, for a network of `units` hidden units.

    Starting weights and the penalty follow the data's own centre and size, so they suit any range.
    """

    def __init__(
        self,
        inputs: Array,
        values: Array,
        weights: Array,
        units: int,
        activation: str,
        decay: float,
    ) -> None:
        self.count, self.outputs = values.shape
        self.units, self.activation, self.decay = units, activation, decay
        self.inputs = np.vstack([inputs.T, np.ones(self.count)])
        self.values = np.ascontiguousarray(values.T)
        self.roots = np.sqrt(weights / weights.mean())
        self.split = units * len(self.inputs)
        self.size = self.split + self.outputs * (units + 1)
        self.input_size = rms(inputs.std(axis=0)) or 1.0
        self.value_size = rms(values.std(axis=0)) or 1.0
        hidden = np.full((units, len(self.inputs)), (self.input_size * self.value_size) ** 2)
        hidden[:, -1] = 0.1 * self.value_size**2
        output = np.ones((self.outputs, units + 1))
        output[:, -1] = 1e-3  # the biases place the units, so they are held more loosely
        self.stiffness = np.append(hidden, output) / _WEIGHT_SIZE[activation] ** 2

    def layers(self, weights: Array) -> tuple[Array, Array]:
        hidden, output = weights[: self.split], weights[self.split :]
        return hidden.reshape(self.units, -1), output.reshape(self.outputs, -1)

    def network(self, weights: Array) -> Perceptron:
        return Perceptron(*self.layers(weights), self.activation)

    def starting_weights(self, generator: np.random.RandomState) -> Array:
        """After Nguyen and Widrow: units face every way, their steep parts spread over the data."""
        axes, size = len(self.inputs) - 1, _WEIGHT_SIZE[self.activation]
        centre = self.inputs[:-1].mean(axis=1)
        offsets = self.inputs[:2].T - centre[:2]
        east, north = offsets[lengths(offsets).argmax()]
        # Evenly round from the farthest point, so that turning the frame only turns the network.
        turns = (np.arange(self.units) + generator.uniform(size=self.units)) / self.units
        angles = math.atan2(north, east) + math.pi * turns
        upward = generator.standard_normal((self.units, axes - 2)) / 3
        slopes = np.column_stack([np.cos(angles), np.sin(angles), upward])
        steepness = 0.7 * size * self.units ** (1 / axes) / math.sqrt(3)
        slopes *= steepness / self.input_size
        biases = steepness * generator.uniform(-1.7, 1.7, self.units) - slopes @ centre
        hidden = np.column_stack([slopes, biases])
        output = np.zeros((self.outputs, self.units + 1))
        output[:, -1] = self.values.mean(axis=1)
        return np.append(hidden, output)

    def at(self, weights: Array) -> State:
        hidden, output = self.layers(weights)
        responses = np.empty((self.units + 1, self.count))
        responses[-1] = 1
        activate(np.dot(hidden, self.inputs, out=responses[:-1]), self.activation)
        misses = output.dot(responses)
        misses -= self.values
        misses *= self.roots
        squares, penalty = np.vdot(misses, misses), (self.stiffness * weights).dot(weights)
        return State(weights, responses, misses, float(squares), float(penalty))

    def loss(self, state: State) -> float:
        return (state.squares + self.decay * state.penalty) / (2 * self.count)

    def _slopes(self, responses: Array) -> Array:
        responses = responses[:-1]
        if self.activation == "tanh":
            return 1 - responses * responses
        return responses * (1 - responses)

    def gradient(self, state: State) -> Array:
        """By back-propagation."""
        at_outputs = state.misses * self.roots
        at_hidden = self.layers(state.weights)[1][:, :-1].T.dot(at_outputs)
        at_hidden *= self._slopes(state.responses)
        parts = at_hidden.dot(self.inputs.T).ravel(), at_outputs.dot(state.responses.T).ravel()
        return (np.concatenate(parts) + self.decay * self.stiffness * state.weights) / self.count

    def normal_matrix(self, state: State) -> Array:
        """JᵀJ, where J is the Jacobian of the misses.

        The outputs' rows of J differ only by the output weights, so one product serves them all.
        """
        split, width = self.split, self.units + 1
        products = np.zeros((split + width, split + width))
        for start in range(0, self.count, _POINTS_AT_ONCE):
            part = slice(start, start + _POINTS_AT_ONCE)
            responses, roots = state.responses[:, part], self.roots[part]
            shared = np.empty((split + width, len(roots)))
            by_unit = shared[:split].reshape(self.units, -1, len(roots))
            np.multiply(self._slopes(responses)[:, None], self.inputs[:, part] * roots, out=by_unit)
            np.multiply(responses, roots, out=shared[split:])
            products += shared.dot(shared.T)
        onward = self.layers(state.weights)[1][:, :-1].repeat(len(self.inputs), axis=1)
        normal = np.zeros((self.size, self.size))
        np.multiply(products[:split, :split], onward.T.dot(onward), out=normal[:split, :split])
        for index in range(self.outputs):
            own = slice(split + index * width, split + (index + 1) * width)
            normal[own, :split] = block = products[split:, :split] * onward[index]
            normal[:split, own] = block.T
            normal[own, own] = products[split:, split:]
        return normal
