"""Honest data that once came out mislabelled, altered or not at all."""

import json

import numpy as np
import planted
import pytest
from moved_layers import (
    SOURCE,
    TARGET,
    X,
    Y,
    contents,
    layer_of,
    listener,
    model,
    opened,
    raster,
    saved,
    vertices,
    written,
)
from osgeo import gdal, ogr
from point_layers import point_layer
from qgis.core import Qgis, QgsFeature, QgsProcessingException

from datumfit.core import CommonPoints, fit

POINT = "Point (5 6)"


@pytest.fixture
def move(toolbox, tmp_path):
    def run(layer, name, kind="bent", **more):
        given = {"MODEL": saved(tmp_path, kind), "OUTPUT": str(tmp_path / name), **more}
        return toolbox("transformvector", INPUT=layer, **given)["OUTPUT"]

    return run


def helmert_file(folder, source_crs, target_crs):
    points = CommonPoints.horizontal(*planted.noisy_helmert(12, 0), source_crs, target_crs)
    fit(points, "helmert").save(folder / "own.json")
    return str(folder / "own.json")


@pytest.mark.parametrize(("vertical", "kept"), [(6360, False), (5773, False), (5703, True)])
def test_untouched_heights_get_no_other_unit_or_datum(toolbox, tmp_path, vertical, kept):
    path = helmert_file(tmp_path, f"{SOURCE}+5703", f"{TARGET}+{vertical}")
    raster(tmp_path / "dem.tif", np.ones((9, 9), "f4"), crs=None).FlushCache()
    given = {"INPUT": str(tmp_path / "dem.tif"), "OUTPUT": str(tmp_path / "moved.tif")}
    moved = gdal.Open(toolbox("transformraster", MODEL=path, **given)["OUTPUT"])
    assert bool(moved.GetSpatialRef().IsCompound()) == (kept and Qgis.QGIS_VERSION_INT >= 33800)
    assert moved.GetSpatialRef().GetAuthorityCode("PROJCS") == "32636"


def test_a_dem_marked_as_feet_gets_no_correction_in_metres(toolbox, tmp_path):
    dem = raster(tmp_path / "dem.tif", np.ones((9, 9), "f4"))
    dem.GetRasterBand(1).SetUnitType("ft")
    del dem
    given = {"INPUT": str(tmp_path / "dem.tif"), "OUTPUT": str(tmp_path / "moved.tif")}
    with pytest.raises(QgsProcessingException, match="marked as 'ft'.* in metres"):
        toolbox("transformraster", MODEL=saved(tmp_path, "height"), **given)
    toolbox("transformraster", MODEL=saved(tmp_path, "height"), IGNORE_CRS=True, **given)


@pytest.mark.parametrize("kind", ["height", "spatial"])
def test_a_dems_transparent_pixels_get_no_height(toolbox, tmp_path, kind):
    bands = np.zeros((2, 30, 30), "u2")
    bands[:, 10:] = [[[100]], [[65535]]]
    plain = raster(tmp_path / "plain.tif", bands, turn=0.3)
    gdal.Translate(str(tmp_path / "dem.tif"), plain, creationOptions=["ALPHA=YES"])
    given = {"INPUT": str(tmp_path / "dem.tif"), "OUTPUT": str(tmp_path / "moved.tif")}
    moved = toolbox("transformraster", MODEL=saved(tmp_path, kind), **given)["OUTPUT"]
    heights, alpha = gdal.Open(moved).ReadAsArray()
    assert 0 < np.count_nonzero(alpha) < alpha.size
    assert np.isnan(heights[alpha == 0]).all()
    np.testing.assert_allclose(heights[alpha > 0], 70, atol=0.1)


def test_the_log_names_the_height_units_where_they_differ(move, tmp_path):
    at, _ = planted.noisy_helmert(12, 0)
    heights = np.linspace(100, 200, 12)
    points = CommonPoints.height(at, heights, heights / 0.3048, SOURCE, height_units=(1, 0.3048))
    fit(points, "constant").save(tmp_path / "feet.json")
    log = listener()
    move(layer_of("PointZ (5 6 7)"), "a.gpkg", MODEL=str(tmp_path / "feet.json"), feedback=log)
    assert "read in metres and written in feet" in log.said


def test_imported_points_go_back_to_the_field_with_their_new_heights(toolbox, move, tmp_path):
    (tmp_path / "in.csv").write_text(f"name,east,north,height\nA,{X},{Y},120.5\n")
    points = str(tmp_path / "in.gpkg")
    toolbox("importpoints", INPUT=str(tmp_path / "in.csv"), CRS=SOURCE, OUTPUT=points)
    moved = move(points, "moved.gpkg", "height", HEIGHT_FIELD="height")
    toolbox("exportpoints", INPUT=moved, OUTPUT=str(tmp_path / "out.csv"))
    height = (tmp_path / "out.csv").read_text("utf-8").splitlines()[1].split(",")[3]
    assert float(height) == pytest.approx(model("height").transform([X, Y, 120.5])[2], abs=1e-4)


