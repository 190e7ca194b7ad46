import tracemalloc

import numpy as np
import pytest
from network_samples import field, learned, positions, samples_of, share_left

from datumfit.core.networks.entries import GRNN
from datumfit.core.networks.grnn import Grnn, LeaveOneOut
from datumfit.core.networks.normalized import TrainingSet


@pytest.mark.parametrize("count", [30, 900])
def test_matches_the_formula_with_a_spread_in_metres(count):
    inputs, probes = positions(count), positions(50, seed=1)
    sigma = np.random.RandomState(2).uniform(0.01, 0.1, count)
    surface = learned(GRNN, samples_of(inputs, sigma=sigma), spread=700).surface
    weights = 0.5 ** (np.square(probes[:, None] - inputs).sum(axis=2) / 700**2) / sigma**2
    expected = weights @ field(inputs) / weights.sum(axis=1, keepdims=True)
    assert surface.predict(probes) == pytest.approx(expected, abs=1e-10)


def test_far_away_it_gives_the_nearest_points_value():
    inputs = positions(30)
    surface = learned(GRNN, samples_of(inputs), spread=100).surface
    far = inputs.mean(axis=0, keepdims=True) + [1e8, 0]
    assert surface.predict(far)[0] == pytest.approx(field(inputs)[inputs[:, 0].argmax()])


@pytest.mark.parametrize("sites", [20, 600])
def test_leave_one_out_matches_refitting_without_the_whole_site(sites):
    inputs = np.vstack([positions(sites), positions(sites) + 0.5])
    samples = samples_of(inputs, sigma=np.random.RandomState(2).uniform(0.01, 0.1, 2 * sites))
    training = TrainingSet.of(samples, GRNN.own_settings({}))
    left_out, groups = LeaveOneOut(training), training.samples.groups
    for row, closed_form in list(zip(left_out.rows, left_out.predict(0.1)))[:40]:
        kept = groups != groups[row]
        assert (~kept).sum() >= 2
        refitted = Grnn(training.inputs[kept], training.values[kept], training.weights[kept], 0.1)
        assert closed_form == pytest.approx(refitted.predict(training.inputs[[row]])[0], abs=1e-9)


def test_noise_widens_the_chosen_spread():
    inputs = positions(200)
    noisy = field(inputs) + np.random.RandomState(3).normal(0, 0.2, (200, 2))
    clean, rough = (learned(GRNN, samples_of(inputs, v)).details for v in (field(inputs), noisy))
    assert rough["Spread (m)"] > 1.5 * clean["Spread (m)"]


def test_twenty_thousand_points_need_no_matrix_of_all_pairs():
    samples = samples_of(positions(20_000))
    tracemalloc.start()
    try:
        assert share_left(learned(GRNN, samples).surface) < 0.01
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
