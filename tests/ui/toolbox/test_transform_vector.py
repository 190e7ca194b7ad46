"""`transformvector`: what is moved, kept, added and refused."""

import numpy as np
import pytest
from moved_layers import (
    SOURCE,
    TARGET,
    X,
    Y,
    geometry,
    layer_of,
    listener,
    mixed_file,
    model,
    opened,
    saved,
    vertices,
    written,
)
from osgeo import ogr, osr
from qgis.core import (
    NULL,
    QgsFeature,
    QgsPointXY,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)
from qgis.PyQt.QtGui import QColor

from datumfit.core import CommonPoints, fit
from datumfit.ui.layers import vector_sources
from datumfit.ui.layers.crs import wkt_of

SQUARE = "Polygon ((0 0, 900 0, 900 900, 0 900, 0 0))"
SHAPES = [
    "Point (10 20)",
    "PointZM (10 20 30 40)",
    "MultiPointM ((1 2 3), (400 500 6))",
    "LineStringZ (0 0 5, 700 900 6)",
    "Polygon ((0 0, 900 0, 900 900, 0 0), (500 100, 800 100, 800 400, 500 100))",
    "Polygon ((0 0, 900 900, 900 0, 0 900, 0 0))",  # invalid
    "MultiPolygonZM (((0 0 1 2, 9 0 3 4, 9 9 5 6, 0 0 1 2)), ((20 0 1 2, 29 0 3 4, 29 9 5 6, 20 0 1 2)))",  # noqa: E501
    "CompoundCurveZ (CircularStringZ (0 0 1, 100 100 2, 200 0 3), (200 0 3, 300 0 4))",
    "MultiSurface (CurvePolygon (CircularString (0 0, 100 100, 200 0, 100 -100, 0 0)))",
    "GeometryCollection (Point (1 2), LineString (3 4, 500 600))",
]


@pytest.fixture
def run(toolbox, tmp_path):
    def transform(layer, kind="bent", **more):
        more = {"MODEL": saved(tmp_path, kind), "OUTPUT": "TEMPORARY_OUTPUT", **more}
        return opened(toolbox("transformvector", INPUT=layer, **more)["OUTPUT"])

    return transform


@pytest.mark.parametrize("wkt", SHAPES)
def test_every_geometry_type_lands_on_the_models_coordinates(run, tmp_path, wkt):
    layer = layer_of(wkt, fields="field=name:string", rows=[["测量 Ölçü"]])
    output = run(layer, OUTPUT=str(tmp_path / "out.gpkg"))
    before, after = vertices(layer), vertices(output)
    np.testing.assert_array_equal(after[:, :2], model().transform(before[:, :2]))
    np.testing.assert_array_equal(after[:, 2:], before[:, 2:])
    (feature,) = output.getFeatures()
    assert feature.geometry().wkbType() == geometry(wkt).wkbType()
    assert (feature["name"], output.dataProvider().crs().authid()) == ("测量 Ölçü", TARGET)


@pytest.mark.parametrize("output", ["memory:", "out.gpkg"])
def test_empty_and_missing_geometries_stay_what_they_are(run, tmp_path, output):
    output = output if ":" in output else str(tmp_path / output)
    result = run(layer_of(SQUARE, "Polygon EMPTY", None), OUTPUT=output, UNCERTAINTY=True)
    states = [(f.hasGeometry(), f.geometry().isEmpty()) for f in result.getFeatures()]
    assert states == [(True, False), (True, True), (False, True)]
    assert [f["radius_95"] == NULL for f in result.getFeatures()] == [False, True, True]


def test_inverse_returns_the_layer(run):
    layer = layer_of(SQUARE)
    back = run(run(layer), INVERSE=True)
    np.testing.assert_allclose(vertices(back), vertices(layer), atol=1e-6, rtol=0)
    assert back.crs().authid() == SOURCE


