"""Run inside the QGIS application: installs the zip and does the main job by its buttons.

It leaves screenshots and outcome.json in the folder DATUMFIT_OUTPUT.
"""

import json
import os
import time
import traceback
from pathlib import Path

import pyplugin_installer
import qgis.utils
from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QEvent, QTimer
from qgis.PyQt.QtWidgets import QAction, QApplication, QDialog, QDockWidget

FOLDER = Path(os.environ["DATUMFIT_OUTPUT"])
iface, outcome = qgis.utils.iface, {"errors": []}
window = iface.mainWindow()


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "timed out"
        QApplication.processEvents()
        time.sleep(0.005)


def shoot(name):
    settled = time.monotonic() + 0.4
    wait_until(lambda: time.monotonic() > settled and not iface.mapCanvas().isDrawing())
    QApplication.primaryScreen().grabWindow(0, 0, 0, 1366, 768).save(str(FOLDER / f"{name}.png"))


def click(name):
    window.findChild(QAction, f"datumfit_{name}").trigger()


def traces():
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    ours = [
        type(each).__name__
        for each in window.findChildren((QDialog, QDockWidget))
        if type(each).__module__.startswith("datumfit")
    ]
    ours += [a.text() for a in window.findChildren(QAction) if "datumfit" in a.objectName()]
    ours += [a.text() for a in iface.vectorMenu().actions() if "DatumFit" in a.text()]
    return ours + ["provider"] * bool(QgsApplication.processingRegistry().providerById("datumfit"))


def transform_parcels(dock):
    project = QgsProject.instance()
    iface.setActiveLayer(*project.mapLayersByName("Parcels (YKJ)"))
    known = set(project.mapLayers())
    dock.outputs.transform_button.click()
    dialog = dock.outputs.dialog
    dialog.folder.setFilePath(str(FOLDER))
    dialog.run_button.click()
    wait_until(lambda: not dialog.progress.busy)
    outcome["transformed"] = dialog.message.text()
    shoot("transformed")
    dialog.reject()
    (layer,) = (each for key, each in project.mapLayers().items() if key not in known)
    outcome["parcels"] = layer.source()


def main_job():
    window.setGeometry(0, 0, 1366, 768)
    pyplugin_installer.instance().installFromZipFile(os.environ["DATUMFIT_ZIP"])
    plugin = qgis.utils.plugins["datumfit"]
    click("sample")
    click("fit")
    dialog = plugin.fit_dialog
    wait_until(lambda: not dialog.preview.busy)
    outcome["preview"], outcome["size"] = dialog.preview.text(), [dialog.width(), dialog.height()]
    shoot("dialog")
    dialog.fit_button.click()
    wait_until(lambda: not dialog.progress.busy)
    wait_until(lambda: not plugin.dock.busy)
    outcome["error"] = plugin.dock.fit.expected_error
    shoot("results")
    transform_parcels(plugin.dock)
    for name in ("apply", "export", "import_points", "export_points"):
        click(name)
        shoot(name)
        plugin.dialogs[-1].reject()

    project = QgsProject.instance()
    project.write(str(FOLDER / "job.qgz"))
    project.clear()
    iface.addProject(str(FOLDER / "job.qgz"))
    wait_until(lambda: plugin.dock.fit is not None)
    outcome["error_after_reopening"] = plugin.dock.fit.expected_error
    outcome["broken_layers"] = [k for k, each in project.mapLayers().items() if not each.isValid()]
    outcome["temporary"] = [x.name() for x in project.mapLayers().values() if x.isTemporary()]
    outcome["changed_by_opening"] = project.isDirty()

    click("fit")
    plugin.fit_dialog.fit_button.click()
    qgis.utils.unloadPlugin("datumfit")
    outcome["left_behind"] = traces()
    qgis.utils.loadPlugin("datumfit")
    qgis.utils.startPlugin("datumfit")
    plugin = qgis.utils.plugins["datumfit"]
    wait_until(lambda: plugin.dock.fit is not None)
    outcome["error_after_reloading"] = plugin.dock.fit.expected_error
    wait_until(lambda: not QgsApplication.taskManager().countActiveTasks())


def run():
    def record(kind, value, trace, *more, **named):
        outcome["errors"].append("".join(traceback.format_exception(kind, value, trace)))

    def dismiss():
        """Nobody is there to answer, and the main job should ask nothing."""
        box = QApplication.activeModalWidget()
        if box and not type(box).__module__.startswith("datumfit"):
            outcome["errors"].append(f"Asked: {box.windowTitle()}")
            box.close()

    qgis.utils.showException = record
    watch = QTimer(window)
    watch.timeout.connect(dismiss)
    watch.start(1000)
    try:
        main_job()
    except Exception:
        outcome["errors"].append(traceback.format_exc())
    (FOLDER / "outcome.json").write_text(json.dumps(outcome))
    QgsProject.instance().clear()
    iface.actionExit().trigger()


QTimer.singleShot(0, run)