@pytest.mark.parametrize("z", [0, 7])
def test_a_layer_of_zero_heights_is_pointed_out(move, z):
    feedback = listener()
    move(layer_of(f"PointZ (5 6 {z})"), "moved.gpkg", "height", feedback=feedback)
    assert ("Every Z was 0" in feedback.said) == (z == 0)


def test_a_z_that_is_another_height_stays(move):
    layer = layer_of("PointZ (5 6 7)", fields="field=h:double", rows=[[120.5]])
    assert vertices(move(layer, "moved.gpkg", "height", HEIGHT_FIELD="h"))[0, 2] == 7


@pytest.mark.parametrize("crs", [SOURCE, None])
def test_a_csv_does_not_relabel_the_shapefile_of_its_name(move, tmp_path, crs):
    written(layer_of(POINT, crs=crs), tmp_path / "a.shp")
    saved(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match="a.csv would change the CRS of a.shp"):
        move(layer_of(POINT), "a.csv")
    assert contents(tmp_path) == before


def test_files_in_one_crs_share_a_prj(move, tmp_path):
    move(layer_of(POINT), "a.shp")
    before = (tmp_path / "a.prj").read_bytes()
    move(layer_of(POINT), "a.csv")
    assert (tmp_path / "a.prj").read_bytes() == before


def test_a_fits_outputs_leave_each_other_alone(toolbox, tmp_path):
    source, target = planted.noisy_helmert(12, 0)
    given = {"SOURCE": point_layer(source, SOURCE), "TARGET": point_layer(target, TARGET)}
    given.update(SOURCE_ID="name", TARGET_ID="name", METHOD="helmert")

    def run(residuals, metrics):
        files = {"MODEL": "model.json", "RESIDUALS": residuals, "METRICS": metrics}
        return toolbox("fithorizontal", **given, **{k: str(tmp_path / v) for k, v in files.items()})

    assert opened(run("fit.shp", "fit.csv")["RESIDUALS"]).crs().isValid()
    with pytest.raises(QgsProcessingException, match="two outputs"):
        run("fit.gpkg", "fit.gpkg")
    with pytest.raises(QgsProcessingException, match="No vector format ends in '.res'"):
        run("fit.res", "fit.csv")


def test_a_shapefile_in_the_models_custom_crs_is_taken(move, tmp_path):
    custom = "+proj=tmerc +lon_0=33.2 +x_0=500000 +ellps=intl +towgs84=-84,-107,-120"
    path = helmert_file(tmp_path, custom, TARGET)
    layer = layer_of(POINT, crs=custom)
    from_file = move(written(layer, tmp_path / "in.shp"), "a.gpkg", MODEL=path)
    np.testing.assert_array_equal(vertices(from_file), vertices(move(layer, "b.gpkg", MODEL=path)))
    other = written(layer_of(POINT, crs=custom.replace("-84", "-94")), tmp_path / "other.shp")
    with pytest.raises(QgsProcessingException, match="different datums"):
        move(other, "c.gpkg", MODEL=path)


def test_the_id_field_may_be_deleted_in_an_unsaved_edit(move, tmp_path):
    layer = layer_of(POINT, fields="field=n:string", rows=[["a"]])
    layer = opened(written(layer, tmp_path / "in.gpkg"))
    layer.startEditing()
    layer.deleteAttribute(0)
    layer.addFeature(QgsFeature(layer.fields()))
    features = list(opened(move(layer, "moved.gpkg")).getFeatures())
    assert [feature.id() for feature in features] == [1, 2]
    assert features[0]["n"] == "a"


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "shp", "csv"])
def test_mixed_and_nested_geojson_properties_arrive(move, tmp_path, suffix):
    rows = [{"lot": 5, "tags": {"a": [1, None]}}, {"lot": "5a", "tags": {"b": "测"}}]
    rows.append({"lot": "1.10", "tags": {}})
    point = {"type": "Point", "coordinates": [X, Y]}
    features = [{"type": "Feature", "properties": row, "geometry": point} for row in rows]
    crs = {"type": "name", "properties": {"name": SOURCE}}
    path = tmp_path / "in.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    moved = ogr.Open(move(str(path), f"moved.{suffix}"))
    found = [(each["lot"], json.loads(each["tags"])) for each in moved.GetLayer(0)]
    assert found == [(str(row["lot"]), row["tags"]) for row in rows]
