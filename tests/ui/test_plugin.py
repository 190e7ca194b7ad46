"""The plugin's life cycle, against an interface that records what it is asked."""

import gc
import threading

import planted
from point_layers import point_layer, wait_until
from qgis.core import (
    QgsApplication,
    QgsAuxiliaryLayer,
    QgsLayoutItemMap,
    QgsPalLayerSettings,
    QgsPrintLayout,
    QgsProject,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtCore import QEvent
from qgis.PyQt.QtWidgets import QAction, QApplication, QDialog, QDockWidget

from datumfit.core import fit
from datumfit.ui import tasks
from datumfit.ui.dialog.fitting.values import set_value
from datumfit.ui.sample import load_sample


def start_fit(plugin, method):
    points = planted.distorted(40)
    QgsProject.instance().addMapLayers([point_layer(points.source), point_layer(points.target)])
    plugin.actions["fit"].trigger()
    set_value(plugin.fit_dialog.method.box, method)
    plugin.fit_dialog.fit_button.click()


def assert_nothing_is_left(iface):
    wait_until(lambda: not tasks._running)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert iface.added == []
    assert iface.window.findChildren((QAction, QDialog, QDockWidget)) == []
    assert iface.receivers(iface.projectRead) == 0
    assert QgsApplication.processingRegistry().providerById("datumfit") is None
    assert not [each for each in threading.enumerate() if "datumfit" in each.name]


def test_unloading_leaves_nothing_after_every_window_was_open(plugin):
    start_fit(plugin, "helmert")
    wait_until(lambda: plugin.dock is not None)
    for name in ("fit", "results", "apply", "export", "import_points", "export_points"):
        plugin.actions[name].trigger()
    assert (plugin.dock.fit.method, len(plugin.dialogs)) == ("helmert", 4)

    plugin.unload()

    assert_nothing_is_left(plugin.iface)


def test_unloading_during_a_fit(plugin):
    start_fit(plugin, "cnn")
    wait_until(lambda: plugin.fit_dialog.progress.bar.value() > 5)

    plugin.unload()

    assert_nothing_is_left(plugin.iface)


def test_a_fit_never_lands_in_the_next_project(plugin):
    start_fit(plugin, "helmert")

    QgsProject.instance().clear()
    wait_until(lambda: not tasks._running)

    assert (plugin.dock, plugin.fit_dialog, QgsProject.instance().count()) == (None, None, 0)


def test_a_projects_fit_comes_back_when_it_is_read(plugin, tmp_path):
    start_fit(plugin, "affine")
    wait_until(lambda: plugin.dock is not None)
    project, error = QgsProject.instance(), plugin.dock.fit.expected_error
    project.write(str(tmp_path / "job.qgz"))
    project.clear()
    assert plugin.dock.fit is None

    project.read(str(tmp_path / "job.qgz"))
    plugin.iface.projectRead.emit()

    wait_until(lambda: plugin.dock.fit is not None)
    assert plugin.dock.fit.expected_error == error


def test_reopened_layers_are_not_temporary_and_keep_what_refers_to_them(plugin, tmp_path):
    project, path = QgsProject.instance(), str(tmp_path / "job.qgz")
    parcels = load_sample(project)["parcels"]
    plugin.actions["results"].trigger()
    plugin.dock.show_fit(fit(planted.distorted(20), "affine"), "Site")
    wait_until(lambda: not plugin.dock.busy)
    parcels.setOpacity(0.5)
    key = parcels.fields().at(0)
    parcels.setAuxiliaryLayer(project.auxiliaryStorage().createAuxiliaryLayer(key, parcels))
    parcels.setLabeling(QgsVectorLayerSimpleLabeling(QgsPalLayerSettings()))
    QgsAuxiliaryLayer.createProperty(QgsPalLayerSettings.Property.PositionX, parcels)
    layout = QgsPrintLayout(project)
    layout.setName("Sheet")
    layout.addLayoutItem(sheet := QgsLayoutItemMap(layout))
    sheet.setLayers([parcels])
    project.layoutManager().addLayout(layout)
    parcels_id, fields = parcels.id(), parcels.fields().names()

    def legend():
        layers = [node.layer() for node in project.layerTreeRoot().findLayers()]
        return [(x.id(), x.featureCount(), x.renderer().type(), x.readOnly()) for x in layers]

    before = legend()
    for _ in range(2):
        assert project.write(path)
        project.clear()
        assert project.read(path)
        gc.collect()

        assert legend() == before and project.count() == 7
        assert not any(layer.isTemporary() for layer in project.mapLayers().values())
        parcels = project.mapLayer(parcels_id)
        assert (parcels.opacity(), parcels.fields().names()) == (0.5, fields)
        items = project.layoutManager().layoutByName("Sheet").items()
        assert [x.layers() for x in items if isinstance(x, QgsLayoutItemMap)] == [[parcels]]
