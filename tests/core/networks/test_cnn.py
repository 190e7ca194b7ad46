import numpy as np
import pytest
from network_samples import field, learned, positions, samples_of, share_left
from scipy.signal import correlate

from datumfit.core.errors import SettingError
from datumfit.core.networks.convolution import Cnn, Pass, draw, starting_layers
from datumfit.core.networks.entries import CNN, GRNN


@pytest.fixture
def layers():
    generator = np.random.RandomState(0)
    return [
        layer + generator.normal(0, 0.1, layer.shape) for layer in starting_layers(2, generator)
    ]


@pytest.fixture(scope="module")
def briefly_trained():
    return learned(CNN, samples_of(positions(100)), epochs=8)


def test_the_spot_is_centred_on_the_position():
    image = draw(np.array([[10.3, 17.8]]))[0, :, :, 0]
    assert image.shape == (28, 28)
    centre = [np.average(np.arange(28), weights=image.sum(axis=axis)) for axis in (0, 1)]
    assert centre == pytest.approx([10.3, 17.8], abs=1e-4)


def test_the_forward_pass_matches_scipys_convolution(layers):
    images = np.random.RandomState(1).rand(1, 28, 28, 3)
    maps = images[..., 1]
    for kernels, biases in (layers[:2], layers[2:4]):
        sums = [correlate(maps, kernel.reshape(-1, 5, 5), "valid")[0] for kernel in kernels]
        units = np.tanh(np.array(sums) + biases[:, :, None])
        maps = units.reshape(len(units), units.shape[1] // 2, 2, -1, 2).max(axis=(2, 4))
    expected = layers[6] @ np.tanh(layers[4] @ maps.reshape(-1, 1) + layers[5]) + layers[7]
    assert Pass(layers, images).outputs[:, 1] == pytest.approx(expected[:, 0])


def test_applying_gives_the_outputs_of_training_and_the_same_bits_in_any_batch(layers):
    network = Cnn(np.zeros(2), 1.0, tuple(layers))
    inputs = np.random.RandomState(1).uniform(-20, 20, (101, 2))
    outputs = network.predict(inputs)
    assert outputs == pytest.approx(Pass(layers, draw(network.pixels(inputs))).outputs.T, abs=1e-12)
    for size in (1, 3, 50):
        parts = [network.predict(inputs[start : start + size]) for start in range(0, 101, size)]
        np.testing.assert_array_equal(np.vstack(parts), outputs)


def test_every_layers_gradient_matches_finite_differences(layers):
    generator = np.random.RandomState(1)
    images, targets = draw(generator.uniform(3, 24, (3, 2))), generator.normal(size=(2, 3))
    forward = Pass(layers, images)
    for layer, gradient in zip(layers, forward.gradients(forward.outputs - targets)):
        for index in generator.randint(layer.size, size=12):
            losses = []
            for move in (1e-6, -2e-6, 1e-6):
                layer.flat[index] += move
                losses.append(np.square(Pass(layers, images).outputs - targets).sum() / 2)
            assert gradient.flat[index] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-6)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_training_stops_at_the_goal(optimizer):
    result = learned(CNN, samples_of(positions(100)), goal=0.05, optimizer=optimizer)
    errors = result.traces["errors"]
    assert errors[-1] <= 0.05 < errors[:-1].min()
    assert result.details["Epochs"] == len(errors)


def test_resuming_carries_on_from_the_saved_weights(briefly_trained):
    saved = briefly_trained.surface
    before = share_left(saved)
    resumed = learned(CNN, samples_of(positions(100)[:90]), epochs=8, resume=saved)
    assert resumed.traces["errors"][0] < briefly_trained.traces["errors"][0] / 3
    assert share_left(resumed.surface) < before == share_left(saved)


def test_resuming_from_an_unsuitable_model_is_refused(briefly_trained):
    inputs, saved = positions(20), briefly_trained.surface
    with pytest.raises(SettingError, match="another area.*P"):
        learned(CNN, samples_of(inputs + 50_000), resume=saved)
    with pytest.raises(SettingError, match="another job"):
        learned(CNN, samples_of(inputs, field(inputs, 1)), resume=saved)
    with pytest.raises(SettingError, match="fitted with the CNN"):
        learned(CNN, samples_of(inputs), resume=learned(GRNN, samples_of(inputs)).surface)
