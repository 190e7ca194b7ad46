import numpy as np
import pytest
from planted import ORIGIN, distortion, heights, helmert, noisy_helmert, scattered

from datumfit.core import CommonPoints, fit, refit


def screened(source, target, **more):
    return fit(CommonPoints.horizontal(source, target, ids=range(len(source)), **more), "helmert")


def test_one_blunder_of_50_sigma_among_six_is_named():
    found = []
    for seed in range(40):
        source, target = noisy_helmert(6, seed)
        target[0] += 0.5 * np.array([np.cos(seed), np.sin(seed)])
        found.append(screened(source, target).blunders == ["0"])
    assert np.mean(found) >= 0.95


@pytest.mark.parametrize("count", [3, 4, 5, 6, 10, 11, 30, 2000])
def test_a_point_kilometres_off_is_named_in_any_network(count):
    for seed in range(8 if count < 100 else 1):
        source, target = noisy_helmert(count, seed)
        target[1] += 6000 * np.array([np.cos(seed), np.sin(seed)])
        result = screened(source, target)
        assert result.blunders + result.suspects == ["1"]


@pytest.mark.parametrize("count", [8, 12, 30, 100])
def test_noise_is_seldom_flagged(count):
    flagged = [len(screened(*noisy_helmert(count, seed)).parts[0].suspects) for seed in range(30)]
    assert np.mean(flagged) / count < 0.01


def test_like_blunders_side_by_side_do_not_mask_each_other():
    source, target = noisy_helmert(60, 1)
    target += distortion(source)
    together = np.argsort(np.hypot(*(source - ORIGIN).T))[:3]
    target[together] += 2.0
    assert sorted(map(int, screened(source, target).blunders)) == sorted(together)


def test_distortion_is_no_blunder():
    for seed in range(5):
        source, target = noisy_helmert(60, seed, 0.002)
        assert screened(source, target + 5 * distortion(source)).blunders == []


def test_a_field_with_no_noise_keeps_its_edge():
    for seed in range(3):
        source, target = noisy_helmert(200, seed, 0)
        target += ((source - ORIGIN) / 5000) ** 3
        assert screened(source, target).parts[0].suspects == ()


def test_an_ordinary_miss_beside_a_close_neighbour_is_no_blunder():
    for seed in range(12):
        random = np.random.default_rng(seed)
        source = scattered(40, random, 6000)
        target = helmert(source) + 0.05 * np.sin((source - ORIGIN)[:, ::-1] / 2000)
        target += random.normal(0, 0.003, source.shape)
        target[11, 0] += 0.45
        assert screened(source, target).blunders == ["11"]


def test_a_local_bulge_stays_in_the_fit():
    source, target = noisy_helmert(50, 0, 0.002)
    target += np.exp(-np.square((source - ORIGIN) / 1500).sum(axis=1))[:, None] * [0.5, 0.3]
    target[np.argmax(source[:, 0])] -= 1
    assert screened(source, target).blunders == [str(np.argmax(source[:, 0]))]


def test_a_ragged_step_in_the_datum_is_kept():
    random = np.random.RandomState(0)
    source = scattered(4000, random)
    beyond = source[:, 0] - ORIGIN[0] + random.normal(0, 400, 4000) > 0
    target = helmert(source) + random.normal(0, 0.005, source.shape) + beyond[:, None] * [0.8, 0.3]
    target[7] += [-3, 3]
    blunders = screened(source, target).blunders
    assert blunders[0] == "7"
    assert len(blunders) < 25


def test_a_blunder_is_listed_with_its_size_and_can_be_put_back():
    source, target = noisy_helmert(20, 0)
    target[3] += [0.6, 0.8]
    result = screened(source, target)
    (suspect,), part = result.parts[0].suspects, result.parts[0]
    assert suspect.size == pytest.approx(1, abs=0.05)
    assert suspect.test > 30
    assert part.error_with_blunders.rmse > 10 * part.cross_validated_error.rmse
    held = refit(result.model, result.points.with_roles({"3": "held"}))
    unscreened = fit(result.points, "helmert", screen=False)
    for kept in (held, unscreened):
        assert (kept.blunders, kept.suspects) == ([], ["3"])
        assert kept.parts[0].sigma0 > 0.1


def test_five_points_keep_their_suspect():
    source, target = noisy_helmert(5, 2)
    target[0] += 1
    result = screened(source, target)
    assert (result.blunders, result.suspects) == ([], ["0"])
    assert "Suspect, but kept: 0" in result.summary


def test_a_point_within_its_stated_sigma_is_no_blunder():
    source, target = noisy_helmert(20, 0)
    target[3] += 0.4
    assert screened(source, target, sigma=np.where(np.arange(20) == 3, 0.5, 0.01)).blunders == []


def test_a_wrong_height_is_named():
    points = heights(50)
    points.target[9, 2] += 1.8
    assert fit(points, "plane").blunders == ["10"]
