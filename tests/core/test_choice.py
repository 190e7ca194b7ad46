"""What `auto` returns, and that its figures are honest."""

import numpy as np
import pytest
from planted import ORIGIN, distorted, heights, helmert, noisy_helmert, scattered, spatial
from scipy import stats
from surveys import check_mask, read_pairs

from datumfit.core import CommonPoints, compare, fit, with_method
from datumfit.core.estimation import Recipe
from datumfit.core.pattern import chance_of_pattern
from datumfit.core.problem import set_up
from datumfit.core.verdict import verdict


def test_helmert_and_noise_give_helmert():
    surveys = [noisy_helmert(count, 100 + seed) for count in (8, 15, 40, 100) for seed in range(8)]
    methods = [fit(CommonPoints.horizontal(*survey)).method for survey in surveys]
    assert methods.count("helmert") >= 0.9 * len(methods)


def test_distortion_gives_a_surface_and_says_why():
    result = fit(distorted(60))
    assert result.model.parts[0].correction is not None
    assert "% better than Helmert" in result.summary


def test_an_affine_truth_gives_the_affine():
    source, target = noisy_helmert(40, 0)
    target[:, 0] += 1e-4 * (source[:, 1] - ORIGIN[1])
    assert fit(CommonPoints.horizontal(source, target)).method == "affine"


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_a_small_site_keeps_to_the_simplest_trend(count):
    source, target = noisy_helmert(count, count, size=200)
    assert fit(CommonPoints.horizontal(source, target)).method == "helmert"
    up = np.arange(count) * 3.0
    lower = up - 30 + (target - helmert(source))[:, 0]
    assert fit(CommonPoints.height(source, up, lower)).method == "constant"


def test_a_small_site_takes_its_radius_from_students_t():
    xy, differences = scattered(4, np.random.RandomState(0), 200), np.array([0.01, 0, 0.03, 0.02])
    model = fit(CommonPoints.height(xy, np.zeros(4), differences), "constant").model
    prediction_interval = stats.t.ppf(0.975, 3) * differences.std(ddof=1) * np.sqrt(1 + 1 / 4)
    assert model.uncertainty(xy) == pytest.approx(prediction_interval)


def test_the_pattern_test_has_its_stated_rate_of_false_alarms():
    def chance(points):
        (problem,) = set_up(points, "helmert", {}, None).problems
        adjustment = Recipe.of(problem, "helmert", {}).estimate().adjustment
        return chance_of_pattern(adjustment, problem.flat, np.arange(len(points)))

    chances = [chance(CommonPoints.horizontal(*noisy_helmert(10, seed))) for seed in range(100)]
    assert stats.kstest(chances, "uniform").pvalue > 0.01
    assert chance(distorted(30)) < 0.001


def test_compare_ranks_by_the_cross_validated_error():
    fits = compare(distorted(40))
    errors = [each.expected_error for each in fits]
    assert errors == sorted(errors)
    assert {"helmert", "grnn", "rbf", "bp", "collocation", "spline", "tin"} <= {
        f.method for f in fits
    }


def test_compare_ranks_bursa_wolf_beside_composed_models():
    points = spatial(20, source_crs="EPSG:32635", target_crs="EPSG:23035")
    assert {"bursa_wolf", "helmert", "collocation"} <= {each.method for each in compare(points)}


def test_a_method_picked_from_the_ranking_is_that_method():
    points = distorted(30)
    picked, alone = with_method(fit(points), "spline"), fit(points, "spline")
    assert np.array_equal(
        picked.model.transform(points.source), alone.model.transform(points.source)
    )


@pytest.mark.parametrize("make", [distorted, heights, spatial])
def test_check_points_touch_nothing(make):
    check = np.arange(40) % 4 == 0
    points, spoiled = make(40, check=check), make(40, check=check)
    spoiled.target[check, -1] += 700
    spoiled.source[check, 0] += 90_000
    first, second = fit(points), fit(spoiled)
    assert first.expected_error == second.expected_error
    for measure in ("transform", "uncertainty"):
        assert np.array_equal(*(getattr(f.model, measure)(points.source) for f in (first, second)))


def test_marks_beside_each_other_do_not_flatter_the_error():
    points = distorted(30)
    twins = [np.vstack([side, side + 2]) for side in (points.source, points.target)]
    doubled = fit(CommonPoints.horizontal(*twins), "spline")
    assert doubled.expected_error > 0.7 * fit(points, "spline").expected_error


def test_the_tolerance_verdict_counts_cross_validated_and_check_errors():
    source, target = noisy_helmert(30, 0)
    check = np.arange(30) < 5
    part = fit(CommonPoints.horizontal(source, target, check=check), "helmert").parts[0]
    assert verdict(part, 0.05).passed
    assert not verdict(part, 0.01).passed
    target[check] += 0.2
    part = fit(CommonPoints.horizontal(source, target, check=check), "helmert").parts[0]
    assert "0 of 5 check errors" in verdict(part, 0.05).text


def test_finland_with_74_points():
    ids, source, target = read_pairs("finland.csv")
    check = check_mask(len(ids), 74)
    points = CommonPoints.horizontal(source, target, "EPSG:2393", "EPSG:3067", check=check)
    parts = {method: fit(points, method).parts[0] for method in ("helmert", "grnn", "auto")}
    assert parts["helmert"].check_error.rmse == pytest.approx(1.2, abs=0.1)
    assert parts["grnn"].check_error.rmse < 0.30
    assert parts["auto"].check_error.rmse < 0.13
