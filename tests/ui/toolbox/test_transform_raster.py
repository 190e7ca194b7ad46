"""`transformraster`, checked pixel by pixel against the model."""

import numpy as np
import planted
import pytest
from moved_layers import (
    SOURCE,
    TARGET,
    X,
    Y,
    contents,
    listener,
    model,
    pixel_centres,
    raster,
    saved,
)
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsRasterRange

from datumfit.core import CommonPoints, fit, load_model, proj

WHOLE = {"size": 40.0, "corner": (X - 4000, Y + 3000)}


@pytest.fixture
def run(toolbox, tmp_path, monkeypatch):
    monkeypatch.setattr("datumfit.ui.layers.applying.rasters.BLOCK", 96)

    def transform(kind="bent", **more):
        files = {"INPUT": str(tmp_path / "in.tif"), "OUTPUT": str(tmp_path / "out.tif")}
        more = {"MODEL": saved(tmp_path, kind), **files, **more}
        return gdal.Open(toolbox("transformraster", **more)["OUTPUT"])

    return transform


def own_positions(path, **more):
    """A raster whose two bands hold each pixel's x and y, which bilinear resampling keeps exact."""
    dataset = raster(path, np.zeros((2, 150, 200)), **more)
    for axis in (0, 1):
        dataset.GetRasterBand(axis + 1).WriteArray(pixel_centres(dataset)[..., axis])


def misses(output, back):
    """Source units between where each inner pixel came from and where the model says."""
    from scipy.ndimage import binary_erosion

    found = output.ReadAsArray().transpose(1, 2, 0)
    covered = np.isfinite(found[..., 0])
    assert covered.sum() == pytest.approx(150 * 200, rel=0.03)
    inner = binary_erosion(covered, iterations=3)
    return np.hypot(*(found[inner] - back(pixel_centres(output)[inner])).T)


@pytest.mark.parametrize("grid", [{"size": 2.0}, WHOLE, {"size": 2.0, "turn": 0.5}])
def test_pixels_land_where_the_model_puts_them(run, tmp_path, grid):
    own_positions(tmp_path / "in.tif", **grid)
    output = run()
    assert misses(output, model().inverse).max() < 0.0125 * grid["size"]
    assert output.GetSpatialRef().GetAuthorityCode(None) == "32636"
    assert output.GetGeoTransform()[1] == pytest.approx(grid["size"], abs=1e-9)


def test_a_rough_model_is_followed_into_its_kinks(toolbox, tmp_path):
    random = np.random.RandomState(0)
    source = planted.scattered(60, random, 400.0)
    points = CommonPoints.horizontal(source, source + random.normal(0, 0.1, source.shape))
    fit(points, "tin", screen=False, exact=True).model.save(tmp_path / "tin.json")
    own_positions(tmp_path / "in.tif", crs=None)
    files = {"INPUT": "in.tif", "MODEL": "tin.json", "OUTPUT": "out.tif"}
    results = toolbox("transformraster", **{key: str(tmp_path / n) for key, n in files.items()})
    output = gdal.Open(results["OUTPUT"])
    pixels = misses(output, load_model(tmp_path / "tin.json").inverse) / 2.0
    assert np.quantile(pixels, 0.99) < 0.0125 and pixels.max() <= results["WARP_ERROR"]
    assert output.GetSpatialRef() is None


def test_inverse(run, tmp_path):
    own_positions(tmp_path / "in.tif", crs=TARGET)
    assert misses(run(INVERSE=True), model().transform).max() < 0.025


def test_a_raster_in_degrees_on_the_same_datum(run, tmp_path):
    own_positions(tmp_path / "in.tif", crs="EPSG:4230", size=1e-4, corner=(32.99, 36.15))
    to_degrees = "+proj=pipeline +step +inv +proj=utm +zone=36 +ellps=intl"
    assert misses(run(), lambda xy: proj.run(to_degrees, model().inverse(xy))).max() < 1.25e-6


