"""The dialog that transforms many layers."""

import gc
import time

import numpy as np
import pytest
from moved_layers import (
    TARGET,
    X,
    Y,
    contents,
    layer_of,
    mixed_file,
    model,
    raster,
    saved,
    vertices,
    written,
)
from qgis.core import QgsApplication, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QMessageBox

from datumfit.ui.dialog.apply import ApplyDialog

LONG = "Polygon ((-2000 0, 2000 0, 2000 900, -2000 900, -2000 0))"
SHORT = "Polygon ((-2000 0, -2000 -500, 300 -500, 300 0, -2000 0))"


class Interface:
    def activeLayer(self):
        return None


@pytest.fixture
def project(qgis_app):
    QgsProject.instance().clear()
    yield QgsProject.instance()
    QgsProject.instance().clear()


def dialog_for(project, *layers, kind="bent"):
    project.addMapLayers(layers)
    dialog = ApplyDialog(Interface(), model(kind))
    dialog.layers.tick()
    return dialog


def wait():
    deadline = time.monotonic() + 60
    while QgsApplication.taskManager().countActiveTasks():
        assert time.monotonic() < deadline
        QgsApplication.processEvents()
        time.sleep(0.005)
    QgsApplication.processEvents()


def run(dialog):
    dialog.run_button.click()
    wait()
    return dialog.message


def named(project, name):
    (layer,) = project.mapLayersByName(name)
    return layer


@pytest.mark.parametrize("to_folder", [False, True])
def test_vectors_and_rasters_at_once_as_in_the_toolbox(project, toolbox, tmp_path, to_folder):
    parcels = layer_of(LONG, name="a/b")
    parcels.renderer().symbol().setColor(QColor("#123456"))
    raster(tmp_path / "photo.tif", np.full((3, 30, 30), 9, np.uint8), turn=0.3)
    dialog = dialog_for(project, parcels, QgsRasterLayer(str(tmp_path / "photo.tif"), "photo"))
    (folder := tmp_path / "测量 Ölçü").mkdir()
    dialog.folder.setFilePath(str(folder) if to_folder else "")
    assert run(dialog).level == "success", dialog.results.toPlainText()
    moved, photo = named(project, "a/b_transformed"), named(project, "photo_transformed")
    same = toolbox("transformvector", INPUT=parcels, MODEL=saved(tmp_path), OUTPUT="memory:")
    np.testing.assert_array_equal(vertices(moved), vertices(same["OUTPUT"]))
    assert moved.renderer().symbol().color().name() == "#123456"
    assert moved.thread() == project.thread()
    assert moved.crs().authid() == photo.crs().authid() == TARGET
    assert photo.renderer().alphaBand() == 4
    assert (folder / "a_b_transformed.gpkg").exists() == to_folder


def test_a_refused_layer_does_not_stop_the_others(project):
    wrong = layer_of("Point (0 0)", origin=(Y, X), name="<b>wrong</b>")
    dialog = dialog_for(project, wrong, layer_of(LONG, name="good"))
    assert run(dialog).level == "error" and "1 of 2" in dialog.message.text()
    assert "<b>wrong</b>: Not transformed" in dialog.results.toPlainText()
    assert "swapped" in dialog.results.toPlainText() and named(project, "good_transformed")
    assert dialog.layers.ticked(False) == [(wrong, "")]


def test_features_that_a_temporary_layer_would_drop_are_refused(project, tmp_path):
    dialog = dialog_for(project, QgsVectorLayer(mixed_file(tmp_path), "mixed"))
    assert run(dialog).level == "error" and "Choose a folder" in dialog.results.toPlainText()


def test_junctions_are_kept_between_the_ticked_layers(project):
    dialog = dialog_for(project, layer_of(LONG, name="long"), layer_of(SHORT, name="short"))
    dialog.switches["junctions"].setChecked(True)
    assert run(dialog).level == "success", dialog.message.text() + dialog.results.toPlainText()
    long, short = (vertices(named(project, f"{name}_transformed")) for name in ("long", "short"))
    np.testing.assert_array_equal(long[1], short[3])


def test_a_height_field_and_the_inverse(project):
    marks = layer_of("Point (0 0)", fields="field=h:double", rows=[[70.0]])
    dialog = dialog_for(project, marks, kind="height")
    dialog.layers.fields_of(dialog.layers.topLevelItem(0)).setCurrentText("h")
    dialog.direction.setCurrentIndex(1)
    run(dialog)
    (feature,) = named(project, "input_back").getFeatures()
    assert feature["new_height"] == model("height").inverse([X, Y, 70])[2]


def test_old_files_are_replaced_only_on_a_yes(project, tmp_path, monkeypatch):
    dialog = dialog_for(project, layer_of(LONG))
    written(layer_of("Point (0 0)"), tmp_path / "input_transformed.gpkg")
    dialog.folder.setFilePath(str(tmp_path))
    before = contents(tmp_path)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.No)
    run(dialog)
    assert contents(tmp_path) == before
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    run(dialog)
    dialog.layers.tick({named(project, "input").id()})
    run(dialog)  # the output is open in the project by now
    assert dialog.message.level == "success", dialog.results.toPlainText()
    assert len(vertices(tmp_path / "input_transformed.gpkg")) == 5


def test_what_is_missing_is_named(project, tmp_path):
    dialog = ApplyDialog(Interface())
    assert "Choose a model" in run(dialog).text()
    dialog.picker.set_path(saved(tmp_path))
    assert "ED50" in dialog.direction.currentText()
    assert "Tick the layers" in run(dialog).text()


@pytest.mark.parametrize("event", ["remove", "clear", "close", "cancel"])
def test_interruptions_during_a_run(project, tmp_path, event):
    path = written(layer_of(*["Point (0 0)"] * 9000), tmp_path / "many.gpkg")
    dialog = dialog_for(project, QgsVectorLayer(path, "many"))
    dialog.run_button.click()
    {
        "remove": project.removeAllMapLayers,
        "clear": project.clear,
        "close": dialog.reject,
        "cancel": dialog.progress.cancel,
    }[event]()
    wait()
    gc.collect()
    made = [layer.featureCount() for layer in project.mapLayersByName("many_transformed")]
    assert made == ([9000] if event == "remove" else []) and dialog.run_button.isEnabled()
