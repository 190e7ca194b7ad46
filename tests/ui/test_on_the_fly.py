import json
import shutil
import subprocess
import sys
from pathlib import Path

import export_models as models
import numpy as np
import pytest
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize

from datumfit.core import DatumFitError, load_model
from datumfit.ui.project import files as on_the_fly_files
from datumfit.ui.project import on_the_fly
from datumfit.ui.project import user_crs as on_the_fly_crs
from datumfit.ui.project.check import check_project

Crs = QgsCoordinateReferenceSystem
# Run where the plugin can't be imported: prints where the project draws its layer's points.
WITHOUT_THE_PLUGIN = """
import json, os, sys
from qgis.core import *
app = QgsApplication([], False); app.initQgis()
drawn = []
for path in sys.argv[1:]:
    project = QgsProject.instance(); project.read(path)
    (layer,) = project.mapLayers().values()
    move = QgsCoordinateTransform(layer.crs(), project.crs(), project)
    drawn.append([list(move.transform(f.geometry().asPoint())) for f in layer.getFeatures()])
print(json.dumps(drawn), flush=True); os._exit(0)
"""


class Bar:
    def __init__(self):
        self.messages = []

    def messageBar(self):
        return self

    def pushMessage(self, *message):
        self.messages.append(message)


@pytest.fixture
def project(qgis_app):
    Path(qgis_app.qgisSettingsDirPath()).mkdir(parents=True, exist_ok=True)
    qgis_app.createDatabase()  # for user CRSs
    QgsProject.instance().clear()
    yield QgsProject.instance()
    on_the_fly_files.stop_watching()
    QgsProject.instance().clear()
    for name in on_the_fly_crs.saved_crs_names():
        on_the_fly.remove_saved_crs(name)


def add_layer(project, folder, rows, crs):
    folder.mkdir(exist_ok=True)
    memory = QgsVectorLayer("Point", "points", "memory")
    for row in rows.tolist():
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(*row[:2])))
        memory.dataProvider().addFeature(feature)
    path, options = str(folder / "points.gpkg"), QgsVectorFileWriter.SaveVectorOptions()
    QgsVectorFileWriter.writeAsVectorFormatV3(memory, path, project.transformContext(), options)
    layer = QgsVectorLayer(path, "points")
    layer.setCrs(crs)
    return project.addMapLayer(layer)


def moved(project, source, target, rows):
    transform = QgsCoordinateTransform(source, target, project)
    return np.array([list(transform.transform(QgsPointXY(*row))) for row in rows.tolist()])


def off(project, model, source=None, target=None):
    """The most metres between where QGIS puts points and where the model does, either way."""
    source, target = (
        source or Crs(model.source_system.code),
        target or Crs(model.target_system.code),
    )
    rows = models.inside(model, 30)
    wanted, frame = model.transform(rows), model.frame
    forward = models.apart(frame.target, moved(project, source, target, rows), wanted)
    return max(*forward, *models.apart(frame.source, moved(project, target, source, wanted), rows))


@pytest.mark.parametrize(
    "case",
    [
        ("north_first", "spline"),
        ("geographic", "seven_parameter_2d"),
        ("to_grid", "polynomial"),
        ("feet", "helmert"),
        ("paris", "spline"),
        ("krovak", "helmert"),
    ],
    ids="-".join,
)
def test_qgis_reprojects_with_the_model_until_undone(project, case):
    model = models.model(*case)
    before = off(project, model)
    on_the_fly.use_in_project(project, model)
    assert on_the_fly.is_used_in_project(project, model)
    assert project.crs().authid() == model.target_system.code
    assert off(project, model) < 0.003 < 1 < before
    on_the_fly.stop_using_in_project(project, model)
    assert not on_the_fly.is_used_in_project(project, model)
    assert not project.crs().isValid() and not project.transformContext().coordinateOperations()
    assert off(project, model) == before


