import numpy as np
import planted
import pytest
import surveys
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from datumfit.core import CommonPoints, fit, proj


def saved(tmp_path, points, method, **settings):
    model = fit(points, method, **settings).model
    model.save(tmp_path / "model.json")
    return model, str(tmp_path / "model.json")


def read(path):
    """The cells' centres, their (n, bands) values, and the bands' names."""
    raster = gdal.Open(str(path))
    left, width, _, top, _, height = raster.GetGeoTransform()
    rows, columns = np.indices((raster.RasterYSize, raster.RasterXSize)).reshape(2, -1) + 0.5
    values = np.frombuffer(raster.ReadRaster(buf_type=gdal.GDT_Float64))
    names = [raster.GetRasterBand(n + 1).GetDescription() for n in range(raster.RasterCount)]
    places = np.column_stack([left + columns * width, top + rows * height])
    return places, values.reshape(len(names), -1).T, names


def outputs(tmp_path):
    names = {"CORRECTION": "c.tif", "UNCERTAINTY": "u.tif", "CONTOURS": "lines.gpkg"}
    return {name: str(tmp_path / file) for name, file in names.items()}


def test_the_rasters_are_the_model(toolbox, tmp_path):
    model, path = saved(tmp_path, planted.distorted(60), "spline")
    written = toolbox("surfacemap", MODEL=path, SHOW="shift", CELL_SIZE=200, **outputs(tmp_path))
    assert set(written) == {"CORRECTION", "UNCERTAINTY"}
    places, values, names = read(written["CORRECTION"])
    assert names == ["shift length (m)", "shift dE (m)", "shift dN (m)"]
    assert places[1, 0] - places[0, 0] == 200
    assert (places.min(axis=0) < model.points.source.min(axis=0)).all()
    np.testing.assert_allclose(values[:, 1:], model.transform(places) - places, rtol=0, atol=2e-5)
    radii = read(written["UNCERTAINTY"])[1][:, 0]
    np.testing.assert_allclose(radii, model.uncertainty(places), rtol=1e-6)


def test_the_correction_is_the_planted_distortion(toolbox, tmp_path):
    model, path = saved(tmp_path, planted.distorted(150), "spline")
    toolbox("surfacemap", MODEL=path, CELL_SIZE=250, CORRECTION=str(tmp_path / "c.tif"))
    places, values, names = read(tmp_path / "c.tif")
    inner = (np.abs(places - planted.ORIGIN) < 4000).all(axis=1)
    trend = fit(model.points, "helmert", screen=False).model.transform(places)
    truth = planted.helmert(places) + planted.distortion(places) - trend
    assert names[1] == "correction dE (m)"
    assert np.sqrt(np.mean((values[inner, 1:] - truth[inner]) ** 2)) < 0.01


def test_contours_lie_on_the_height_surface_and_outputs_are_styled(toolbox, tmp_path):
    model, path = saved(tmp_path, planted.heights(60, crs="EPSG:2263"), "spline")
    project, context = QgsProject(), QgsProcessingContext()
    loaded = {
        name: QgsProcessingOutputLayerDefinition(file, project)
        for name, file in outputs(tmp_path).items()
    }
    toolbox("surfacemap", MODEL=path, CELL_SIZE=500, CORRECTION=str(tmp_path / "c.tif"))
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("datumfit:surfacemap")
    feedback = QgsProcessingFeedback()
    written, _ = algorithm.run(
        {"MODEL": path, "INTERVAL": 0.05, **loaded}, context, feedback, catchExceptions=False
    )
    lines = QgsVectorLayer(written["CONTOURS"])
    assert lines.featureCount() > 8 and lines.crs().authid() == "EPSG:2263"
    for line in lines.getFeatures():
        xyz = np.array([[vertex.x(), vertex.y(), 0] for vertex in line.geometry().vertices()])
        assert line["level"] / 0.05 == pytest.approx(round(line["level"] / 0.05))
        np.testing.assert_allclose(model.transform(xyz)[:, 2], line["level"], atol=1e-3)
        assert model.distance_outside(xyz).max() < 10
    rasters = {name: QgsRasterLayer(written[name]) for name in ("CORRECTION", "UNCERTAINTY")}
    assert 300 <= max(rasters["CORRECTION"].width(), rasters["CORRECTION"].height()) <= 800
    for name, layer in {"CONTOURS": lines, **rasters}.items():
        details = context.layerToLoadOnCompletionDetails(written[name])
        details.postProcessor().postProcessLayer(layer, context, feedback)
    assert lines.labelsEnabled() and lines.renderer().type() == "RuleRenderer"
    colours = rasters["CORRECTION"].renderer()
    assert -30.6 < colours.classificationMin() < colours.classificationMax() < -29.4
    assert rasters["UNCERTAINTY"].renderer().type() == "singlebandpseudocolor"


