import gc

import pytest
from qgis.core import QgsApplication, QgsMapLayer, QgsProject
from qgis.gui import QgsAbstractProcessingParameterWidgetWrapper, QgsMapCanvas, QgsMessageBar
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QMainWindow

import datumfit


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


@pytest.fixture(scope="session", autouse=True)
def layers_freed_in_time(qgis_app):
    """QGIS 3.22 crashes on closing a file's layer after GDAL has been shut down."""
    yield
    QgsProject.instance().clear()
    # QGIS never frees an algorithm's traceback, which holds the test's frame and its layers.
    holders = QgsMapLayer, QgsAbstractProcessingParameterWidgetWrapper
    for holder in [each for each in gc.get_objects() if issubclass(type(each), holders)]:
        if not sip.isdeleted(holder) and sip.ispyowned(holder):
            sip.delete(holder)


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
