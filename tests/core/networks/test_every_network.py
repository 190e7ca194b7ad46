"""What all four networks promise."""

import json
from dataclasses import replace

import numpy as np
import pytest
from network_samples import CORNER, WIDTH, field, learned, positions, samples_of, share_left

from datumfit.core.errors import CancelledError, SettingError
from datumfit.core.networks.entries import BP, GRNN, METHODS, NORMALIZERS, RBF
from datumfit.core.progress import Progress
from datumfit.core.storage import from_data, to_data

QUICK = {"bp": {"hidden": 8, "restarts": 2, "epochs": 30}, "cnn": {"epochs": 30}}


@pytest.fixture(params=METHODS, ids=lambda method: method.id)
def method(request):
    return request.param


def quickly(method, samples, **settings):
    return learned(method, samples, **{**QUICK.get(method.id, {}), **settings})


@pytest.mark.parametrize("outputs", [1, 2, 3])
def test_learns_a_planted_field_and_gives_each_row_the_same_bits_in_any_batch(method, outputs):
    inputs = positions(150)
    surface = quickly(method, samples_of(inputs, field(inputs, outputs))).surface
    assert share_left(surface, outputs) < 0.15

    probes = CORNER + WIDTH * np.random.RandomState(1).uniform(-0.5, 1.5, (203, 2))
    whole = surface.predict(probes)
    assert np.array_equal(whole[:40], np.vstack([surface.predict(p[None]) for p in probes[:40]]))
    assert np.array_equal(whole[::-3], surface.predict(probes[::-3]))
    assert np.array_equal(whole, surface.predict(np.asfortranarray(probes)))
    assert surface.predict(probes[:0]).shape == (0, outputs)

    reloaded = from_data(json.loads(json.dumps(to_data(surface))))
    assert np.array_equal(whole, reloaded.predict(probes))


@pytest.mark.parametrize("normalizer", NORMALIZERS)
def test_learns_with_any_normalizer(method, normalizer):
    surface = quickly(method, samples_of(positions(100)), normalizer=normalizer).surface
    # These three stretch one axis seventeenfold here, so that much of the field is lost.
    stretched = normalizer in ("maximize", "median", "statistical_column")
    assert share_left(surface) < (0.9 if stretched else 0.25)
    assert np.isfinite(surface.predict(np.array([[1e300, -1e300], [0, 0]]))).all()


def test_the_order_of_the_points_changes_nothing(method):
    inputs, probes = positions(40), positions(20, seed=1)
    first, second = (quickly(method, samples_of(rows)).surface for rows in (inputs, inputs[::-1]))
    assert np.array_equal(first.predict(probes), second.predict(probes))


@pytest.mark.parametrize("method", [GRNN, RBF, BP], ids=lambda method: method.id)
def test_turning_and_shifting_the_frame_only_turns_the_surface(method):
    turn = np.array([[0.6, 0.8], [-0.8, 0.6]])
    inputs, probes = positions(40), positions(20, seed=1)
    plain = quickly(method, samples_of(inputs)).surface
    turned = quickly(method, samples_of(inputs @ turn + 1e5, field(inputs) @ turn)).surface
    assert turned.predict(probes @ turn + 1e5) == pytest.approx(
        plain.predict(probes) @ turn, abs=1e-5
    )


def test_a_large_sigma_keeps_a_bad_point_from_pulling_the_surface(method):
    inputs = positions(80)
    values, sigma = field(inputs), np.full(80, 0.01)
    values[0] += 1
    sigma[0] = 10
    surface = quickly(method, samples_of(inputs, values, sigma)).surface
    assert np.abs(surface.predict(inputs[:1]) - field(inputs[:1])).max() < 0.3
    assert share_left(surface) < 0.25


@pytest.mark.parametrize("layout", ["line", "one site", "fewest", "nothing left"])
def test_degenerate_points_give_a_finite_surface_near_their_values(method, layout):
    inputs = positions(method.least_points if layout == "fewest" else 12)
    if layout == "line":
        inputs[:, 1] = CORNER[1]
    if layout == "one site":
        inputs[:] = inputs[0]
    values = field(inputs) * (layout != "nothing left")
    settings = {"epochs": 20} if method.id in QUICK else {}
    predicted = learned(method, samples_of(inputs, values), **settings).surface.predict(inputs)
    assert np.abs(predicted - values).max() <= np.ptp(values, axis=0).max() + 1e-9


def test_progress_rises_to_one_and_cancelling_stops_the_work(method):
    samples, shares = samples_of(positions(40)), []
    settings = {"epochs": 10} if method.id in QUICK else {}
    learned(method, samples, Progress(shares.append), **settings)
    assert np.diff(shares).min() > -1e-12
    assert shares[-1] == pytest.approx(1)
    assert len(shares) > 5

    shares.clear()
    with pytest.raises(CancelledError):
        learned(method, samples, Progress(shares.append, lambda: len(shares) == 3), **settings)


def test_the_samples_are_left_alone(method):
    samples = samples_of(positions(20))
    before = replace(samples, inputs=samples.inputs.copy(), values=samples.values.copy())
    quickly(method, samples)
    assert np.array_equal(samples.inputs, before.inputs)
    assert np.array_equal(samples.values, before.values)


def test_an_empty_min_max_range_is_refused(method):
    with pytest.raises(SettingError, match="must rise"):
        quickly(method, samples_of(positions(9)), normalizer="min_max", range_low=1, range_high=0)
