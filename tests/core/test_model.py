"""One model is one function: for every method and job, and whatever the frame or order."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import ORIGIN, distorted, heights, helmert, scattered, spatial

from datumfit.core import CommonPoints, DatumFitError, fit, load_model
from datumfit.core.catalogue import methods_for
from datumfit.core.errors import TransformError

CRS = {"source_crs": "EPSG:32635", "target_crs": "EPSG:23035"}
POINTS = {
    "horizontal": lambda: distorted(30, **CRS),
    "height": lambda: heights(30, crs="EPSG:32635"),
    "spatial": lambda: spatial(30, **CRS),
}
EVERY = [(job, method.id) for job in POINTS for method in methods_for(job)]
quick = settings(max_examples=8, deadline=None, derandomize=True, database=None)


@cache
def model_of(job, method):
    return fit(POINTS[job](), method, **({"epochs": 3} if method == "cnn" else {})).model


def places(job, count, size=9000):
    xy = scattered(count, np.random.RandomState(7), size)
    return xy if job == "horizontal" else np.column_stack([xy, np.linspace(60, 300, count)])


@pytest.mark.parametrize("job, method", EVERY)
def test_forward_then_inverse_returns(job, method):
    model, at = model_of(job, method), places(job, 100, 30_000)
    assert np.abs(model.inverse(model.transform(at)) - at).max() < 1e-4


@pytest.mark.parametrize("job, method", EVERY)
def test_a_point_gets_the_same_bits_in_any_batch_and_after_saving(job, method, tmp_path):
    model, at = model_of(job, method), places(job, 300, 20_000)
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    for measure in ("transform", "inverse", "uncertainty"):
        whole = getattr(model, measure)(at)
        for rows in (slice(5, 6), slice(None, None, -7)):
            assert np.array_equal(getattr(loaded, measure)(at[rows]), whole[rows])


@pytest.mark.parametrize(
    "method", ["auto", "affine", "collocation", "spline", "tin", "grnn", "rbf", "bp"]
)
def test_the_order_of_the_points_changes_nothing(method):
    points, order = POINTS["horizontal"](), np.random.RandomState(0).permutation(30)
    shuffled = CommonPoints.horizontal(points.source[order], points.target[order], **CRS)
    at = places("horizontal", 50)
    expected = model_of("horizontal", method).transform(at)
    np.testing.assert_allclose(
        fit(shuffled, method).model.transform(at), expected, atol=1e-6, rtol=0
    )


@pytest.mark.parametrize(
    "method", ["helmert", "polynomial", "collocation", "spline", "tin", "grnn"]
)
@quick
@given(st.floats(-np.pi, np.pi), st.floats(-1e6, 1e6), st.floats(-1e6, 1e6))
def test_moving_both_frames_moves_the_result(method, angle, east, north):
    def moved(xy):
        return helmert(xy - ORIGIN, 1, angle, (east, north))

    points, at = distorted(30), places("horizontal", 50, 7000)
    result = fit(CommonPoints.horizontal(moved(points.source), moved(points.target)), method)
    expected = moved(model_of("horizontal", method).transform(at))
    np.testing.assert_allclose(result.model.transform(moved(at)), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("job", POINTS)
@settings(quick, max_examples=60)
@given(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 3))
def test_no_finite_input_gives_a_silent_nan(job, position):
    for move in (model_of(job, "auto").transform, model_of(job, "bp").inverse):
        try:
            assert np.isfinite(move([position])).all()
        except TransformError as error:
            assert "1 of 1 points" in str(error)


@settings(quick, max_examples=60)
@given(st.lists(st.tuples(*[st.sampled_from([0, 1e-3, 1, 50, 1e3, 4e6, -1e9])] * 4), max_size=9))
def test_any_points_give_a_finite_model_or_a_named_cause(rows):
    table = np.array(rows).reshape(-1, 4)
    try:
        model = fit(CommonPoints.horizontal(table[:, :2], table[:, 2:])).model
    except DatumFitError:
        return
    assert np.isfinite(model.transform(table[:, :2])).all()


def test_a_point_that_does_not_converge_is_reported():
    model = model_of("horizontal", "tin")

    class Cliff:
        def predict(self, inputs):
            return np.where(inputs[:, :1] > ORIGIN[0], [50.0, 0.0], 0.0)

    torn = replace(model, parts=(replace(model.parts[0], correction=Cliff()),))
    in_the_gap = torn.transform([ORIGIN - [1, 0]]) + [25, 0]
    with pytest.raises(TransformError, match="converge"):
        torn.inverse(in_the_gap)
    assert np.isnan(torn.inverse(in_the_gap, strict=False)).all()


def test_inputs_are_not_modified_and_empties_stay_empty():
    at = np.array([[*ORIGIN, 100], [np.nan, np.nan, 100], [*ORIGIN, np.nan]])
    given_ = at.copy()
    moved = model_of("spatial", "auto").transform(given_)
    assert np.array_equal(given_, at, equal_nan=True)
    assert np.isnan(moved).tolist() == [[False] * 3, [True] * 3, [False, False, True]]
