from itertools import islice

import numpy as np
import pytest
from network_samples import field, learned, numerical_derivative, positions, samples_of, share_left
from scipy.optimize import minimize

from datumfit.core.networks import entries
from datumfit.core.networks.entries import BP
from datumfit.core.networks.perceptron import Objective
from datumfit.core.networks.trainers import TRAINERS, effective_weights


def problem(activation="tanh", axes=2, outputs=2, count=25, decay=0.05):
    generator = np.random.RandomState(0)
    inputs = generator.normal(size=(count, axes))
    values = np.sin(inputs @ generator.normal(size=(axes, outputs)))
    objective = Objective(inputs, values, generator.uniform(0.5, 2, count), 3, activation, decay)
    return objective, generator.normal(0, 0.5, objective.size)


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
@pytest.mark.parametrize(("axes", "outputs", "count"), [(2, 1, 25), (2, 2, 1500), (3, 3, 25)])
def test_gradient_and_jacobian_match_finite_differences(activation, axes, outputs, count):
    objective, weights = problem(activation, axes, outputs, count)
    state = objective.at(weights)
    gradient = numerical_derivative(lambda w: objective.loss(objective.at(w)), weights)
    assert objective.gradient(state) == pytest.approx(gradient, abs=1e-8)
    jacobian = numerical_derivative(lambda w: objective.at(w).misses.ravel(), weights)
    assert objective.normal_matrix(state) == pytest.approx(jacobian.T @ jacobian, abs=1e-6)


def test_the_effective_number_of_weights_is_the_trace_of_the_hat_matrix():
    objective, weights = problem()
    normal = objective.normal_matrix(objective.at(weights))
    hat = np.linalg.solve(normal + np.diag(objective.decay * objective.stiffness), normal)
    assert effective_weights(objective, normal) == pytest.approx(np.trace(hat))


@pytest.mark.parametrize("trainer", entries.TRAINERS)
def test_each_trainer_ends_where_scipy_can_go_no_lower(trainer):
    objective, weights = problem(decay=0.5)
    *_, state = islice(TRAINERS[trainer](objective, objective.at(weights)), 5000)
    polished = minimize(lambda w: objective.loss(objective.at(w)), state.weights)
    assert objective.loss(state) == pytest.approx(polished.fun, rel=0.01)


def test_the_trainers_take_different_paths_and_curvature_pays():
    samples = samples_of(positions(50))
    settings = {"hidden": 6, "restarts": 1, "epochs": 40}
    ends = {
        t: learned(BP, samples, trainer=t, **settings).traces["errors"][0][-1] for t in TRAINERS
    }
    assert len(set(ends.values())) == 9
    assert ends["levenberg_marquardt"] < ends["bfgs"] < ends["momentum"] < ends["gradient_descent"]


def test_the_bayesian_trainer_does_not_fit_noise():
    inputs = positions(80)
    samples = samples_of(inputs, field(inputs) + np.random.RandomState(1).normal(0, 0.05, (80, 2)))
    settings = {"hidden": 20, "restarts": 1, "decay": 0}
    bayesian, plain = (
        share_left(learned(BP, samples, trainer=trainer, **settings).surface)
        for trainer in ("bayesian", "levenberg_marquardt")
    )
    assert bayesian < 0.15 < plain


@pytest.mark.parametrize("normalizer", ["isotropic", "min_max", "tanh"])
def test_the_goal_is_in_metres(normalizer):
    samples = samples_of(positions(50))
    result = learned(BP, samples, hidden=8, restarts=1, goal=0.03, normalizer=normalizer)
    error = np.linalg.norm(result.surface.predict(samples.inputs) - samples.values) / np.sqrt(50)
    *_, before, last = result.traces["errors"][0]
    assert last == pytest.approx(error, rel=1e-3)
    assert last <= 0.03 < before


def test_the_model_is_the_mean_of_its_restarts_and_their_spread_is_reported():
    samples = samples_of(positions(30))
    result = learned(BP, samples, hidden=4, restarts=3)
    each = np.array([member.predict(samples.inputs) for member in result.traces["members"]])
    assert result.surface.predict(samples.inputs) == pytest.approx(each.mean(axis=0))
    spread = np.sqrt(np.square(each - each.mean(axis=0)).sum() / (2 * 30))
    assert result.details["Spread over restarts (m)"] == pytest.approx(spread)
    assert spread > 0


def test_validation_gives_a_rougher_field_more_units():
    inputs = positions(200)
    ripples = np.sin(inputs[:, :1] / 2000) * np.cos(inputs[:, 1:] / 2000)
    result = learned(BP, samples_of(inputs, ripples), restarts=1, epochs=30)
    assert result.details["Hidden units"] >= 20


def test_a_third_input_is_learned_from():
    inputs = np.column_stack([positions(80), np.random.RandomState(1).uniform(0, 900, 80)])
    values = field(inputs, 1) + inputs[:, 2:] * 1e-3
    surface = learned(BP, samples_of(inputs[:60], values[:60]), hidden=8, restarts=2).surface
    assert surface.predict(inputs[60:]) == pytest.approx(values[60:], abs=0.03)