def test_undo_restores_the_operation_from_before_any_model(project, tmp_path):
    first, second = models.model("utm", "spline"), models.model("utm", "helmert")
    pair, shift = (Crs("EPSG:32636"), Crs("EPSG:23036")), "+proj=affine +xoff=5"
    context = project.transformContext()
    context.addCoordinateOperation(*pair, shift, True)
    project.setTransformContext(context)
    project.setCrs(pair[1])
    for model in (first, second):
        on_the_fly.use_in_project(project, model)
        assert off(project, model) < 0.003
    second.save(tmp_path / "model.json")
    assert on_the_fly.is_used_in_project(project, load_model(tmp_path / "model.json"))
    assert not on_the_fly.is_used_in_project(project, first)
    on_the_fly.stop_using_in_project(project, second)
    assert project.transformContext().coordinateOperations() == {
        ("EPSG:32636", "EPSG:23036"): shift
    }
    assert project.crs() == pair[1]


def test_a_custom_crs_is_served_too(project, tmp_path):
    custom = "+proj=tmerc +lon_0=33.2 +x_0=500000 +ellps=intl +units=m"
    crs = Crs.fromProj(custom)
    points = models.around(crs.toWkt(Crs.WktVariant.WKT_PREFERRED), "EPSG:32636", 33, 36)
    model = models.fit(points, "spline").model
    on_the_fly.use_in_project(project, model)
    assert project.write(str(tmp_path / "a.qgs")) and project.read(str(tmp_path / "a.qgs"))
    assert on_the_fly.is_used_in_project(project, model)
    assert off(project, model, crs) < 0.003


def test_layers_land_on_their_copies_after_reopening_without_the_plugin(project, tmp_path):
    cases = models.model("north_first", "spline"), models.model("site", "spline")
    paths = [tmp_path / "测量 Ölçü" / "a.qgz", tmp_path / 'the "old" pit' / "b.qgs"]
    for model, path in zip(cases, paths):
        project.clear()
        if model.source_system.is_known:
            on_the_fly.use_in_project(project, model)  # while the project has no file yet
            crs = Crs(model.source_system.code)
        else:
            crs = on_the_fly.save_as_crs(project, model, "Quarry")
            project.setCrs(Crs(model.target_system.code))
        add_layer(project, path.parent, models.inside(model), crs)
        assert project.write(str(path))
        (file,) = on_the_fly_files.files_of(project)
        assert file.parent == path.parent / "datumfit_files"
    shutil.rmtree(Path(QgsApplication.qgisSettingsDirPath()) / "datumfit_files")
    command = [sys.executable, "-c", WITHOUT_THE_PLUGIN, *paths]
    output = subprocess.check_output(command, text=True, cwd=tmp_path)
    for model, drawn in zip(cases, json.loads(output.splitlines()[-1])):
        assert np.abs(np.array(drawn) - model.transform(models.inside(model))).max() < 0.003


def test_a_layer_is_drawn_also_in_a_view_far_wider_than_the_points(project, tmp_path):
    model = models.model("north_first", "polynomial")
    layer = add_layer(project, tmp_path, model.points.source, Crs("EPSG:2393"))
    on_the_fly.use_in_project(project, model)
    for half in (1, 2e6):
        settings = QgsMapSettings()
        settings.setLayers([layer])
        settings.setDestinationCrs(project.crs())
        settings.setTransformContext(project.transformContext())
        settings.setOutputSize(QSize(51, 51))
        x, y = model.transform(model.points.source[0])
        settings.setExtent(QgsRectangle(x - half, y - half, x + half, y + half))
        job = QgsMapRendererSequentialJob(settings)
        job.start()
        job.waitForFinished()
        assert job.renderedImage().pixelColor(25, 25).name() != "#ffffff"


@pytest.mark.parametrize("name", ["moved", "job #12; Smith, J"])
def test_a_moved_project_finds_its_files(project, tmp_path, name):
    model, site = models.model("utm", "spline"), models.model("site", "spline")
    project.setFileName(str(tmp_path / "first" / "a.qgs"))
    (tmp_path / "first").mkdir()
    on_the_fly.use_in_project(project, model)
    add_layer(
        project, tmp_path / "first", site.points.source, on_the_fly.save_as_crs(project, site, "Q")
    )
    assert project.write()
    project.clear()
    (tmp_path / "first").rename(tmp_path / name)
    project.read(str(tmp_path / name / "a.qgs"))
    bar = Bar()
    assert check_project(bar) == [] and not bar.messages
    (layer,) = project.mapLayers().values()
    (saved,) = QgsApplication.coordinateReferenceSystemRegistry().userCrsList()
    assert on_the_fly.is_used_in_project(project, model)
    assert max(off(project, model), off(project, site, layer.crs())) < 0.003
    assert off(project, site, saved.crs) < 0.003


