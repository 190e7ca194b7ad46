"""The plugin's life cycle, against an interface that records what it is asked."""

import threading

import planted
import pytest
from point_layers import point_layer, wait_until
from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QEvent, QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QAction, QApplication, QDialog, QDockWidget, QMainWindow

import datumfit
from datumfit.ui import tasks
from datumfit.ui.dialog.fitting.values import set_value


class RecordingInterface(QObject):
    """Any method that is not here raises, and so does removing what was not added."""

    projectRead = pyqtSignal()  # noqa: N815

    def __init__(self):
        super().__init__()
        self.window, self.canvas, self.bar = QMainWindow(), QgsMapCanvas(), QgsMessageBar()
        self.added = []
        for add, remove in (
            ("addToolBarIcon", "removeToolBarIcon"),
            ("addPluginToVectorMenu", "removePluginVectorMenu"),
            ("addDockWidget", "removeDockWidget"),
        ):
            setattr(self, add, lambda *given, kind=add: self.added.append((kind, given[-1])))
            setattr(self, remove, lambda *given, kind=add: self.added.remove((kind, given[-1])))

    def mainWindow(self):
        return self.window

    def mapCanvas(self):
        return self.canvas

    def messageBar(self):
        return self.bar

    def setActiveLayer(self, layer):
        return True

    def activeLayer(self):
        return None


@pytest.fixture
def plugin(qgis_app):
    registry, project = QgsApplication.processingRegistry(), QgsProject.instance()
    registry.removeProvider("datumfit")
    project.clear()
    plugin = datumfit.classFactory(RecordingInterface())
    plugin.initProcessing()
    plugin.initGui()
    yield plugin
    plugin.unload()
    project.clear()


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