def test_a_pixel_size_puts_the_grid_on_its_multiples(run, tmp_path):
    own_positions(tmp_path / "in.tif")
    west, size, _, north, _, _ = run(PIXEL_SIZE=5).GetGeoTransform()
    assert (west % 5, north % 5, size) == (0, 0, 5)
    with pytest.raises(QgsProcessingException, match="past the limit"):
        run(PIXEL_SIZE=1e-5)


def test_classes_keep_their_values_colours_and_description(run, tmp_path):
    values = np.random.RandomState(0).choice([3, 40, 255], (150, 200)).astype(np.uint8)
    colours = gdal.ColorTable()
    colours.SetColorEntry(40, (10, 20, 30, 255))
    dataset = raster(tmp_path / "in.tif", values, nodata=255, turn=0.2, colours=colours)
    band = dataset.GetRasterBand(1)
    band.SetDescription("land use")
    band.SetCategoryNames(["a", "b"])
    dataset.SetMetadataItem("SURVEY", "1987")
    del band, dataset
    output = run()
    band = output.GetRasterBand(1)
    assert set(np.unique(band.ReadAsArray())) == {3, 40, 255}
    assert (band.DataType, band.GetNoDataValue()) == (gdal.GDT_Byte, 255)
    assert band.GetColorTable().GetColorEntry(40) == (10, 20, 30, 255)
    assert (band.GetDescription(), band.GetCategoryNames()) == ("land use", ["a", "b"])
    assert output.GetMetadataItem("SURVEY") == "1987"
    with pytest.raises(QgsProcessingException, match="can't be blended"):
        run(RESAMPLING="cubic")


@pytest.mark.parametrize("nodata", [None, 0])
@pytest.mark.parametrize("bands", [1, 3, 4, 5])
def test_an_image_keeps_its_bands_and_gets_a_clear_rim(run, tmp_path, bands, nodata):
    colour = np.array([10, 0, 200, 255, 7], np.uint8)[:bands]
    raster(tmp_path / "in.tif", np.tile(colour[:, None, None], (400, 400)), nodata=nodata, turn=0.4)
    output, source = run(), gdal.Open(str(tmp_path / "in.tif"))
    covered = output.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0
    assert covered.sum() == pytest.approx(400 * 400, rel=0.002) and not covered[0, 0]
    assert (colour == output.ReadAsArray().reshape(bands, -1)[:, covered.ravel()].T).all()
    for number in range(1, bands + 1):
        old, new = source.GetRasterBand(number), output.GetRasterBand(number)
        assert new.GetColorInterpretation() == old.GetColorInterpretation()


def terrain(dtype=np.float64):
    heights = np.random.RandomState(0).uniform(50, 400, (150, 200)).astype(dtype)
    heights[40:60, 40:60] = -9999
    return heights


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("grid", [{"size": 0.5}, {"size": 4.0}, WHOLE])
def test_a_dem_is_corrected_on_its_own_grid(run, tmp_path, grid, inverse):
    geotransform = raster(tmp_path / "in.tif", terrain(), nodata=-9999, **grid).GetGeoTransform()
    output, known = run("height", INVERSE=inverse), terrain() != -9999
    move = model("height").inverse if inverse else model("height").transform
    wanted = move(np.dstack([pixel_centres(output), terrain()])[known])[:, 2]
    assert np.abs(output.ReadAsArray()[known] - wanted).max() < 1e-4
    assert (output.ReadAsArray()[~known] == -9999).all()
    assert output.GetGeoTransform() == geotransform


def test_scaled_whole_numbers_do_not_round_the_correction_away(run, tmp_path):
    dataset = raster(tmp_path / "in.tif", terrain(np.int16), nodata=-9999)
    dataset.GetRasterBand(1).SetScale(0.5)
    dataset.GetRasterBand(1).SetOffset(20)
    del dataset
    output, known = run("height"), terrain() != -9999
    band = output.GetRasterBand(1)
    given = np.dstack([pixel_centres(output), terrain(np.int16) * 0.5 + 20])[known]
    found = band.ReadAsArray()[known] * band.GetScale() + band.GetOffset()
    assert np.abs(found - model("height").transform(given)[:, 2]).max() < 1.5e-4
    assert (band.GetScale(), band.GetOffset(), band.GetNoDataValue()) == (0.5, 20, -9999)


