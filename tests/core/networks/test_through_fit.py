"""The networks as users reach them: in every job, over any trend, and through the model file."""

from dataclasses import replace

import numpy as np
import planted
import pytest
from surveys import check_mask

from datumfit.core import CommonPoints, fit, load_model, proj
from datumfit.core.baselines.entries import METHODS as BASELINES
from datumfit.core.errors import CancelledError, SettingError
from datumfit.core.networks.entries import METHODS, NORMALIZERS
from datumfit.core.progress import Progress

QUICK = {
    "grnn": {},
    "rbf": {"most_neurons": 25, "spread": 3000},
    "bp": {"hidden": 12, "restarts": 1, "epochs": 15},
    "cnn": {"epochs": 20},
}
COUNT, FIT_POINTS = 120, 90
CHECK = check_mask(COUNT, FIT_POINTS)


def on_a_datum(**more):
    """From ED50 to ETRS89, both in UTM zone 33."""
    source, target = planted.noisy_helmert(COUNT, 0, 0.003)
    return CommonPoints.horizontal(
        source, target + planted.distortion(source), 23033, 25833, **more
    )


def geocentric(**more):
    points = planted.spatial(COUNT)
    to_xyz = "+proj=pipeline +step +inv +proj=utm +zone=33 +step +proj=cart +ellps=GRS80"
    source, target = (proj.run(to_xyz, side) for side in (points.source, points.target))
    return CommonPoints.spatial(source, target, 4978, 4936, **more)


JOBS = {
    "position": on_a_datum(check=CHECK),
    "height": planted.heights(COUNT, check=CHECK),
    "xyz": geocentric(check=CHECK),
    "position and height": planted.spatial(COUNT, source_crs=23033, target_crs=25833, check=CHECK),
}
TRENDS = [(trend.id, space) for trend in BASELINES for space in trend.spaces]


@pytest.fixture(params=[method.id for method in METHODS])
def network(request):
    return request.param


def quickly(points, network, **settings):
    return fit(points, network, screen=False, **{**QUICK[network], **settings})


@pytest.mark.parametrize("job", JOBS)
def test_beats_its_trend_in_every_job_and_survives_the_model_file(network, job, tmp_path):
    points = JOBS[job]
    result = quickly(points, network)
    assert " and ".join(part.space for part in result.parts) == job
    for part in result.parts:
        alone = fit(points, part.trend, screen=False).parts
        trend = next(each for each in alone if each.space == part.space)
        assert part.method == network
        assert part.check_error.rmse < 0.7 * trend.check_error.rmse

    result.model.save(tmp_path / "model.json")
    loaded, moved = load_model(tmp_path / "model.json"), result.model.transform(points.source)
    assert np.array_equal(loaded.transform(points.source), moved)
    assert loaded.inverse(moved) == pytest.approx(points.source, abs=1e-5, rel=0)


@pytest.mark.parametrize(("trend", "space"), TRENDS)
def test_works_over_any_trend_with_the_normalizers_in_turn(network, trend, space):
    points, normalizer = JOBS[space], list(NORMALIZERS)[TRENDS.index((trend, space)) % 9]
    brief = {"epochs": 8} if network == "cnn" else {}
    (part,) = quickly(points, network, trend=trend, normalizer=normalizer, **brief).parts
    assert (part.method, part.trend) == (network, trend)
    assert part.fit_error.rmse < fit(points, trend, screen=False).parts[0].fit_error.rmse
    assert np.isfinite([part.cross_validated_error.rmse, part.check_error.rmse]).all()


def test_the_check_points_values_change_no_model(network):
    points = JOBS["position and height"]
    moves = CHECK[:, None] * np.random.RandomState(0).normal(0, 30, (COUNT, 3))
    changed = replace(points, source=points.source - moves, target=points.target + moves)
    brief = {"epochs": 3} if network in ("bp", "cnn") else {}
    first, second = (fit(each, network, **brief).model for each in (points, changed))
    assert np.array_equal(first.transform(points.source), second.transform(points.source))


@pytest.mark.parametrize("use_height", [False, True])
def test_the_target_height_is_never_an_input(use_height):
    """With both heights in, noise alone could be learned: it is their difference."""
    random = np.random.RandomState(0)
    xy, source = planted.scattered(COUNT, random), random.uniform(100, 101, COUNT)
    points = CommonPoints.height(xy, source, source + random.normal(0, 1, COUNT), check=CHECK)
    result = quickly(points, "bp", use_height=use_height)
    inputs = result.model.parts[0].correction.inputs.centre
    assert inputs == pytest.approx(points.source[~CHECK, : 2 + use_height].mean(axis=0))
    assert result.parts[0].check_error.rmse > 0.7


def test_a_fit_can_be_cancelled_in_the_middle(network):
    shares = []
    with pytest.raises(CancelledError):
        progress = Progress(shares.append, lambda: bool(shares) and shares[-1] > 0.3)
        quickly(JOBS["position"], network, progress=progress)
    assert 0.3 < shares[-1] < 0.5


@pytest.fixture(scope="module")
def saved_cnn(tmp_path_factory):
    path = tmp_path_factory.mktemp("cnn") / "model.json"
    result = quickly(JOBS["position and height"], "cnn", epochs=6)
    result.save(path)
    return result, path


def test_a_cnn_resumes_from_a_saved_model(saved_cnn):
    first, path = saved_cnn
    resumed = quickly(first.points, "cnn", epochs=6, resume=path)
    for before, after in zip(first.parts, resumed.parts):
        assert resumed.traces(after.space)["errors"][0] < 1.1 * before.fit_error.rmse
        assert after.check_error.rmse < before.check_error.rmse


def test_resuming_refuses_check_points_that_the_saved_weights_have_seen(saved_cnn):
    first, path = saved_cnn
    seen = first.points.ids[np.flatnonzero(~CHECK)[0]]
    with pytest.raises(SettingError, match=f"trained on these check points: {seen}\\."):
        quickly(first.points.with_roles({seen: "check"}), "cnn", resume=path)


def test_resuming_from_another_method_is_refused(tmp_path):
    quickly(JOBS["height"], "grnn").save(tmp_path / "model.json")
    with pytest.raises(SettingError, match="holds no CNN"):
        quickly(JOBS["height"], "cnn", resume=tmp_path / "model.json")
