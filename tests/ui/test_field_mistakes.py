"""The mistakes that surveyors' files hold, from the files to the fit, through the toolbox."""

import numpy as np
import pyproj
import pytest
from point_layers import layer_of, point_layer
from qgis.core import QgsProcessingException, QgsProcessingFeedback

from datumfit.core import load_fit

NAMES = [f"K{number:02d}" for number in range(1, 21)]
_DRAW = np.random.RandomState(3)
SITE = _DRAW.uniform(0, 3000, (20, 2)) + [511_000, 3_378_000]
NOISE = _DRAW.normal(0, 0.003, (20, 2))
HEIGHTS = _DRAW.uniform(40, 90, 20)


def moved(xy):
    """The planted truth: a shift, 20 ppm and 10 arc-seconds."""
    turned = (xy - SITE[0]) @ [1, 1j] * 1.00002 * np.exp(1j * np.radians(10 / 3600))
    return np.column_stack([turned.real, turned.imag]) + SITE[0] + [52.3, -31.7]


GRID = moved(SITE) + NOISE


class Log(QgsProcessingFeedback):
    text = ""

    def pushInfo(self, line):
        self.text += line + "\n"

    pushWarning = pushConsoleInfo = pushInfo  # noqa: N815


@pytest.fixture
def imported(toolbox, tmp_path):
    """A layer from a PENZD file of these points."""

    def run(coordinates, names=NAMES, **more):
        lines = (
            ",".join([name, *(f"{v:.10f}" for v in row)]) for name, row in zip(names, coordinates)
        )
        (path := tmp_path / "points.txt").write_text("\n".join(lines))
        given = {"FORM": "penzd", "ANGLES": "decimal", "OUTPUT": "memory:", **more}
        return toolbox("importpoints", INPUT=str(path), **given)["OUTPUT"]

    return run


@pytest.fixture
def fitted(toolbox, tmp_path):
    """The fit between two layers, and its log."""

    def run(source, target, algorithm="fithorizontal", **more):
        given = {"SOURCE_ID": "name", "TARGET_ID": "name", "METHOD": "helmert", **more}
        log, model = Log(), str(tmp_path / "model.json")
        toolbox(algorithm, feedback=log, SOURCE=source, TARGET=target, MODEL=model, **given)
        return load_fit(model), log.text

    return run


def refused(cause):
    return pytest.raises(QgsProcessingException, match=cause)


def assert_true_to_the_plant(result):
    assert np.abs(result.model.transform(SITE) - moved(SITE)).max() < 0.006


@pytest.mark.parametrize("method", ["auto", "helmert", "affine", "spline"])
def test_a_mirror_image_is_told_with_the_way_out(imported, fitted, method):
    source, mirrored = imported(SITE), imported(GRID, FORM="pnezd")
    with refused("mirror image.*[Ss]wap"):
        fitted(source, mirrored, METHOD=method)
    if method == "helmert":
        assert_true_to_the_plant(fitted(source, mirrored, TARGET_SWAP=True)[0])


@pytest.mark.parametrize("crs", [None, "EPSG:4547"])
@pytest.mark.parametrize("method", ["auto", "helmert"])
def test_single_slips_are_named_as_blunders(imported, fitted, method, crs):
    grid = GRID.copy()
    grid[2] = grid[2, ::-1]
    grid[[6, 7]] = grid[[7, 6]]
    grid[11, 0] += 0.9
    result, log = fitted(imported(SITE), imported(grid, CRS=crs), METHOD=method)
    assert sorted(result.blunders) == ["K03", "K07", "K08", "K12"]
    assert all(name in log for name in result.blunders)
    assert_true_to_the_plant(result)


def test_zone_prefixes_are_told_with_the_points(imported, fitted):
    some = GRID + [38e6, 0]
    some[[4, 9], 0] -= 38e6
    for coordinates, crs, points in (
        (some, "", "K05.*K10"),
        (some, "EPSG:4526", "K05.*K10"),
        (GRID, "EPSG:4526", "K01.*K02"),
        (GRID + [38e6, 0], "EPSG:4547", "K01.*K02"),
    ):
        with refused(f"zone prefix.*{points}"):
            imported(coordinates, CRS=crs or None)
        with refused(f"zone prefix.*{points}"):
            fitted(imported(SITE), point_layer(coordinates, crs, name=NAMES))


def test_degrees_against_metres_are_refused(imported, fitted):
    degrees = (GRID - GRID[0]) / 1e5 + [114.1, 30.5]
    for coordinates, crs, cause in (
        (degrees, "EPSG:4547", "look like degrees"),
        (GRID, "EPSG:4490", "look like metres"),
    ):
        with refused(cause):
            imported(coordinates, CRS=crs)
        with refused(cause):
            fitted(imported(SITE), point_layer(coordinates, crs, name=NAMES))


