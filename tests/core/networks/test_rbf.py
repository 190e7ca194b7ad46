import numpy as np
import pytest
from network_samples import field, learned, positions, samples_of, share_left

from datumfit.core.errors import SettingError
from datumfit.core.networks.entries import RBF
from datumfit.core.networks.normalized import TrainingSet

RIDGE = 1e-4


def design(inputs, centres, spread):
    distances = np.linalg.norm(inputs[:, None] - centres, axis=2)
    return np.column_stack([0.5 ** np.square(distances / spread), np.ones(len(inputs))])


def by_brute_force(inputs, values, weights, spread, neurons):
    """Adds each neuron by refitting with every candidate. Yields the centres and output weights."""

    def refit(rows):
        units = design(inputs, inputs[rows], spread)
        normal = units.T * weights @ units + np.diag([RIDGE] * len(rows) + [0])
        solution = np.linalg.solve(normal, units.T * weights @ values)
        misses = weights @ np.square(units @ solution - values).sum(axis=1)
        return misses + RIDGE * np.square(solution[:-1]).sum(), solution

    rows = []
    for _ in range(neurons):
        others = [row for row in range(len(inputs)) if row not in rows]
        rows.append(min(others, key=lambda row: refit([*rows, row])[0]))
        yield inputs[rows], refit(rows)[1]


def test_growth_matches_refitting_with_every_candidate():
    inputs, probes = positions(30), positions(10, seed=1)
    sigma = np.random.RandomState(2).uniform(0.01, 0.03, 30)
    surface = learned(RBF, samples_of(inputs, sigma=sigma), spread=6000, neurons=7).surface
    weights = sigma**-2 / np.mean(sigma**-2)
    *_, (centres, solution) = by_brute_force(inputs, field(inputs), weights, 6000, 7)
    assert surface.predict(probes) == pytest.approx(
        design(probes, centres, 6000) @ solution, abs=1e-8
    )


def test_the_search_surface_matches_a_refit_for_each_pair_and_fold():
    samples = samples_of(positions(24))
    result = learned(RBF, samples, spread_step=12_000, least_neurons=2, most_neurons=4)
    training = TrainingSet.of(samples, RBF.own_settings({}))
    inputs, values, folds = training.samples.inputs, training.samples.values, training.folds(10)
    spreads = result.traces["spreads"]
    squares = np.zeros((len(spreads), 4))
    for index, spread in enumerate(spreads):
        for out in (folds == fold for fold in range(10)):
            growth = by_brute_force(inputs[~out], values[~out], np.ones((~out).sum()), spread, 4)
            for size, (centres, solution) in enumerate(growth):
                misses = design(inputs[out], centres, spread) @ solution - values[out]
                squares[index, size] += np.square(misses).sum()
    errors = np.sqrt(squares[:, 1:] / 24)
    assert spreads[:2] == pytest.approx([12_000, 24_000])
    assert result.traces["errors"] == pytest.approx(errors, rel=1e-6)
    row, column = np.unravel_index(errors.argmin(), errors.shape)
    assert result.details == {"Spread (m)": pytest.approx(spreads[row]), "Neurons": column + 2}


def test_growth_stops_at_the_first_size_that_meets_the_goal():
    samples = samples_of(positions(60))

    def error(result):
        return np.linalg.norm(result.surface.predict(samples.inputs) - samples.values) / np.sqrt(60)

    stopped = learned(RBF, samples, spread=8000, neurons=50, goal=0.02)
    one_fewer = learned(RBF, samples, spread=8000, neurons=stopped.details["Neurons"] - 1)
    assert error(stopped) <= 0.02 < error(one_fewer)


def test_many_points_share_a_limited_set_of_centres():
    result = learned(RBF, samples_of(positions(6000)), most_neurons=30)
    assert result.details["Neurons"] <= 30
    assert share_left(result.surface) < 0.01


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"spread_step": 1}, "longer step"),
        ({"least_neurons": 9, "most_neurons": 3}, "fewest neurons"),
        ({"neurons": 501}, "from 1 to 500"),
    ],
)
def test_impossible_searches_are_refused(settings, message):
    with pytest.raises(SettingError, match=message):
        learned(RBF, samples_of(positions(20)), **settings)
