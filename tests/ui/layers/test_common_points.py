"""Common points from layers."""

import numpy as np
import pytest
from planted import noisy_helmert
from point_layers import layer_of, point_layer
from qgis.core import QgsCoordinateReferenceSystem

from datumfit.core import DatumFitError, fit
from datumfit.ui.layers.crs import wkt_of
from datumfit.ui.layers.points.common_points import read_common_points
from datumfit.ui.layers.points.point_choices import PointChoices, SideChoices
from datumfit.ui.layers.points.point_table import PointTable

SOURCE, TARGET = noisy_helmert(6, 0)
NAMES = ("P1", "P2", "P3", "P4", "P5", "P6")
HEIGHTS = np.arange(100.0, 160, 10)


def read(first, second=None, job="horizontal", source=(), target=(), selected=False, **more):
    tables = PointTable.of_layer(first, selected), second and PointTable.of_layer(second)
    sides = (SideChoices(**{"name": "name", **dict(side)}) for side in (source, target))
    return read_common_points(PointChoices(job, *tables, *sides, **more))


def assert_planted(points):
    assert points.ids == NAMES
    np.testing.assert_array_equal(points.source[:, :2], SOURCE)
    np.testing.assert_array_equal(points.target[:, :2], TARGET)


def test_two_layers_are_joined_by_name_not_by_order():
    target = point_layer(TARGET[::-1], "EPSG:3067", name=[name.lower() for name in NAMES[::-1]])
    points = read(point_layer(SOURCE), target)

    assert_planted(points)
    assert (points.source_system.kind, points.target_system.code) == ("local", "EPSG:3067")


def test_fields_never_take_the_layers_crs():
    layer = point_layer(SOURCE, "EPSG:32635", e=TARGET[:, 0].tolist(), n=TARGET[:, 1].tolist())
    points = read(layer, target={"x": "e", "y": "n"})

    assert_planted(points)
    assert (points.source_system.code, points.target_system.kind) == ("EPSG:32635", "local")


def test_a_table_of_text_with_decimal_commas():
    texts = np.char.replace(np.char.mod("%.10f", np.hstack([SOURCE, TARGET]).T), ".", ",")
    columns = dict(zip("abcd", texts.tolist()))
    table = layer_of("None", [None] * 6, name=NAMES, h=["45,120"] * 5 + ["n/a"], **columns)
    sides = {"x": "a", "y": "b", "z": "h"}, {"x": "c", "y": "d", "z": "a"}
    points = read(table, None, "spatial", *sides)

    np.testing.assert_allclose(points.target[:, :2], TARGET, rtol=0, atol=1e-9)
    np.testing.assert_array_equal(points.source[:, 2], [45.12] * 5 + [np.nan])


@pytest.mark.parametrize("text, cause", [("12O.5", "not a number"), ("1,234", "may mean")])
def test_text_that_is_not_plainly_a_number_names_the_point(text, cause):
    layer = point_layer(SOURCE, a=["1"] * 5 + [text], b=HEIGHTS.tolist())

    with pytest.raises(DatumFitError, match=f"'a' of point P6: '{text}'.*{cause}"):
        read(layer, None, "height", {"z": "a"}, {"z": "b"})


@pytest.mark.parametrize("kind", ["LineString({})", "MultiLineString(({}))"])
def test_link_lines_run_from_the_source_to_the_target(kind):
    ends = np.hstack([SOURCE, TARGET]).tolist()
    lines = [kind.format("{} {}, 0 0, {} {}".format(*row)) for row in ends]

    assert_planted(read(layer_of(kind.partition("(")[0], lines, name=NAMES)))


def test_multipoints_serve_where_they_have_one_part():
    shapes = [f"MultiPoint(({x} {y}))" for x, y in SOURCE.tolist()]
    assert_planted(read(layer_of("MultiPoint", shapes, name=NAMES), point_layer(TARGET)))

    shapes[2] = "MultiPoint((1 2), (3 4))"
    with pytest.raises(DatumFitError, match="not one point each: P3"):
        read(layer_of("MultiPoint", shapes, name=NAMES), point_layer(TARGET))