def test_names_are_matched_across_spellings(imported, fitted):
    respelled = [f" {name.lower()} " for name in NAMES]
    result, _ = fitted(imported(SITE), point_layer(GRID, name=respelled))
    assert len(result.points) == 20
    whole = [str(number) for number in range(20)]
    for names in ([float(n) for n in whole], [f"{n}.0" for n in whole], [f'"{n}"' for n in whole]):
        result, _ = fitted(imported(SITE, whole), point_layer(GRID, name=names))
        assert len(result.points) == 20 and not result.blunders


def test_two_names_are_not_made_one(imported, fitted):
    names = ["a", "A", *NAMES[2:]]
    result, _ = fitted(imported(SITE, names), imported(GRID[::-1], names[::-1]))
    assert len(result.points) == 20 and not result.blunders


def test_a_name_twice(imported, fitted):
    with refused(r"K01 \(features 1, 20"):
        fitted(imported(SITE), imported(GRID, [*NAMES[:-1], "K01"]))


def test_one_position_twice_with_different_partners(imported, fitted):
    site = SITE.copy()
    site[14] = site[3]
    with refused("K04 and K15"):
        fitted(imported(site), imported(GRID))


def test_too_few_points_or_a_line(imported, fitted):
    with refused(r"(?si)\b3\b.*helmert"):
        fitted(imported(SITE[:2]), imported(GRID[:2]), METHOD="affine")
    line = SITE[0] + np.outer(np.arange(8), [100, 50])
    with refused("(?si)line.*helmert"):
        fitted(imported(line), imported(moved(line)), METHOD="affine")


def test_an_exact_fit_claims_no_accuracy(toolbox, imported, tmp_path):
    given = {"SOURCE": imported(SITE[:2]), "TARGET": imported(GRID[:2]), "TOLERANCE": 0.05}
    given.update(SOURCE_ID="name", TARGET_ID="name", MODEL=str(tmp_path / "model.json"))
    outputs = toolbox("fithorizontal", METHOD="helmert", **given)
    assert outputs["EXPECTED_ERROR"] is None and not outputs["PASSED"]


def test_empty_positions_are_listed_and_left_out(imported, fitted):
    shapes = [f"Point({x} {y})" for x, y in GRID]
    shapes[1], shapes[5] = None, "Point EMPTY"
    site = SITE.copy()
    site[8, 0] = np.nan
    result, log = fitted(imported(site), layer_of("Point", shapes, name=NAMES))
    assert all(name in log for name in ("K02", "K06", "K09")) and not result.blunders
    assert_true_to_the_plant(result)


def test_a_point_with_no_height_still_serves_the_position(imported, fitted):
    source, target = np.column_stack([SITE, HEIGHTS]), np.column_stack([GRID, HEIGHTS - 14.2])
    whole, _ = fitted(imported(SITE), imported(GRID, CRS="EPSG:4547"))
    target[[3, 10], 2] = np.nan
    result, log = fitted(imported(source), imported(target, CRS="EPSG:4547"), "fitspatial")
    assert "K04, K11" in log
    found = result.model.transform(source)
    assert found[:, :2] == pytest.approx(whole.model.transform(SITE), abs=1e-6)
    assert found[:, 2] == pytest.approx(HEIGHTS - 14.2, abs=1e-6)


@pytest.mark.parametrize(
    "crs, centre",
    [
        ("EPSG:2263", (-73.9, 40.7)),  # US survey feet
        ("EPSG:4807", (2.9, 47.0)),  # grads from Paris
        ("EPSG:27572", (2.9, 47.0)),  # projected from Paris
        ("EPSG:2393", (27.0, 62.0)),  # north first
        ("EPSG:4720", (180.0, -16.8)),  # across 180°
    ],
)
def test_unusual_systems_give_the_right_result(imported, fitted, crs, centre):
    shape = pyproj.CRS(crs).ellipsoid
    axes = f"+a={shape.semi_major_metre} +b={shape.semi_minor_metre}"
    plane = f"+proj=tmerc +lon_0={centre[0]} +lat_0={centre[1]} {axes}"
    project = pyproj.Transformer.from_crs(plane, crs, always_xy=True).transform
    known = np.column_stack(project(*(SITE - SITE.mean(axis=0)).T))
    site, unit = SITE - [510_000, 3_377_000], pyproj.CRS(crs).axis_info[0].unit_conversion_factor
    result, _ = fitted(imported(site[:15]), imported(known[:15], CRS=crs))
    metres = unit * (6.4e6 if pyproj.CRS(crs).is_geographic else 1)
    assert np.abs(result.model.transform(site[15:]) - known[15:]).max() * metres < 0.003
    assert not result.blunders