def test_adjoining_parcels_of_different_runs_share_their_vertices(run, monkeypatch):
    left = vertices(run(layer_of(SQUARE)))
    monkeypatch.setattr(vector_sources, "_BATCH_FEATURES", 2)
    others = [f"PolygonZ (({n} -50 1, {n} -90 1, 2000 -90 1, {n} -50 1))" for n in range(4)]
    right = vertices(run(layer_of(*others, "PolygonZ ((900 900 1, 900 0 2, 1500 0 3, 900 900 1))")))
    np.testing.assert_array_equal(right[[-3, -4], :2], left[1:3, :2])


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "sqlite"])
@pytest.mark.parametrize("key", ["fid", "OBJECTID"])
def test_feature_ids_are_kept(run, tmp_path, key, suffix):
    file = ogr.GetDriverByName("GPKG").CreateDataSource(str(tmp_path / "in.gpkg"))
    crs = osr.SpatialReference()
    crs.SetFromUserInput(SOURCE)
    table = file.CreateLayer("in", crs, ogr.wkbPoint, [f"FID={key}"])
    for number in (7, 90, 5_000_000_000):
        feature = ogr.Feature(table.GetLayerDefn())
        feature.SetFID(number)
        feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POINT ({X} {Y})"))
        table.CreateFeature(feature)
    del table, file
    output = run(str(tmp_path / "in.gpkg"), OUTPUT=str(tmp_path / f"out.{suffix}"))
    assert [feature.id() for feature in output.getFeatures()] == [7, 90, 5_000_000_000]
    assert output.fields().names() == [key]


def test_unsaved_edits_are_transformed_and_get_new_ids(run, tmp_path):
    layer = opened(written(layer_of("Point (0 0)", "Point (5 5)"), tmp_path / "in.gpkg"))
    layer.startEditing()
    feature = QgsFeature(layer.fields())
    feature.setGeometry(geometry("Point (9 9)"))
    layer.addFeature(feature)
    output = run(layer, OUTPUT=str(tmp_path / "out.gpkg"))
    layer.rollBack()
    assert [feature.id() for feature in output.getFeatures()] == [1, 2, 3]
    assert (vertices(output)[2, :2] == model().transform([X + 9, Y + 9])).all()


def test_clashing_field_names_lose_no_value(run, tmp_path):
    names = ["fid", "geom", "Name", "name", "outside"]
    fields = "&".join(f"field={name}:string" for name in names)
    layer = layer_of("Point (0 0)", "Point (1 1)", fields=fields, rows=["abcde", "abcde"])
    output = run(layer, OUTPUT=str(tmp_path / "out.gpkg"), UNCERTAINTY=True)
    wanted = {"fid": "a", "geom": "b", "Name": "c", "name_2": "d", "outside": "e", "outside_2": 0}
    assert [{name: f[name] for name in wanted} for f in output.getFeatures()] == [wanted] * 2


def test_selected_features_only(run):
    layer = layer_of("Point (0 0)", "Point (5 5)")
    QgsProject.instance().addMapLayer(layer)
    layer.selectByIds([2])
    output = run(QgsProcessingFeatureSourceDefinition(layer.id(), True))
    QgsProject.instance().clear()
    np.testing.assert_array_equal(vertices(output)[:, :2], model().transform([[X + 5, Y + 5]]))


def test_a_layer_on_the_same_datum_is_converted_by_projection_alone(run):
    from datumfit.core import proj

    at = np.array([[X + 100, Y + 200]])
    degrees = proj.run("+proj=pipeline +step +inv +proj=utm +zone=36 +ellps=intl", at)
    layer = layer_of("Point (0 0)", crs="EPSG:4230", origin=degrees[0])
    np.testing.assert_allclose(
        vertices(run(layer))[:, :2], model().transform(at), atol=1e-6, rtol=0
    )


