"""Error-free points, made by PROJ, must fit whatever their CRSs are."""

import numpy as np
import pyproj
import pytest

from datumfit.core import CommonPoints, fit
from datumfit.core.numerics import rms

XIAN = "+a=6378140 +rf=298.257"
SHIFTS = {"EPSG:5514": "+x=-571 +y=-86 +z=-463"}  # Bessel's ellipsoid lies far from the others
TURN = "+rx=0.4 +ry=-0.3 +rz=0.8 +s=1.5 +convention=position_vector"


def projected(crs, degrees):
    """From Greenwich degrees on the CRS's own ellipsoid."""
    shape = pyproj.CRS(crs).ellipsoid
    start = f"+proj=longlat +a={shape.semi_major_metre} +b={shape.semi_minor_metre}"
    return np.column_stack(
        pyproj.Transformer.from_crs(start, crs, always_xy=True).transform(*degrees.T)
    )


def county(source_crs, target_crs, centre, count=60):
    """Points over 50 km, with a seven-parameter shift between the two datums."""
    offsets = np.random.RandomState(1).uniform(-0.225, 0.225, (count, 2))
    degrees = centre + offsets / [np.cos(np.radians(centre[1])), 1]
    first, second = (
        "+a={0.semi_major_metre} +b={0.semi_minor_metre}".format(pyproj.CRS(crs).ellipsoid)
        for crs in (source_crs, target_crs)
    )
    shift = pyproj.Transformer.from_pipeline(
        f"+proj=pipeline +step +proj=cart {first} +step +proj=helmert {TURN} "
        f"{SHIFTS.get(target_crs, '+x=-87 +y=-98 +z=121')} "
        f"+step +inv +proj=cart {second}"
    )
    moved = np.column_stack(shift.transform(*degrees.T, np.zeros(count))[:2])
    return projected(source_crs, degrees), projected(target_crs, moved)


def metres_between(first, second, crs):
    system = pyproj.CRS(crs)
    differences = (first - second) * system.axis_info[0].unit_conversion_factor
    if system.is_geographic:
        differences[:, 0] = (differences[:, 0] + np.pi) % (2 * np.pi) - np.pi
        differences *= 6_378_000
    return np.hypot(*differences.T)


@pytest.mark.parametrize("method", ["helmert", "auto"])
@pytest.mark.parametrize(
    "source_crs, target_crs, centre",
    [
        pytest.param("EPSG:4547", "EPSG:4548", (115.5, 30.5), id="zone"),
        pytest.param("EPSG:2435", "EPSG:4548", (115.5, 30.5), id="zone and ellipsoid"),
        pytest.param("EPSG:2362", "EPSG:4547", (114.3, 30.5), id="zone prefix, north first"),
        pytest.param("EPSG:4326", "EPSG:2383", (114.3, 30.5), id="degrees to a grid"),
        pytest.param("EPSG:23036", "EPSG:4326", (32.8, 39.9), id="a grid to degrees"),
        pytest.param("EPSG:4267", "EPSG:4269", (-80, 35.5), id="degrees to degrees"),
        pytest.param("EPSG:2264", "EPSG:26917", (-80, 35.5), id="from feet"),
        pytest.param("EPSG:4267", "EPSG:2264", (-80, 35.5), id="to feet"),
        pytest.param("EPSG:4807", "EPSG:2154", (2.5, 47), id="grads from Paris"),
        pytest.param("EPSG:4171", "EPSG:27572", (2.5, 47), id="a grid from Paris"),
        pytest.param("EPSG:4720", "EPSG:4326", (180, -17), id="across 180"),
        pytest.param("EPSG:4326", "EPSG:3460", (180, -17), id="across 180 to a grid"),
        pytest.param("EPSG:4258", "EPSG:5514", (15, 50), id="Krovak"),
        pytest.param("EPSG:4326", "EPSG:2053", (29, -26), id="west and south"),
        pytest.param("EPSG:3857", "EPSG:3067", (25, 62), id="web Mercator"),
        pytest.param("EPSG:3035", "EPSG:23030", (-4, 40), id="equal area"),
    ],
)
def test_error_free_points_fit_within_5_mm_over_50_km(source_crs, target_crs, centre, method):
    source, target = county(source_crs, target_crs, np.array(centre, float))
    result = fit(CommonPoints.horizontal(source[:12], target[:12], source_crs, target_crs), method)
    moved = result.model.transform(source[12:])
    assert rms(metres_between(moved, target[12:], target_crs)) < 0.005
    assert metres_between(result.model.inverse(moved), source[12:], source_crs).max() < 1e-4
    assert result.blunders == []


@pytest.mark.parametrize(
    "source_crs, method",
    [("EPSG:4547", "helmert"), ("EPSG:4326", "helmert"), ("EPSG:2435", "auto")],
)
def test_the_same_degrees_in_another_zone_or_ellipsoid_leave_under_5_mm(source_crs, method):
    degrees = (115.5, 30.5) + np.random.RandomState(0).uniform(-0.25, 0.25, (40, 2))
    sides = projected(source_crs, degrees), projected("EPSG:4548", degrees)
    result = fit(CommonPoints.horizontal(*sides, source_crs, "EPSG:4548"), method)
    assert result.parts[0].cross_validated_error.worst < 0.005


def test_a_site_grid_goes_to_degrees_and_back():
    degrees = (25, 62) + np.random.RandomState(0).uniform(-0.01, 0.01, (20, 2))
    site = np.column_stack(pyproj.Proj(proj="sterea", lon_0=25, lat_0=62)(*degrees.T))
    site = site @ [[0.6, 0.8], [-0.8, 0.6]] + 5000
    model = fit(CommonPoints.horizontal(site[:5], degrees[:5], None, "EPSG:4326")).model
    assert metres_between(model.transform(site), degrees, "EPSG:4326").max() < 1e-4
    np.testing.assert_allclose(model.inverse(degrees), site, atol=1e-4, rtol=0)


def test_a_shift_bound_to_a_crs_is_not_applied():
    plain = f"+proj=tmerc +lon_0=114 +x_0=500000 {XIAN}"
    source, target = county(plain, "EPSG:4547", np.array([114.3, 30.5]), 8)
    first, second = (
        fit(CommonPoints.horizontal(source, target, crs, "EPSG:4547"), "helmert").parts[0]
        for crs in (plain, f"{plain} +towgs84=100,200,300")
    )
    assert [p.value for p in first.parameters] == [p.value for p in second.parameters]
