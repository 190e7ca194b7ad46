import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import planted
import pytest
from qgis.core import (
    NULL,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsSingleSymbolRenderer,
    QgsSymbol,
)
from qgis.PyQt.QtGui import QColor

from datumfit.core import CommonPoints, DatumFitError, fit
from datumfit.ui.layers.maps.residuals import residual_features, residual_fields
from datumfit.ui.layers.maps.result_layers import ResultLayers

NAMES = ["<b>", "=1+1", "控制点", "it's", 'a"b|c', *map(str, range(15))]


@pytest.fixture
def project(qgis_app):
    project = QgsProject()
    yield project
    project.clear()


def helmert_fit(crs="EPSG:32633", **more):
    source, target = planted.noisy_helmert(20, 1)
    target[7] += [3, -4]
    return fit(CommonPoints.horizontal(source, target, crs, crs, ids=NAMES, **more), "helmert")


def shown(project, result):
    layers = ResultLayers(project, "Site")
    layers.show(result)
    return layers


def column(layer, name):
    return [np.nan if (value := f[name]) in (NULL, None) else value for f in layer.getFeatures()]


def rule(layer, key):
    return layer.renderer().rootRule().findRuleByKey(f"datumfit:{key}")


def test_the_layers_hold_the_fit(project):
    result = helmert_fit(check=np.arange(20) == 3)
    layers, part = shown(project, result), result.parts[0]
    residuals = layers.residuals
    assert column(residuals, "name") == NAMES
    assert column(residuals, "role")[3::4][:2] == ["check", "blunder"]
    np.testing.assert_array_equal(column(residuals, "dE"), part.residuals[:, 0])
    np.testing.assert_array_equal(column(residuals, "cv_dN"), part.cross_validated[:, 1])
    assert column(residuals, "length")[7] == pytest.approx(5, abs=0.05)
    assert column(residuals, "test")[7] == part.suspects[0].test
    places = [[*f.geometry().asPoint()] for f in residuals.getFeatures()]
    np.testing.assert_allclose(places, result.points.target, rtol=0, atol=1e-6)
    moved = [[*f.geometry().asPoint()] for f in layers.transformed.getFeatures()]
    np.testing.assert_array_equal(moved, result.model.transform(result.points.source))
    assert residuals.crs().authid() == "EPSG:32633" and not residuals.isTemporary()
    assert residuals.featureCount() == 20 and layers.area.extent().contains(residuals.extent())
    (group,) = project.layerTreeRoot().children()
    assert [node.name() for node in group.children()] == [
        "Residuals",
        "Transformed points",
        "Control area",
    ]


@pytest.mark.parametrize(
    ("points", "method", "fields"),
    [
        (planted.heights(20), "plane", {"dH", "cv_dH"}),
        (
            planted.spatial(20, target_crs="EPSG:32633"),
            "affine",
            {"dE", "dN", "dH", "role_h", "test_h"},
        ),
        (planted.spatial(20), "bursa_wolf", {"dX", "dY", "dZ"}),
    ],
)
def test_each_job_has_its_fields(project, points, method, fields):
    result = fit(points, method, **({"height_method": "plane"} if method == "affine" else {}))
    names = residual_fields(result).names()
    assert fields <= set(names) and max(map(len, names)) <= 10
    stored = [f.attributes()[1:] for f in shown(project, result).residuals.getFeatures()]
    for ours, theirs in zip(stored, residual_features(result)):
        assert [v for v in ours if v not in (NULL, None)] == [
            v for v in theirs.attributes() if v not in (NULL, None)
        ]


def test_the_outline_is_the_models_own(project):
    along = np.linspace(0, 60_000, 30)
    source = planted.corridor(along, 10 * (-1) ** np.arange(30), curved=True)
    result = fit(CommonPoints.horizontal(source, planted.helmert(source)), "helmert")
    (feature,) = shown(project, result).area.getFeatures()
    random, area = np.random.RandomState(0), result.model.parts[0].area
    probes = planted.corridor(random.uniform(0, 60_000, 300), random.normal(0, 2000, 300), True)
    outside = result.model.distance_outside(probes)
    gaps = [
        feature.geometry().distance(QgsGeometry.fromPointXY(QgsPointXY(*xy)))
        for xy in planted.helmert(probes)
    ]
    assert 50 < (outside > 0).sum() < 250
    np.testing.assert_allclose(gaps, outside, atol=area.cell)