@pytest.mark.parametrize(
    ("kind", "crs", "origin", "cause"),
    [
        ("bent", "EPSG:4258", (33, 36), "different datums"),
        ("bent", TARGET, (X, Y), "transformed already"),
        ("bent", "EPSG:4230", (X, Y), "look like metres"),
        ("bent", "EPSG:23035", (X, Y), "zone 35N .* seems to be wrong"),
        ("bent", SOURCE, (Y, X), "swapped"),
        ("bent", SOURCE, (33, 36), "look like degrees"),
        ("bent", None, (X + 36e6, Y), "zone prefix is extra"),
        ("bent", None, (Y, X + 36e6), "zone prefix.*swapped"),
        ("bent", None, (X / 0.3048, Y / 0.3048), "in feet"),
        ("bent", SOURCE, (X + 90_000, Y), "8. km outside"),
        ("site", None, (X, Y), "transformed already"),
        ("site", SOURCE, (X, Y), "local grid with no CRS"),
    ],
)
def test_a_misplaced_layer_is_refused_with_the_cause(run, kind, crs, origin, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run(layer_of("Point (0 0)", "Point (0.01 0.01)", crs=crs, origin=origin), kind)


def test_the_user_can_overrule_both_refusals(run):
    layer = layer_of("Point (90000 0)", crs="EPSG:3067")
    output = run(layer, EXTRAPOLATE=True, IGNORE_CRS=True)
    np.testing.assert_array_equal(vertices(output)[0, :2], model().transform([X + 90_000, Y]))


def test_features_outside_are_counted_named_and_flagged(toolbox, tmp_path):
    layer = layer_of("Point (0 0)", "Point (8000 0)", "Point (1 1)", "Point (90000 0)")
    feedback = listener()
    asked = {"INPUT": layer, "MODEL": saved(tmp_path), "UNCERTAINTY": True, "OUTPUT": "memory:"}
    results = toolbox("transformvector", feedback=feedback, **asked)
    assert (results["FEATURES"], results["OUTSIDE"]) == (4, 2)
    assert "control area (ids: 2, 4)" in feedback.said and "misplaced (ids: 4)" in feedback.said
    features = list(results["OUTPUT"].getFeatures())
    assert [f["outside"] for f in features] == [0, 1, 0, 1]
    assert [f["radius_95"] for f in features] == list(model().uncertainty(vertices(layer)[:, :2]))


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp", "memory:"])
def test_a_local_grid_gives_no_crs_and_can_be_taken_back(run, tmp_path, name):
    layer = layer_of("Point (0 0)", crs=TARGET)
    output = run(layer, "site", INVERSE=True, OUTPUT=name if ":" in name else str(tmp_path / name))
    assert wkt_of(output.crs()) is None and not output.crs().isGeographic()
    np.testing.assert_allclose(vertices(run(output, "site")), vertices(layer), atol=1e-6, rtol=0)


def test_a_site_grid_that_claims_wgs_84_by_default_is_accepted(run):
    output = run(layer_of("Point (0 0)", crs="EPSG:4326", origin=(1000, 2000)), "site")
    assert (vertices(output)[0, :2] == model("site").transform([1000, 2000])).all()


@pytest.mark.parametrize("kind", ["height", "spatial", "xyz"])
def test_z_is_changed_and_m_is_not(run, kind):
    layer = layer_of("LineStringZM (0 0 100 7, 900 50 250 8)")
    before, after = vertices(layer), vertices(run(layer, kind))
    np.testing.assert_array_equal(after[:, :3], model(kind).transform(before[:, :3]))
    assert list(after[:, 3]) == [7, 8] and abs(after[0, 2] - 70) < 0.5


@pytest.mark.parametrize("kind", ["height", "spatial", "xyz"])
def test_a_height_field_gives_a_new_one(run, kind):
    layer = layer_of(
        "Point (5 6)", "Point (7 8)", fields="field=h:string", rows=[["120.5"], [None]]
    )
    output = run(layer, kind, HEIGHT_FIELD="h")
    first, second = output.getFeatures()
    wanted = model(kind).transform([X + 5, Y + 6, 120.5])
    assert [*vertices(output)[0, :2], first["new_height"]] == list(wanted)
    assert first["h"] == "120.5" and second["new_height"] == NULL


def test_heights_that_cannot_be_read_are_refused(run):
    with pytest.raises(QgsProcessingException, match="no Z. Choose the field"):
        run(layer_of(SQUARE), "height")
    with pytest.raises(QgsProcessingException, match="feature 1, '1,234', is not a number"):
        run(layer_of(SQUARE, fields="field=h:string", rows=[["1,234"]]), "height", HEIGHT_FIELD="h")


@pytest.mark.parametrize(("kind", "told"), [("spatial", "plan only"), ("xyz", "median height")])
def test_a_spatial_model_moves_a_flat_layer_in_plan(run, kind, told):
    feedback, height = listener(), np.median(model(kind).points.source[:, 2])
    moved = vertices(run(layer_of("Point (0 0)"), kind, feedback=feedback))[0]
    assert list(moved[:2]) == list(model(kind).transform([X, Y, height])[:2])
    assert np.isnan(moved[2]) and told in feedback.said


def test_cartesian_xyz_needs_z(run, tmp_path):
    source = np.random.RandomState(0).uniform(-100, 100, (8, 3)) + [X, Y, 0]
    fit(CommonPoints.spatial(source, source + 5), "bursa_wolf").model.save(tmp_path / "m.json")
    with pytest.raises(QgsProcessingException, match="needs its Z"):
        run(layer_of("Point (0 0)", crs=None), MODEL=str(tmp_path / "m.json"))


def test_vertical_datums_and_units_are_heeded(run, tmp_path):
    points = model("height").points
    heights = points.source[:, :2], points.source[:, 2], points.target[:, 2]
    own = fit(CommonPoints.height(*heights, crs="EPSG:26915+5703"), "plane").model
    own.save(tmp_path / "m.json")
    in_feet = layer_of("PointZ (0 0 1000)", crs="EPSG:26915+6360")
    if "NAVD88" not in in_feet.crs().toWkt():
        pytest.skip("this QGIS drops the vertical part of a CRS")
    output = run(in_feet, MODEL=str(tmp_path / "m.json"))
    assert vertices(output)[0, 2] == pytest.approx(own.transform([X, Y, 1200 / 3.937])[2], abs=1e-6)
    assert "NAVD88" not in output.crs().toWkt()
    with pytest.raises(QgsProcessingException, match="heights are on National Geodetic Vertical"):
        run(layer_of("PointZ (0 0 9)", crs="EPSG:26915+7968"), MODEL=str(tmp_path / "m.json"))


def test_a_point_that_does_not_converge_is_named(run, monkeypatch):
    monkeypatch.setattr("datumfit.core.model._MOST_ITERATIONS", 1)
    with pytest.raises(QgsProcessingException, match="can't be moved: 1, 3.*converge"):
        run(layer_of("Point (0 0)", None, "Point (9 9)", crs=TARGET), INVERSE=True)


def test_t_junctions_stay_closed_between_layers(run):
    long = layer_of("Polygon ((-2000 0, 2000 0, 2000 900, -2000 900, -2000 0))")
    short = layer_of("Polygon ((-2000 0, -2000 -500, 300 -500, 300 0, -2000 0))")
    corner = next(run(short).getFeatures()).geometry().vertexAt(3)

    def gap(**more):
        ring = next(run(long, **more).getFeatures()).geometry()
        return ring.closestSegmentWithContext(QgsPointXY(corner))[0] ** 0.5

    assert gap() > 0.01
    assert gap(JUNCTIONS=True, NEIGHBOURS=[short]) == 0


def test_the_change_of_area(run):
    (feature,) = run(layer_of(SQUARE), AREA_CHANGE=True).getFeatures()
    assert feature["area_diff"] == pytest.approx(feature.geometry().area() - 900**2, abs=1e-3)
    # On the ellipsoid the parcel is larger than in UTM, whose scale is 0.9996 here.
    parcel = "Polygon ((0 0, 0.001 0, 0.001 0.001, 0 0))"
    layer = layer_of(parcel, crs="EPSG:4230", origin=(33, 36.14))
    (feature,) = run(layer, AREA_CHANGE=True).getFeatures()
    ratio = feature["area_diff"] / feature.geometry().area()
    assert ratio == pytest.approx(1 - 1 / (0.9996 * 1.00002) ** 2, abs=1.5e-4)


@pytest.mark.parametrize("name", ["TEMPORARY_OUTPUT", "out.gpkg"])
def test_a_loaded_output_has_the_inputs_style(qgis_processing, tmp_path, name):
    from datumfit.ui.toolbox.transform_vector import TransformVector

    layer, project, context = layer_of(SQUARE), QgsProject(), QgsProcessingContext()
    layer.renderer().symbol().setColor(QColor("#123456"))
    output = QgsProcessingOutputLayerDefinition(
        str(tmp_path / name) if "." in name else name, project
    )
    algorithm, feedback = TransformVector().create(), listener()
    asked = {"INPUT": layer, "MODEL": saved(tmp_path), "OUTPUT": output}
    results, succeeded = algorithm.run(asked, context, feedback)
    assert succeeded and list(context.layersToLoadOnCompletion()) == [results["OUTPUT"]]
    loaded = context.getMapLayer(results["OUTPUT"]) or opened(results["OUTPUT"])
    details = context.layerToLoadOnCompletionDetails(results["OUTPUT"])
    details.postProcessor().postProcessLayer(loaded, context, feedback)
    assert loaded.renderer().symbol().color().name() == "#123456"
    assert loaded.crs().authid() == TARGET


def test_mixed_geometry_types_are_written_or_refused_but_never_dropped(run, tmp_path):
    output = run(mixed_file(tmp_path), OUTPUT=str(tmp_path / "out.gpkg"))
    assert len(vertices(output)) == 3
    with pytest.raises(QgsProcessingException, match="scratch layer"):
        run(mixed_file(tmp_path))