def test_what_is_left_out_reaches_the_fit_by_name():
    shapes = [f"Point({x} {y})" for x, y in SOURCE.tolist()]
    shapes[:2] = None, "Point EMPTY"
    source = layer_of("Point", [*shapes, "Point(0 0)"], title="old", name=[*NAMES, None])
    target = point_layer([*TARGET, (0, 0)], title="new")

    warnings = " ".join(fit(read(source, target), "helmert").warnings)

    assert "Only in 'new', so left out (1): P7." in warnings
    assert "No name in 'old', so left out: features 7." in warnings
    assert "empty value: P1, P2." in warnings


def test_heights_come_from_z_or_a_field_in_their_unit():
    source = point_layer(np.column_stack([SOURCE, HEIGHTS]))
    target = point_layer(TARGET, h=[*(HEIGHTS[:5] / 0.3048).tolist(), None])

    for job in ("spatial", "height"):
        points = read(source, target, job, target={"z": "h", "height_unit": "foot"})
        metres = points.target[:, 2] * points.target_system.height_unit

        np.testing.assert_array_equal(points.source[:, 2], HEIGHTS)
        np.testing.assert_allclose(metres, [*HEIGHTS[:5], np.nan])


@pytest.mark.parametrize(
    "target, cause", [(TARGET, "no heights in Z"), (np.column_stack([TARGET, [0] * 6]), "Every Z")]
)
def test_a_layer_without_real_heights_is_refused(target, cause):
    source = point_layer(np.column_stack([SOURCE, HEIGHTS]), "EPSG:32635")

    with pytest.raises(DatumFitError, match=cause):
        read(source, point_layer(target), "spatial")


def test_a_crs_can_be_replaced_or_taken_away():
    layers = point_layer(SOURCE, "EPSG:4326"), point_layer(TARGET, "EPSG:4326")
    utm = wkt_of(QgsCoordinateReferenceSystem("EPSG:32635"))
    points = read(*layers, source={"crs": ""}, target={"crs": utm})

    assert_planted(points)
    assert (points.source_system.kind, points.target_system.code) == ("local", "EPSG:32635")


def test_the_mirror_message_points_to_the_swap_that_cures_it():
    layers = point_layer(SOURCE), point_layer(TARGET[:, ::-1])
    with pytest.raises(DatumFitError, match="Swap x and y"):
        fit(read(*layers), "helmert")

    points = read(*layers, target={"swap": True})

    assert_planted(points)
    assert "target x and y were swapped" in points.notes[0]


def test_selected_features_only():
    source, target = point_layer(SOURCE), point_layer(TARGET)
    with pytest.raises(DatumFitError, match="No feature of 'points' is selected"):
        read(source, target, selected=True)

    source.selectByIds([5, 2, 3])

    assert read(source, target, selected=True).ids == ("P2", "P3", "P5")


def test_roles_and_check_points():
    source = point_layer(
        SOURCE,
        role=["Held", None, "off", " check", "fit", ""],
        mark=[False, True, True] + [None] * 3,
    )
    target = point_layer(TARGET[::-1], name=NAMES[::-1])
    target.selectByIds([1])

    marked = read(source, target, role="role", check="mark")
    selected = read(source, target, check_selected=True)
    drawn = [read(source, target, check_share=0.5, seed=seed).roles for seed in (1, 1, 2)]

    assert marked.roles == ("held", "check", "off", "check", "fit", "fit")
    assert selected.roles == ("fit",) * 5 + ("check",)
    assert drawn[0] == drawn[1] != drawn[2]
    assert drawn[0].count("check") == 3
    with pytest.raises(DatumFitError, match=r"may hold fit, held, check, off.*P1 \(p1\)"):
        read(source, target, role="name")


def test_sigmas_of_both_sides_add_as_variances():
    layers = point_layer(SOURCE, s=[0.03] * 6), point_layer(TARGET, s=[0.04] * 5 + [0.0])
    points = read(*layers, source={"sigma": "s"}, target={"sigma": "s"})

    np.testing.assert_allclose(points.sigma, [0.05] * 5 + [0.03])


def test_one_layer_must_give_two_sides():
    layer = point_layer(np.column_stack([SOURCE, HEIGHTS]))

    with pytest.raises(DatumFitError, match="gives one side only"):
        read(layer)
    with pytest.raises(DatumFitError, match="height are the same"):
        read(layer, job="height")
    with pytest.raises(DatumFitError, match="no field 'east'. It has name"):
        read(layer, target={"x": "east", "y": "north"})