@pytest.mark.parametrize("as_crs", [False, True])
@pytest.mark.parametrize("spoil", [Path.unlink, lambda file: file.write_text("{")])
def test_a_lost_file_raises_a_lasting_error_when_the_project_opens(
    project, tmp_path, spoil, as_crs
):
    model, path = models.model("utm", "spline"), str(tmp_path / "a.qgz")
    project.setFileName(path)
    if as_crs:
        add_layer(
            project, tmp_path, model.points.source, on_the_fly.save_as_crs(project, model, "Q")
        )
    else:
        on_the_fly.use_in_project(project, model)
    assert project.write()
    (file,) = on_the_fly_files.files_of(project)
    project.clear()
    spoil(file)
    project.read(path)
    bar = Bar()
    assert check_project(bar) == [file]
    ((_, text, level, seconds),) = bar.messages
    assert file.name in text and level == Qgis.MessageLevel.Critical and seconds == 0
    if not as_crs:
        on_the_fly.use_in_project(project, model)
        assert check_project(bar) == [] and off(project, model) < 0.003


@pytest.mark.parametrize(
    "case", [("site", "helmert"), ("site", "polynomial"), ("to_site", "spline")], ids="-".join
)
def test_a_saved_crs_chains_to_any_other_and_can_be_removed(project, case):
    model, name = models.model(*case), 'Pit "A"], 测量'
    crs = on_the_fly.save_as_crs(project, model, name)
    assert crs.description() == name and on_the_fly_crs.saved_crs_names() == [name]
    rows, other = models.inside(model, 30), Crs("EPSG:3857")
    site, known = rows, model.transform(rows)
    system = model.target_system
    if not system.is_known:
        site, known, system = known, site, model.source_system
    wanted = moved(project, Crs(system.code), other, known)
    assert np.abs(moved(project, crs, other, site) - wanted).max() < 0.004
    with pytest.raises(DatumFitError, match="already"):
        on_the_fly.save_as_crs(project, model, name)
    on_the_fly.remove_saved_crs(name)
    assert not QgsApplication.coordinateReferenceSystemRegistry().userCrsList()


def test_two_saved_crss_are_never_taken_for_each_other(project, tmp_path):
    fits = [models.model("site", method) for method in ("helmert", "affine", "spline", "tin")]
    for model in fits:
        crs = on_the_fly.save_as_crs(project, model, model.method)
        add_layer(project, tmp_path / model.method, model.points.source, crs).setName(model.method)
    assert project.write(str(tmp_path / "a.qgs")) and project.read(str(tmp_path / "a.qgs"))
    for model in fits:
        assert off(project, model, project.mapLayersByName(model.method)[0].crs()) < 0.003


def test_a_composed_model_serves_both_ways(project):
    model = models.model("composed", "spline")
    on_the_fly.use_in_project(project, model)
    assert on_the_fly.is_used_in_project(project, model)
    assert on_the_fly.save_as_crs(project, models.model("composed_site", "spline"), "Q").isValid()


@pytest.mark.parametrize(
    ("case", "use", "save"),
    [
        (("heights", "plane"), "heights", "heights"),
        (("local", "helmert"), "local grid", "both sides"),
        (("geocentric", "bursa_wolf"), "geocentric", "XYZ"),
    ],
)
def test_what_qgis_cannot_draw_is_refused(project, case, use, save):
    with pytest.raises(DatumFitError, match=use):
        on_the_fly.use_in_project(project, models.model(*case))
    with pytest.raises(DatumFitError, match=save):
        on_the_fly.save_as_crs(project, models.model(*case), "Q")
    assert not project.isDirty()
