"""The nine ways to train a perceptron. Each yields the state after every epoch, a step on all the
points, and ends when it can go no lower.
"""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import lapack

from ..numerics import Array
from .perceptron import Objective, State

Epochs = Iterator[State]
Trainer = Callable[[Objective, State], Epochs]

MOMENTUM = 0.9
_LBFGS_MEMORY = 10
_LINE_SEARCH_TRIALS = 25
_MOST_DAMPING = 1e10
# The evidence says little until the network roughly fits, so the first epochs keep a fixed decay.
_FIRST_DECAY, _FIRST_EPOCHS = 1e-2, 5
_LEAST_DECAY, _MOST_DECAY = 1e-8, 1e3


def stable_rate(objective: Objective, state: State) -> float:
    """A learning rate: 1 / the steepest curvature at the start. Descent diverges at twice that."""
    curvature = objective.normal_matrix(state) + np.diag(objective.decay * objective.stiffness)
    return objective.count / float(np.linalg.eigvalsh(curvature)[-1])


def _fixed_rate(objective: Objective, state: State, carried: float) -> Epochs:
    """Steps down the gradient, each with the share `carried` of the step before."""
    rate, step = stable_rate(objective, state), np.zeros(objective.size)
    start = objective.loss(state)
    while True:
        step = carried * step - rate * objective.gradient(state)
        trial = objective.at(state.weights + step)
        if objective.loss(trial) <= start:
            state = trial
        else:  # the error surface has steepened so much that this rate diverges
            rate, step = rate / 2, np.zeros(objective.size)
        yield state


def gradient_descent(objective: Objective, state: State) -> Epochs:
    return _fixed_rate(objective, state, 0.0)


def momentum(objective: Objective, state: State) -> Epochs:
    return _fixed_rate(objective, state, MOMENTUM)


def adaptive_rate(objective: Objective, state: State) -> Epochs:
    """The rate is × 1.05 when the error falls. A step that raises it is undone, and it is × 0.7."""
    rate, gradient = stable_rate(objective, state), objective.gradient(state)
    while True:
        trial = objective.at(state.weights - rate * gradient)
        if objective.loss(trial) < objective.loss(state):
            state, gradient, rate = trial, objective.gradient(trial), rate * 1.05
        else:
            rate *= 0.7
        yield state


def rprop(objective: Objective, state: State) -> Epochs:
    """Riedmiller and Braun: each weight has a step of its own, and follows the gradient's sign."""
    steps, before = np.full(objective.size, 0.07), np.zeros(objective.size)
    while True:
        signs = np.sign(objective.gradient(state))
        agreement = signs * before
        steps = np.minimum(steps * np.where(agreement < 0, 0.5, 1 + 0.2 * agreement), 50)
        before = np.where(agreement < 0, 0, signs)
        state = objective.at(state.weights - before * steps)
        yield state


def line_search(
    objective: Objective, state: State, slope: float, direction: Array, step: float, flatness: float
) -> tuple[State, Array] | None:
    """A lower state along `direction` and its gradient, by the strong Wolfe conditions.

    `flatness` is the share of the starting `slope` that may remain. None if nothing is lower.
    """
    if not slope < 0:
        return None
    start = objective.loss(state)
    low, low_loss, low_slope, high, high_loss = 0.0, start, slope, math.inf, math.inf
    found = None
    for _ in range(_LINE_SEARCH_TRIALS):
        trial = objective.at(state.weights + step * direction)
        loss = objective.loss(trial)
        if loss < low_loss and loss <= start + 1e-4 * step * slope:
            found = trial, objective.gradient(trial)
            trial_slope = float(found[1].dot(direction))
            if abs(trial_slope) <= -flatness * slope:
                break
            if (trial_slope > 0) == (high > low):
                high, high_loss = low, low_loss
            low, low_loss, low_slope = step, loss, trial_slope
        else:
            high, high_loss = step, loss
        if math.isinf(high):
            step *= 2.5
        else:  # the bottom of the parabola through both ends, kept well between them
            fall = -low_slope * (high - low)
            share = fall / (2 * (high_loss - low_loss + fall)) if fall > 0 else 0.5
            step = low + (high - low) * min(0.9, max(0.1, share))
    return found


def conjugate_gradient(objective: Objective, state: State) -> Epochs:
    """Polak and Ribière's, restarted whenever the direction stops leading down."""
    gradient = objective.gradient(state)
    direction, step = -gradient, 1.0
    slope = float(gradient.dot(direction))
    while found := line_search(objective, state, slope, direction, step, 0.1):
        fall = objective.loss(state) - objective.loss(found[0])
        before, (state, gradient) = gradient, found
        yield state
        share = max(0.0, gradient.dot(gradient - before) / before.dot(before))
        direction = share * direction - gradient
        if gradient.dot(direction) >= 0:
            direction = -gradient
        slope = float(gradient.dot(direction))
        step = -2 * fall / slope if slope else 0.0