def test_a_geocentric_model_is_drawn_in_degrees(toolbox, tmp_path):
    degrees = np.random.RandomState(0).uniform([179.5, -17, 0], [180.5, -16, 300], (12, 3))
    cartesian = "+proj=pipeline +step +proj=unitconvert +xy_in=deg +xy_out=rad +step +proj=cart"
    source = proj.run(cartesian, degrees)
    target = proj.run(cartesian, degrees + [0, 0, 2])
    points = CommonPoints.spatial(source, target, "EPSG:4978", "EPSG:4978")
    _, path = saved(tmp_path, points, "bursa_wolf")
    toolbox("surfacemap", MODEL=path, CELL_SIZE=5000, CORRECTION=str(tmp_path / "c.tif"))
    places, values, names = read(tmp_path / "c.tif")
    assert names[-1] == "shift dU (m)" and 1 < np.ptp(places[:, 0]) < 2
    np.testing.assert_allclose(values[:, 1:], np.tile([0, 0, 2], (len(values), 1)), atol=0.002)


def test_an_extent_in_another_crs(toolbox, tmp_path):
    _, path = saved(tmp_path, planted.heights(20, crs="EPSG:32633"), "plane")
    extent = "14.99,15.01,36.14,36.15 [EPSG:4326]"
    toolbox("surfacemap", MODEL=path, EXTENT=extent, CORRECTION=str(tmp_path / "c.tif"))
    np.testing.assert_allclose(np.ptp(read(tmp_path / "c.tif")[0], axis=0), [1800, 1109], rtol=0.02)


def test_no_redundancy_gives_no_uncertainty_but_a_reason(toolbox, tmp_path):
    _, path = saved(tmp_path, planted.distorted(2), "helmert")
    feedback = QgsProcessingFeedback()
    written = toolbox("surfacemap", feedback=feedback, MODEL=path, **outputs(tmp_path))
    assert set(written) == {"CORRECTION"} and "no redundancy" in feedback.textLog()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"CELL_SIZE": 0.01}, "may have 25,000,000"),
        ({"INTERVAL": 1e-6, "CELL_SIZE": 500}, "contour levels"),
        ({"EXTENT": "0,10,0,10"}, "far from the control area"),
        ({"UNCERTAINTY": "u.jpg"}, "GeoTIFF"),
        ({"UNCERTAINTY": "c.tif"}, "same file"),
    ],
)
def test_a_refused_run_spoils_no_old_file(toolbox, tmp_path, given, cause):
    _, path = saved(tmp_path, planted.heights(20), "plane")
    (tmp_path / "c.tif").write_text("old")
    given = {k: str(tmp_path / v) if k == "UNCERTAINTY" else v for k, v in given.items()}
    with pytest.raises(QgsProcessingException, match=cause):
        toolbox("surfacemap", MODEL=path, **{**outputs(tmp_path), **given})
    assert sorted(file.name for file in tmp_path.iterdir()) == ["c.tif", "model.json"]
    assert (tmp_path / "c.tif").read_text() == "old"


def test_a_cancelled_run_writes_nothing(toolbox, tmp_path):
    _, path = saved(tmp_path, planted.heights(20), "plane")
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent > 50 and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        toolbox("surfacemap", feedback=feedback, MODEL=path, **outputs(tmp_path))
    assert [file.name for file in tmp_path.iterdir()] == ["model.json"]


def test_the_height_surface_includes_the_geoid(toolbox, tmp_path):
    rows = surveys.read_rows("colorado_geoid.csv")[::12]
    table = surveys.columns(rows, "x", "y", "source_height", "target_height")
    points = CommonPoints.height(table[:, :2], table[:, 2], table[:, 3], "EPSG:4326")
    geoid = str(surveys.data_file("colorado_egm2008.tif"))
    model, path = saved(tmp_path, points, "plane", geoid=geoid)
    toolbox("surfacemap", MODEL=path, CELL_SIZE=20_000, CORRECTION=str(tmp_path / "c.tif"))
    places, values, _ = read(tmp_path / "c.tif")
    moved = model.transform(np.pad(places, ((0, 0), (0, 1))), strict=False)
    assert np.nanmax(values) - np.nanmin(values) > 10
    np.testing.assert_allclose(values[:, 0], moved[:, 2], rtol=0, atol=1e-5)
