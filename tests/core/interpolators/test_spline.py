from dataclasses import replace

import numpy as np
import pytest
from network_samples import CORNER, field, positions, samples_of
from scipy.interpolate import RBFInterpolator

from datumfit.core.interpolators import spline
from datumfit.core.numerics import lengths, rms
from datumfit.core.progress import SILENT

PROBES = positions(200, 9)


def learn(samples, exact=False):
    return spline.learn(samples, {"exact": exact}, SILENT)


def noisy(count, sigma=0.02):
    inputs = positions(count)
    return samples_of(inputs, field(inputs) + np.random.RandomState(1).normal(0, sigma, (count, 2)))


def test_the_exact_spline_is_scipys():
    samples = noisy(60)
    expected = RBFInterpolator(samples.inputs - CORNER, samples.values)(PROBES - CORNER)
    assert np.abs(learn(samples, True).surface.formula(PROBES) - expected).max() < 1e-6


@pytest.mark.parametrize("sigma", [None, np.linspace(0.01, 0.04, 61)])
def test_the_smoothing_spline_is_scipys_for_the_same_smoothing(sigma):
    samples = replace(noisy(61), sigma=sigma)
    surface = learn(samples).surface
    # A point's residual is its smoothing times its weight; SciPy's kernel is half of ours.
    residuals = samples.values - surface.formula(samples.inputs)
    smoothing, length = residuals[:, 0] / surface.weights[:, 0] / 2, surface.kernel.length
    variances = np.ones(61) if sigma is None else sigma**2
    assert smoothing / variances == pytest.approx(smoothing[0] / variances[0], rel=1e-5)
    peer = RBFInterpolator((samples.inputs - CORNER) / length, samples.values, smoothing=smoothing)
    assert np.abs(surface.formula(PROBES) - peer((PROBES - CORNER) / length)).max() < 1e-7


@pytest.mark.parametrize("count", [200, 1000])
def test_the_planted_noise_is_found_and_filtered(count):
    learned = learn(noisy(count))
    assert learned.details["Noise (m)"] == pytest.approx(0.02, rel=0.2)
    assert lengths(learned.surface.formula(PROBES) - field(PROBES)).mean() < 0.016


def test_fold_predictions_match_refits():
    samples, folds = noisy(800), np.arange(800) % 4
    claimed = learn(replace(samples, folds=folds)).fold_predictions
    refitted = np.empty_like(claimed)
    for out in (folds == fold for fold in range(4)):
        surface = learn(samples_of(samples.inputs[~out], samples.values[~out])).surface
        refitted[out] = surface.formula(samples.inputs[out])
    assert rms(claimed - samples.values) == pytest.approx(rms(refitted - samples.values), rel=0.03)
