from dataclasses import replace

import numpy as np
import pytest
from network_samples import CORNER, WIDTH, field, positions, samples_of
from scipy.interpolate import RBFInterpolator
from scipy.linalg import null_space
from scipy.spatial.distance import cdist
from surveys import check_mask, read_pairs

from datumfit.core import CommonPoints, fit
from datumfit.core.folds import assign_folds
from datumfit.core.interpolators import collocation
from datumfit.core.interpolators.drift import Drift, as_complex
from datumfit.core.interpolators.equations import Equations
from datumfit.core.interpolators.kernels import HirvonenSum
from datumfit.core.interpolators.patches import cover
from datumfit.core.interpolators.spectrum import Spectrum
from datumfit.core.interpolators.variances import Estimate, Field
from datumfit.core.numerics import lengths, rms
from datumfit.core.progress import SILENT

PROBES = CORNER + WIDTH * (0.05 + 0.9 * np.random.RandomState(9).rand(300, 2))


def learn(samples, exact=False):
    return collocation.learn(samples, {"exact": exact}, SILENT)


def noisy(inputs, sigma=0.005, outputs=2):
    random = np.random.RandomState(1)
    return field(inputs, outputs) + sigma * random.normal(size=(len(inputs), outputs))


def error(samples, truth=None):
    truth = field(PROBES, samples.values.shape[1]) if truth is None else truth
    return lengths(learn(samples).surface.formula(PROBES) - truth).mean()


def hirvonen(squares, scales, variances):
    return sum(v / (1 + squares / s**2) for s, v in zip(scales, variances))


def test_the_equations_give_the_textbook_prediction():
    inputs, scales, variances = positions(40), np.array([900.0, 8000]), np.array([0.1, 1])
    values, noise, drift = (
        as_complex(noisy(inputs)),
        np.linspace(0.01, 0.1, 40),
        Drift.at(inputs, 2),
    )
    kernel, priors = HirvonenSum(scales, variances), np.array([np.inf, 0.3])
    surface = Equations(inputs, kernel, noise, drift, drift.powers(), priors).surface(
        values, SILENT
    )

    everywhere = np.vstack([inputs, PROBES])
    z = (everywhere - drift.centre) @ [[1], [1j]] / drift.reach
    covariance = hirvonen(cdist(everywhere, inputs, "sqeuclidean"), scales, variances)
    covariance = covariance + 0.3 * z**2 @ (z[:40] ** 2).conj().T
    design, inverse = np.hstack([z**0, z]), np.linalg.inv(covariance[:40] + np.diag(noise))
    weighted = design[:40].conj().T @ inverse
    trend = design @ np.linalg.solve(weighted @ design[:40], weighted @ values)
    expected = trend[40:] + covariance[40:] @ inverse @ (values - trend[:40])
    assert np.abs(as_complex(surface.formula(PROBES)) - expected).max() < 1e-9


def test_the_variances_maximise_the_restricted_likelihood_times_the_prior():
    inputs = positions(60)
    values, basis = 5 * noisy(inputs, 0.02, 1), np.ones((60, 1))
    spectrum, held = Spectrum.suiting(inputs, WIDTH / 2), np.ones(60, dtype=bool)
    given = Field(inputs, values, np.ones(60), held, basis, np.empty((60, 0)))
    estimate = Estimate(given, spectrum, np.ones(60))
    for _ in range(4):
        estimate.refine(cover(inputs), SILENT)
    contrasts, squares = null_space(basis.T), cdist(inputs, inputs, "sqeuclidean")

    def cost(logs):
        covariance = hirvonen(squares, spectrum.lengths, np.exp(logs))
        covariance = contrasts.T @ (covariance + np.exp(logs[-3:-1]).sum() * np.eye(60)) @ contrasts
        seen, offset = contrasts.T @ values[:, 0], logs - spectrum.mean
        likelihood = np.linalg.slogdet(covariance)[1] + seen @ np.linalg.solve(covariance, seen)
        return likelihood + offset @ spectrum.precision @ offset

    found = estimate.log_variances
    steps = 0.02 * np.vstack([np.eye(len(found)), -np.eye(len(found))])
    assert cost(found) < min(cost(found + step) for step in steps)


@pytest.mark.parametrize("covariance", ["exponential", "matern", "gaussian"])
def test_it_comes_close_to_kriging_with_the_true_covariance(covariance):
    errors = []
    for seed in range(4):
        random, inputs = np.random.RandomState(seed), positions(120, seed)
        r = cdist(*[np.vstack([inputs, PROBES])] * 2) / 4000
        shapes = {"exponential": 1, "matern": 1 + r, "gaussian": np.exp(r - r * r)}
        signal = 0.01 * (shapes[covariance] * np.exp(-r) + 1e-9 * np.eye(len(r)))
        truth = np.linalg.cholesky(signal) @ random.normal(size=(len(r), 2))
        values = truth[:120] + random.normal(0, 0.01, (120, 2))
        best = signal[120:, :120] @ np.linalg.solve(signal[:120, :120] + 1e-4 * np.eye(120), values)
        ours = error(samples_of(inputs, values), truth[120:])
        errors.append((ours, lengths(best - truth[120:]).mean()))
    ours, least = np.mean(errors, axis=0)
    assert ours < 1.12 * least


