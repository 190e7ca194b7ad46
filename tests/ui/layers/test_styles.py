"""Reads the arrows off rendered maps."""

import numpy as np
import planted
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsLayerTreeModel,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QSize

from datumfit.core import CommonPoints, fit, proj
from datumfit.core.systems import System
from datumfit.ui.layers.maps.result_layers import ResultLayers

PIXELS = 600


@pytest.fixture
def layers(qgis_app):
    project = QgsProject()
    yield ResultLayers(project, "Site")
    project.clear()


def inked(layer, keys, centre, width, crs=None):
    """The (n, 2) map offsets from `centre` of the pixels that these rules draw."""
    layer.setLabelsEnabled(False)
    for rule in layer.renderer().rootRule().children():
        rule.setActive(rule.ruleKey().partition(":")[2] in keys)
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(crs or layer.crs())
    settings.setOutputSize(QSize(PIXELS, PIXELS))
    settings.setOutputDpi(96)
    settings.setExtent(QgsRectangle(*(centre - width / 2), *(centre + width / 2)))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    pixels = np.frombuffer(image.constBits().asstring(4 * PIXELS**2), np.uint8)
    rows, columns = np.nonzero(pixels.reshape(PIXELS, PIXELS, 4)[..., :3].min(axis=2) < 235)
    return (
        (np.column_stack([columns, -rows]) + [0.5 - PIXELS / 2, PIXELS / 2 - 0.5]) * width / PIXELS
    )


def tip(offsets):
    return offsets[np.argmax(np.hypot(*offsets.T))]


@pytest.mark.parametrize(
    ("crs", "longitude", "latitude"),
    [
        ("EPSG:4326", 25, 68),
        ("EPSG:2263", -74, 40.7),  # US feet
        ("EPSG:2053", 29, -26),  # westing, southing
        ("EPSG:4807", 2, 47),  # grads from Paris
        ("EPSG:4326", 179.99, -17),
        ("EPSG:4978", 15, 50),
    ],
)
def test_an_arrow_has_its_true_direction_and_length(layers, crs, longitude, latitude):
    system, random = System.of(crs), np.random.RandomState(0)
    plane = f"proj=tmerc lon_0={longitude} lat_0={latitude} {system.ellipsoid}"
    steps = [f"inv {plane}", "proj=unitconvert xy_in=rad xy_out=deg", *system.steps]
    source = np.vstack([[0, 0], random.uniform(-3000, 3000, (11, 2))])
    target = source + random.normal(0, 0.02, source.shape) * (np.arange(12) > 0)[:, None]
    source[0] -= [0.03, 0.04]
    kind, method, width = CommonPoints.horizontal, "translation", 2
    if system.kind == "geocentric":
        kind, width = CommonPoints.spatial, 3
    sides = (
        proj.run(proj.pipeline_of(steps), np.pad(side, ((0, 0), (0, width - 2))))
        for side in (source, target)
    )
    result = fit(kind(*sides, crs, crs, check=np.arange(12) == 0), method, screen=False)
    layers.show(result)
    layers.set_exaggeration(10_000)
    layers.residuals.setSubsetString("name = '1'")
    meridian = "+pm=paris +lon_0=-0.33722917" if crs == "EPSG:4807" else f"+lon_0={longitude}"
    shape = "+a={} +b={}".format(*system.semi_axes)
    view = QgsCoordinateReferenceSystem.fromProj(
        f"+proj=tmerc {meridian} +lat_0={latitude} {shape}"
    )
    expected = (np.array([0.03, 0.04]) - (target - source)[1:].mean(axis=0)) * 10_000
    drawn = tip(inked(layers.residuals, ["arrows"], np.zeros(2), 1600, view))
    np.testing.assert_allclose(drawn, expected, atol=10)


def test_a_blunder_neither_shrinks_the_arrows_nor_crosses_the_map(layers):
    source, target = planted.noisy_helmert(30, 2)
    clean = CommonPoints.horizontal(source, target).with_roles({"1": "off"})
    layers.show(fit(clean, "helmert"))
    factor, place = layers.exaggeration, target[0].copy()
    target[0] += [300_000, 0]
    layers.show(fit(CommonPoints.horizontal(source, target), "helmert"))
    assert layers.exaggeration == factor
    assert layers.residuals.extent().width() < 10_100
    layers.set_exaggeration(1000 * factor)
    layers.residuals.setSubsetString("name = '1'")
    east, north = tip(inked(layers.residuals, ["roles"], place, 12_000))
    assert 2500 < east < 5000 and abs(north) < 100


def test_the_reference_arrow_is_as_long_as_it_says(layers):
    layers.show(fit(planted.distorted(30), "helmert"))
    reference = layers.residuals.renderer().rootRule().findRuleByKey("datumfit:reference")
    reference.symbol().deleteSymbolLayer(2)  # its text
    names, values = (layers.residuals.customProperty(f"variable{k}") for k in ("Names", "Values"))
    size, unit = dict(zip(names, values))["datumfit_reference_text"].split()
    offsets = inked(layers.residuals, ["reference"], planted.ORIGIN, 15_000)
    assert unit == "mm"
    assert np.ptp(offsets[:, 0]) == pytest.approx(float(size) / 1000 * layers.exaggeration, abs=60)


def test_an_interpolating_model_shows_its_cross_validated_residuals(layers):
    result = fit(planted.distorted(40), "tin")
    layers.show(result)
    sizes = [feature["arrow_m"] for feature in layers.residuals.getFeatures()]
    assert np.abs(result.parts[0].residuals).max() < 1e-6
    np.testing.assert_allclose(sizes, np.hypot(*result.parts[0].cross_validated.T))
    assert (
        layers.residuals.renderer().rootRule().children()[0].label().startswith("Cross-validated")
    )


def test_a_high_point_is_red_and_its_bar_points_north(layers):
    points = planted.heights(30)
    result = fit(points, "plane", screen=False)
    layers.show(result)
    highest = int(np.argmax(result.parts[0].cross_validated))
    layer = layers.residuals
    classes = layer.renderer().rootRule().findRuleByKey("datumfit:heights").children()
    colours = []
    for rule in classes:
        layer.selectByExpression(rule.filterExpression())
        colours += [rule.symbol().color()] * (highest + 1 in layer.selectedFeatureIds())
    layer.removeSelection()
    (colour,) = colours
    assert colour.red() > colour.blue()
    layer.setSubsetString(f"name = '{highest + 1}'")
    east, north = tip(inked(layer, ["heights"], points.source[highest, :2], 4000))
    wanted = result.parts[0].cross_validated.max() * layers.exaggeration
    assert abs(east) < 15 and north == pytest.approx(wanted, abs=15)


def test_the_legend_leaves_room_for_its_text(layers):
    for seed in range(3):
        layers.show(fit(planted.distorted(30, seed), "helmert"))
        root = layers.residuals.project().layerTreeRoot()
        model = QgsLayerTreeModel(root)
        nodes = model.layerLegendNodes(root.findLayer(layers.residuals.id()))
        assert len(nodes) > 10 and max(node.minimumIconSize().width() for node in nodes) < 40
