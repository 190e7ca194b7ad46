"""As much of QGIS's application as the plugin needs. It imports nothing of the plugin."""

import sys
from functools import cache

from qgis.core import QgsApplication
from qgis.gui import QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import pyqtSignal, qInstallMessageHandler
from qgis.PyQt.QtWidgets import QMainWindow, QMenu, QToolBar


def _say(kind, context, text):
    # Qt says these because there is no desktop.
    if not text.startswith(("This plugin does not support", "QStandardPaths")):
        print(text, file=sys.stderr)


@cache
def application():
    qInstallMessageHandler(_say)
    running = QgsApplication([], True)
    running.initQgis()
    return running


class Window(QMainWindow):
    """Stands in for `iface`, with real menus and docks."""

    projectRead = pyqtSignal()  # noqa: N815

    def __init__(self):
        super().__init__()
        canvas, bar, menu, toolbar = QgsMapCanvas(), QgsMessageBar(), QMenu(), QToolBar()
        self.resize(1366, 768)
        vars(self).update(
            mainWindow=lambda: self,
            mapCanvas=lambda: canvas,
            messageBar=lambda: bar,
            activeLayer=lambda: None,
            setActiveLayer=lambda layer: True,
            addToolBarIcon=toolbar.addAction,
            removeToolBarIcon=toolbar.removeAction,
            addPluginToVectorMenu=lambda title, action: menu.addAction(action),
            removePluginVectorMenu=lambda title, action: menu.removeAction(action),
        )