def test_no_data_that_was_declared_in_qgis_is_heeded(run, tmp_path):
    raster(tmp_path / "in.tif", terrain())
    layer = QgsRasterLayer(str(tmp_path / "in.tif"))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(-9999, -9999)])
    assert run("height", INPUT=layer).ReadAsArray()[50, 50] == -9999


@pytest.mark.parametrize("kind", ["spatial", "xyz"])
def test_a_spatial_model_warps_and_corrects(run, tmp_path, kind):
    def ground(xy):
        return 200 + (xy - [X, Y]) @ [0.05, 0.02]

    dataset = raster(tmp_path / "in.tif", np.zeros((150, 200)))
    dataset.GetRasterBand(1).WriteArray(ground(pixel_centres(dataset)))
    del dataset
    output = run(kind)
    moved = np.dstack([pixel_centres(output), output.ReadAsArray()])[3:-3, 3:-3].reshape(-1, 3)
    back = model(kind).inverse(moved)
    assert np.abs(back[:, 2] - ground(back[:, :2])).max() < 0.002


def test_an_image_is_not_taken_for_heights(run, tmp_path):
    raster(tmp_path / "in.tif", np.full((3, 20, 20), 90, np.uint8))
    feedback = listener()
    assert run("spatial", feedback=feedback).ReadAsArray().max() == 90
    assert "taken for an image" in feedback.said
    with pytest.raises(QgsProcessingException, match="looks like an image"):
        run("height")
    values = run("height", HEIGHT_BAND=2).ReadAsArray()
    assert (values[[0, 2]] == 90).all() and np.abs(values[1] - 60).max() < 0.5


@pytest.mark.parametrize(
    ("grid", "cause"),
    [({"corner": (Y, X)}, "swapped"), ({"crs": TARGET}, "transformed already")],
)
def test_a_misplaced_raster_is_refused(run, tmp_path, grid, cause):
    raster(tmp_path / "in.tif", terrain(), **{"crs": SOURCE, **grid})
    with pytest.raises(QgsProcessingException, match=cause):
        run()


def test_another_format(run, tmp_path):
    raster(tmp_path / "in.tif", terrain(np.float32), nodata=-9999)
    output = run(OUTPUT=str(tmp_path / "out.img"))
    assert output.GetDriver().ShortName == "HFA"
    np.testing.assert_array_equal(output.ReadAsArray(), run().ReadAsArray())
    assert not list(tmp_path.glob("*draft*"))


@pytest.mark.parametrize("trouble", ["cancel", "input", "virtual input", "cut short", "format"])
def test_a_run_that_fails_changes_no_file(run, tmp_path, trouble):
    raster(tmp_path / "in.tif", terrain())
    run()
    gdal.Translate(str(tmp_path / "in.vrt"), str(tmp_path / "out.tif"), outputSRS=SOURCE)
    whole = (tmp_path / "in.tif").read_bytes()
    gdal.Translate(str(tmp_path / "cut.tif"), str(tmp_path / "in.tif"))
    with open(tmp_path / "cut.tif", "r+b") as file:
        file.truncate(len(whole) // 2)
    feedback, before = listener(), contents(tmp_path)
    if trouble == "cancel":
        feedback.progressChanged.connect(lambda percent: percent > 30 and feedback.cancel())
    more, cause = {
        "cancel": ({}, "Cancelled"),
        "input": ({"OUTPUT": str(tmp_path / "in.tif")}, "is an input"),
        "virtual input": ({"INPUT": str(tmp_path / "in.vrt")}, "is an input"),
        "cut short": ({"INPUT": str(tmp_path / "cut.tif")}, "Can't transform"),
        "format": ({"OUTPUT": str(tmp_path / "out.png")}, "Can't transform|supported"),
    }[trouble]
    with pytest.raises(QgsProcessingException, match=cause):
        run(feedback=feedback, **more)
    assert contents(tmp_path) == before