def test_a_refit_updates_in_place_and_keeps_the_users_edits(project):
    layers = shown(project, helmert_fit())
    ids, layer = set(project.mapLayers()), layers.residuals
    layer.setName("Mine")
    rule(layer, "arrow0").symbol().setColor(QColor("#123456"))
    rule(layer, "fit").setActive(False)
    layers.set_exaggeration(500)
    before = rule(layer, "arrow0").label()
    layers.show(fit(planted.distorted(30), "translation"))
    assert set(project.mapLayers()) == ids and layer.name() == "Mine"
    assert layer.featureCount() == 30 and not layer.crs().isValid()
    assert rule(layer, "arrow0").symbol().color().name() == "#123456"
    assert rule(layer, "arrow0").label() != before and not rule(layer, "fit").active()
    assert rule(layer, "blunder") is None
    assert layers.exaggeration == 500 and "× 500" in rule(layer, "reference").label()
    assert sum(path.endswith(".gpkg") for path in project.attachedFiles()) == 3
    layers.set_exaggeration(None)
    assert layers.exaggeration > 500


def test_a_renderer_of_the_users_own_stays(project):
    layers = shown(project, helmert_fit())
    layer = layers.residuals
    layer.setRenderer(QgsSingleSymbolRenderer(QgsSymbol.defaultSymbol(layer.geometryType())))
    layers.show(helmert_fit())
    layers.set_exaggeration(10)
    assert layer.renderer().type() == "singleSymbol"


def test_a_removed_layer_comes_back_and_a_duplicate_is_left_alone(project):
    layers = shown(project, helmert_fit())
    copy = project.addMapLayer(layers.residuals.clone())
    project.removeMapLayer(layers.residuals.id())
    assert layers.residuals is None and layers.exaggeration is None
    layers.show(fit(planted.distorted(30), "helmert"))
    assert layers.residuals.featureCount() == 30
    copy.reload()
    assert column(copy, "name") == NAMES
    assert len(project.layerTreeRoot().findGroups()) == 1


@pytest.mark.parametrize("factor", [0, -1, np.nan, np.inf])
def test_a_senseless_exaggeration_is_refused(project, factor):
    layers = shown(project, helmert_fit())
    with pytest.raises(DatumFitError, match="positive"):
        layers.set_exaggeration(factor)


def test_points_with_empty_values_keep_their_rows(project):
    points = helmert_fit().points
    source, target = points.source.copy(), points.target.copy()
    source[0], target[1], source[2], target[2] = (np.nan,) * 4
    layers = shown(project, fit(replace(points, source=source, target=target), "helmert"))
    features = list(layers.residuals.getFeatures())
    assert [f["role"] for f in features[:3]] == ["missing"] * 3
    assert [f.hasGeometry() for f in features[:4]] == [True, True, False, True]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_smallest_surveys_have_a_map(project, count):
    source, target = planted.noisy_helmert(count, 0)
    layers = shown(project, fit(CommonPoints.horizontal(source, target)))
    assert layers.residuals.featureCount() == count and layers.area.featureCount() == 1
    assert 0 < layers.exaggeration < np.inf


@pytest.mark.parametrize(("name", "crs"), [("a.qgz", "EPSG:32633"), ("a.qgs", None)])
def test_the_layers_come_back_with_a_moved_project(project, tmp_path, name, crs):
    shown(project, helmert_fit(crs)).set_exaggeration(2500)
    (tmp_path / "old").mkdir()
    assert project.write(str(tmp_path / "old" / name))
    project.clear()
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert project.read(str(tmp_path / "new" / name))
    layers = ResultLayers(project, "Site")
    assert column(layers.residuals, "name") == NAMES and layers.exaggeration == 2500
    assert layers.residuals.crs().authid() == (crs or "")
    layers.show(fit(planted.distorted(30), "helmert"))
    assert len(project.mapLayers()) == 3 and layers.exaggeration == 2500
    assert project.write() and project.read(str(tmp_path / "new" / name))
    assert layers.residuals.featureCount() == 30


def test_the_project_opens_without_the_plugin(project, tmp_path):
    shown(project, helmert_fit())
    project.write(str(tmp_path / "a.qgz"))
    project.clear()
    script = (
        "import os, sys; from qgis.core import *; app = QgsApplication([], False); app.initQgis();"
        "p = QgsProject(); p.read(sys.argv[1]); layer, = p.mapLayersByName('Residuals');"
        "print(len(list(layer.getFeatures())), layer.renderer().type(), flush=True); os._exit(0)"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.qgz"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.split()[-2:] == ["20", "RuleRenderer"]
