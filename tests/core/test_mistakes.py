"""The mistakes of real field files, through the core."""

import numpy as np
import pytest
from planted import ORIGIN, helmert, noisy_helmert

from datumfit.core import CommonPoints, DatumFitError, fit


def names(count):
    return [f"K{number:02}" for number in range(count)]


def fitted(source, target, *crs, method="auto", **more):
    return fit(
        CommonPoints.horizontal(source, target, *crs, ids=names(len(source)), **more), method
    )


@pytest.mark.parametrize("method", ["auto", "helmert", "affine", "collocation"])
@pytest.mark.parametrize("count", [4, 30])
def test_a_mirror_image_is_refused(method, count):
    source, target = noisy_helmert(count, 0)
    with pytest.raises(DatumFitError, match="mirror image.*[Ss]wap"):
        fitted(source[:, ::-1], target, method=method)


@pytest.mark.parametrize("count", [6, 7, 12, 40])
def test_slips_in_single_points_are_named(count):
    source, target = noisy_helmert(count, 3)
    swapped, exchanged, slipped = target.copy(), target.copy(), target.copy()
    swapped[2] = swapped[2, ::-1]
    exchanged[[1, 4]] = exchanged[[4, 1]]
    slipped[5, 0] += 9
    assert fitted(source, swapped).blunders == ["K02"]
    assert sorted(fitted(source, exchanged).blunders) == ["K01", "K04"]
    assert fitted(source, slipped).blunders == ["K05"]


@pytest.mark.parametrize("crs", [None, "EPSG:2362"])
def test_a_zone_prefix_missing_from_some_eastings_is_named(crs):
    source, target = noisy_helmert(10, 0)
    source[2:, 0] += 38e6
    with pytest.raises(DatumFitError, match="zone prefix.*K00.*K01"):
        fitted(source, target, crs, None)


def test_a_zone_prefix_against_the_crs_is_named():
    source, target = noisy_helmert(10, 0)
    with pytest.raises(DatumFitError, match="no zone prefix.*K00"):
        fitted(source + [38e6, 0], target, "EPSG:2383", "EPSG:4547")


@pytest.mark.parametrize(
    "in_degrees, crs, cause",
    [
        (True, "EPSG:32635", "look like degrees"),
        (True, None, "look like degrees"),
        (False, "EPSG:4326", "look like metres"),
    ],
)
def test_degrees_and_metres_are_not_confused(in_degrees, crs, cause):
    source, target = noisy_helmert(10, 0)
    source = (source - ORIGIN) / 1e5 + (27, 36) if in_degrees else source
    with pytest.raises(DatumFitError, match=cause):
        fitted(source, target, crs, "EPSG:32635")


def test_one_layer_on_both_sides_is_pointed_out():
    source, _ = noisy_helmert(5, 0)
    assert "same coordinates" in fitted(source, source).warnings[0]


def test_a_name_twice_is_named():
    source, target = noisy_helmert(3, 0)
    with pytest.raises(DatumFitError, match=r"A \(row 1\), A \(row 3\)"):
        CommonPoints.horizontal(source, target, ids="ABA")


def test_one_position_with_two_partners_names_both():
    source, target = noisy_helmert(10, 0)
    source[7] = source[2]
    with pytest.raises(DatumFitError, match="K02 and K07|K07 and K02"):
        fitted(source, target)


def test_too_few_points_say_what_is_needed_and_what_would_work():
    with pytest.raises(DatumFitError, match="at least 3.*would work: translation, rigid, helmert"):
        fitted(*noisy_helmert(2, 0), method="affine")


def test_points_on_a_line_refuse_an_affine_and_allow_a_helmert():
    source = ORIGIN + np.arange(8)[:, None] * [300.0, 400.0]
    with pytest.raises(DatumFitError, match="on a line.*helmert"):
        fitted(source, helmert(source), method="affine")
    aside = source + [200, 0]
    moved = fitted(source, helmert(source)).model.transform(aside)
    np.testing.assert_allclose(moved, helmert(aside), atol=1e-5, rtol=0)


def test_zero_residuals_are_not_passed_off_as_accuracy():
    source, target = noisy_helmert(2, 0)
    result = fitted(source, target)
    assert result.parts[0].fit_error is None
    assert "no redundancy" in result.summary
    assert np.isinf(result.model.uncertainty(source)).all()


def test_a_missing_height_leaves_the_position_in():
    source, target = noisy_helmert(12, 0)
    up = np.linspace(100, 300, 12)
    lower = np.where(np.arange(12) == 4, np.nan, up - 30)
    sides = np.column_stack([source, up]), np.column_stack([target, lower])
    result = fit(CommonPoints.spatial(*sides, "EPSG:32635", "EPSG:23035", ids=names(12)))
    assert [part.roles[4] for part in result.parts] == ["fit", "missing"]
    assert any("K04" in warning for warning in result.warnings)


def test_heights_in_feet_against_metres_are_refused():
    xy, up = noisy_helmert(12, 0)[0], np.random.RandomState(5).uniform(100, 300, 12)
    with pytest.raises(DatumFitError, match="feet"):
        fit(CommonPoints.height(xy, up, (up - 30) / 0.3048))
    model = fit(CommonPoints.height(xy, up, (up - 30) / 0.3048, height_units=(1, 0.3048))).model
    assert model.transform([[*ORIGIN, 130]])[0, 2] == pytest.approx(100 / 0.3048)


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"method": "kriging"}, "no method 'kriging'"),
        ({"method": "plane"}, "not a method of the horizontal job"),
        ({"normaliser": "tanh"}, "no setting 'normaliser'"),
        ({"method": "grnn", "normalizer": 3}, "one of isotropic"),
        ({"method": "helmert", "exact": True}, "can't pass exactly"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(DatumFitError, match=cause):
        fit(CommonPoints.horizontal(*noisy_helmert(8, 0)), **settings)