def _quasi_newton(
    objective: Objective, state: State, turn: Callable[[Array, Array, Array], Array]
) -> Epochs:
    """`turn(step, change of gradient, gradient)` learns from a step and gives a direction."""
    gradient = objective.gradient(state)
    direction = -gradient
    while found := line_search(objective, state, gradient.dot(direction), direction, 1.0, 0.9):
        step, change = found[0].weights - state.weights, found[1] - gradient
        state, gradient = found
        yield state
        direction = turn(step, change, gradient) if step.dot(change) > 1e-100 else -gradient


def bfgs(objective: Objective, state: State) -> Epochs:
    inverse = np.eye(objective.size)  # of the Hessian

    def turn(step: Array, change: Array, gradient: Array) -> Array:
        curvature, image = step.dot(change), inverse.dot(change)
        half = ((1 + change.dot(image) / curvature) / 2 * step - image) / curvature
        inverse[:] += np.array([half, step]).T.dot(np.array([step, half]))
        return -inverse.dot(gradient)

    return _quasi_newton(objective, state, turn)


def lbfgs(objective: Objective, state: State) -> Epochs:
    """Nocedal's two-loop recursion over the last ten steps."""
    memory: deque[tuple[Array, Array, float]] = deque(maxlen=_LBFGS_MEMORY)

    def turn(step: Array, change: Array, gradient: Array) -> Array:
        memory.append((step, change, step.dot(change)))
        direction, shares = -gradient, []
        for old_step, old_change, curvature in reversed(memory):
            shares.append(old_step.dot(direction) / curvature)
            direction -= shares[-1] * old_change
        direction *= step.dot(change) / change.dot(change)
        for (old_step, old_change, curvature), share in zip(memory, reversed(shares)):
            direction += (share - old_change.dot(direction) / curvature) * old_step
        return direction

    return _quasi_newton(objective, state, turn)


def _factorised(normal: Array, diagonal: Array) -> Array | None:
    """The Cholesky factor of `normal` with `diagonal` added, or None if rounding leaves it none."""
    matrix = normal.copy()
    matrix.ravel()[:: len(matrix) + 1] += diagonal
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    return None if failed else factor


def levenberg_marquardt(
    objective: Objective, state: State, reweigh: Callable[[State, Array], None] | None = None
) -> Epochs:
    """Gauss-Newton steps, damped more after a failure and less after a success."""
    damping = 0.1 * objective.count
    while True:
        normal = objective.normal_matrix(state)
        if reweigh:
            reweigh(state, normal)
        loss, gradient = objective.loss(state), objective.count * objective.gradient(state)
        while True:
            diagonal = objective.decay * objective.stiffness + damping * (objective.stiffness + 0.1)
            factor = _factorised(normal, diagonal)
            if factor is not None:
                trial = objective.at(state.weights - lapack.dpotrs(factor, gradient, lower=True)[0])
                if objective.loss(trial) < loss:
                    break
            damping *= 4
            if damping > _MOST_DAMPING:
                return
        state, damping = trial, max(damping / 3, 1e-15)
        yield state


def effective_weights(objective: Objective, normal: Array) -> float | None:
    """How many of the weights the data determine, rather than the decay."""
    prior = objective.decay * objective.stiffness
    factor = _factorised(normal, prior)
    if factor is None:
        return None
    inverse = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return objective.size - float(np.einsum("ij,ij->j", inverse, inverse).dot(prior))


def bayesian(objective: Objective, state: State) -> Epochs:
    """Levenberg-Marquardt, with the decay set by MacKay's evidence (Foresee and Hagan, 1997)."""
    observations = objective.count * objective.outputs
    objective.decay = _FIRST_DECAY
    epochs = itertools.count()

    def reweigh(state: State, normal: Array) -> None:
        if next(epochs) < _FIRST_EPOCHS:
            return
        used = effective_weights(objective, normal)
        if used is not None and state.penalty > 0 and 0 < used < observations:
            decay = (state.squares / (observations - used)) / (state.penalty / used)
            objective.decay = min(max(decay, _LEAST_DECAY), _MOST_DECAY)

    return levenberg_marquardt(objective, state, reweigh)


TRAINERS: dict[str, Trainer] = {
    trainer.__name__: trainer
    for trainer in (
        gradient_descent,
        momentum,
        adaptive_rate,
        rprop,
        conjugate_gradient,
        bfgs,
        lbfgs,
        levenberg_marquardt,
        bayesian,
    )
}
