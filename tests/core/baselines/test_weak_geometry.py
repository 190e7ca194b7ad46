"""What the points barely determine is damped and pointed out; nothing else is."""

import numpy as np
import pytest
from baseline_formulas import fitted, moved, values_of
from planted import corridor

from datumfit.core import CommonPoints, fit, proj
from datumfit.core.errors import UnsuitableMethodError

SEVEN = {"tx": 600, "ty": 70, "tz": 400, "rx": 1, "ry": -0.9, "rz": 1, "scale": 5}


def on_the_ground(east_north_up):
    step = "+proj=topocentric +ellps=GRS80 +lon_0=9 +lat_0=48"
    return proj.run(step, east_north_up, inverse=True)


def network(width):
    random = np.random.RandomState(0)
    source = on_the_ground(random.uniform(-0.5, 0.5, (10, 3)) * [width, width, 50])
    return source, moved("bursa_wolf", SEVEN, source) + random.normal(0, 0.01, source.shape)


@pytest.mark.parametrize(
    ("method", "width", "weak"),
    [("bursa_wolf", 3e3, True), ("bursa_wolf", 3e5, False), ("molodensky_badekas", 3e3, False)],
)
def test_seven_parameters_over_a_few_kilometres_are_pointed_out(method, width, weak):
    result = fitted(method, *network(width))
    assert {each.weak for each in result.parts[0].parameters} == {weak}
    assert any("too small" in warning for warning in result.warnings) == weak


def test_the_tilt_across_a_road_is_damped_and_pointed_out():
    random = np.random.RandomState(0)
    along = np.linspace(0, 60_000, 12)
    xy = corridor(along, random.uniform(-2, 2, 12), curved=False)
    offsets = 30 + 2e-5 * along + random.normal(0, 0.01, 12)
    result = fitted("plane", xy, offsets[:, None])
    aside = np.append(corridor(np.array([30_000]), np.array([500]), curved=False), 0)
    error = abs(result.model.transform(aside)[2] - 30.6)
    assert error < 0.02
    assert error < result.model.uncertainty(aside)[0]
    assert any("barely determine" in warning for warning in result.warnings)


@pytest.mark.parametrize("method", ["rigid", "bursa_wolf", "affine"])
def test_the_roll_about_a_road_is_damped(method):
    random = np.random.RandomState(0)
    local = np.column_stack([np.linspace(-5000, 5000, 10), random.uniform(-1, 1, (10, 2))])
    source = on_the_ground(np.vstack([local, [0, 500, 0]]))
    truth = moved("bursa_wolf", {**SEVEN, "scale": 0}, source)
    result = fitted(method, source[:10], truth[:10] + random.normal(0, 0.01, (10, 3)))
    assert np.linalg.norm(result.model.transform(source[10]) - truth[10]) < 0.05


@pytest.mark.parametrize(("method", "count"), [("helmert", 2), ("helmert", 3), ("affine", 3)])
def test_one_tightly_held_point_does_not_make_the_geometry_weak(method, count):
    source = np.array([[0.0, 0.0], [100.0, 20.0], [30.0, 90.0], [60.0, 30.0]])
    shear = 1e-3 * (method == "affine")
    truth = {"tx": 5e5, "ty": 4e6, "s11": 0.8, "s12": shear - 0.6, "s21": 0.6, "s22": 0.8}
    target = moved("affine", truth, source)
    result = fitted(method, source[:count], target[:count], sigma=[1e-5, 0.02, 0.02][:count])
    assert result.model.transform(source) == pytest.approx(target, abs=1e-6, rel=0)
    assert not any("barely" in warning for warning in result.warnings)


def test_an_affine_on_level_ground_turns_heights_with_the_rest():
    random = np.random.RandomState(0)
    local = np.column_stack([random.uniform(-200, 200, (8, 2)), np.zeros(8)])
    target = on_the_ground(local) + random.normal(0, 0.002, local.shape)
    result = fit(CommonPoints.spatial(local, target), "affine")
    mast = np.array([[0.0, 0.0, 30.0]])
    assert result.model.transform(mast) == pytest.approx(on_the_ground(mast), abs=0.01, rel=0)


@pytest.mark.parametrize("method", ["helmert", "rigid", "conformal"])
def test_a_fold_that_leaves_one_position_breaks_nothing(method):
    source = np.array([[0.0, 0.0], [0.0, 0.0], [0.0, 0.0], [100.0, 0.0]])
    target = source + 50 + np.random.RandomState(0).normal(0, 0.002, source.shape)
    values = values_of(fitted(method, source, target))
    assert moved(method, values, source) == pytest.approx(target, abs=0.01)


@pytest.mark.parametrize("method", ["affine", "polynomial"])
def test_points_on_a_line_are_refused_with_what_would_work(method):
    source = corridor(np.linspace(0, 900, 9), np.zeros(9), curved=False)
    with pytest.raises(UnsuitableMethodError, match="on a line.*helmert"):
        fitted(method, source, source + 10)