@pytest.mark.parametrize("outputs", [1, 2, 3])
def test_the_planted_noise_is_found_and_filtered(outputs):
    inputs = positions(200)
    samples = samples_of(inputs, noisy(inputs, 0.01, outputs))
    assert learn(samples).details["Noise (m)"] == pytest.approx(0.01, rel=0.25)
    assert error(samples) < 0.005 * np.sqrt(outputs)


def test_gaussian_noise_is_not_taken_for_short_waves():
    inputs = positions(400)
    learned = learn(samples_of(inputs, noisy(inputs, 0.01) - field(inputs)))
    assert learned.details["Noise (m)"] == pytest.approx(0.01, rel=0.1)
    assert rms(learned.surface.formula(inputs)) < 0.003


@pytest.mark.parametrize("size", [0.05, 0.5, 500])
def test_blunders_that_were_left_in_do_little_harm(size):
    inputs = positions(80)
    values = noisy(inputs)
    clean = error(samples_of(inputs, values))
    values[:4] += size * np.array([[1, 0], [0, -1], [-0.7, 0.7], [0.7, 0.7]])
    assert error(samples_of(inputs, values)) < 1.3 * clean
    assert learn(samples_of(inputs, values)).details["Points weighted down"] >= 3


def test_a_held_point_is_not_weighted_down():
    inputs = positions(60)
    values = noisy(inputs)
    values[0] += 0.1
    free = samples_of(inputs, values)
    pulls = [
        (learn(samples).surface.formula(inputs[:1]) - field(inputs[:1])).mean()
        for samples in (free, replace(free, held=np.arange(60) == 0))
    ]
    assert abs(pulls[0]) < 0.01 < 0.03 < pulls[1]


def test_stated_sigmas_are_weights():
    inputs, sigma = positions(80), np.tile([0.002, 0.03], 40)
    values = noisy(inputs, sigma[:, None])
    assert error(samples_of(inputs, values, sigma)) < 0.8 * error(samples_of(inputs, values))


def test_marks_a_few_metres_apart_that_disagree_make_no_waves():
    stations, random = positions(60), np.random.RandomState(2)
    inputs = np.vstack([stations, stations[:15] + random.normal(0, 3, (15, 2))])
    values = noisy(inputs)
    values[60:] += random.normal(0, 0.1, (15, 2))
    alone = error(samples_of(stations, values[:60]))
    assert error(samples_of(inputs, values)) < 1.5 * alone


def test_a_step_between_two_adjustments_is_followed():
    def stepped(places):
        return field(places) + (places[:, :1] > CORNER[0] + WIDTH / 2) * [1.0, -0.5]

    inputs = positions(400)
    values = noisy(inputs) + stepped(inputs) - field(inputs)
    spline = RBFInterpolator(inputs - CORNER, values)(PROBES - CORNER)
    assert (
        error(samples_of(inputs, values), stepped(PROBES))
        < lengths(spline - stepped(PROBES)).mean()
    )


@pytest.mark.parametrize(("count", "exact"), [(320, False), (320, True), (900, False)])
def test_fold_predictions_match_refits(count, exact):
    inputs = positions(count)
    samples = samples_of(inputs, noisy(inputs, 0.01) + 0.03 * np.sin(inputs / 700))
    folds = assign_folds(inputs, samples.groups, 4, 0)
    claimed = learn(replace(samples, folds=folds), exact).fold_predictions
    refitted = np.empty_like(claimed)
    for out in (folds == fold for fold in range(4)):
        surface = learn(samples_of(inputs[~out], samples.values[~out]), exact).surface
        refitted[out] = surface.formula(inputs[out])
    assert rms(claimed - samples.values) == pytest.approx(rms(refitted - samples.values), rel=0.07)


def test_few_points_are_cross_validated_by_refits():
    samples = replace(samples_of(positions(50)), folds=np.arange(50) % 5)
    assert learn(samples).fold_predictions is None


def test_finland_is_fitted_better_than_by_a_thin_plate_spline():
    _, source, target = read_pairs("finland.csv")
    errors = []
    for seed in range(50, 54):
        check = check_mask(len(source), 60, seed)
        points = CommonPoints.horizontal(source[~check], target[~check])
        ours = fit(points, "collocation", screen=False).model.transform(source[check])
        spline = RBFInterpolator(source[~check] / 1e5, target[~check])(source[check] / 1e5)
        errors.append([lengths(each - target[check]).mean() for each in (ours, spline)])
    ours, spline = np.mean(errors, axis=0)
    assert ours < 0.97 * spline
