import time

import planted
import pytest
from qgis.core import QgsApplication, QgsProject, QgsSettings
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QMainWindow

from datumfit.core import CommonPoints, fit
from datumfit.ui import tasks
from datumfit.ui.dock import files
from datumfit.ui.dock.dock import ResultsDock


class Desk:
    """A window with a map and the panel, standing in for `iface`, and a user's hands."""

    def __init__(self):
        self.window, self.canvas, self.active_layer = QMainWindow(), QgsMapCanvas(), None
        self.window.setCentralWidget(self.canvas)
        self.window.resize(1000, 620)
        self.window.show()
        self.add_dock()

    def mainWindow(self):
        return self.window

    def mapCanvas(self):
        return self.canvas

    def activeLayer(self):
        return self.active_layer

    def setActiveLayer(self, layer):
        self.active_layer = layer

    def add_dock(self):
        self.dock = ResultsDock(self)
        self.page = self.dock.page
        self.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)

    def unload(self):
        self.dock.close_down()
        tasks.abandon_all()
        sip.delete(self.dock)

    def wait(self, until=None):
        manager, deadline = QgsApplication.taskManager(), time.monotonic() + 120
        until = until or (lambda: not manager.count() and not self.dock.busy)
        while not until():
            assert time.monotonic() < deadline, "the background work did not end"
            QTest.qWait(5)

    def show(self, result, name="Site"):
        self.dock.show_fit(result, name)
        self.wait()
        return self.dock

    def column(self, page, label):
        model = page.view.model()
        at = [column.label for column in model.table.columns].index(label)
        return [model.index(row, at).data() for row in range(model.rowCount())]

    def click(self, page, text, double=False, modifier=Qt.KeyboardModifier.NoModifier):
        """On the row that begins with this text."""
        self.page.tabs.setCurrentWidget(page)
        model = page.view.model()
        (index,) = model.match(
            model.index(0, 0), Qt.ItemDataRole.DisplayRole, text, 1, Qt.MatchFlag.MatchExactly
        )
        page.view.scrollTo(index)
        at = page.view.visualRect(index).center()
        for press in (QTest.mouseClick, QTest.mouseDClick)[: 1 + double]:
            press(page.view.viewport(), Qt.MouseButton.LeftButton, modifier, at)

    def set_role(self, names, role):
        self.page.points.select_names(names)
        self.page.points.role_actions[role].trigger()

    def on_map(self, field):
        return {each["name"]: each[field] for each in self.dock.map.residuals.getFeatures()}

    def reopen(self, path):
        project = QgsProject.instance()
        assert project.write(str(path))
        project.clear()
        assert project.read(str(path))
        self.dock.restore_from_project()
        self.wait()


@pytest.fixture
def desk(qgis_app):
    QgsProject.instance().clear()
    QgsSettings().remove("DatumFit/dock")
    desk = Desk()
    yield desk
    if not sip.isdeleted(desk.dock):
        desk.unload()
    desk.wait(lambda: not QgsApplication.taskManager().count())
    QgsProject.instance().clear()
    sip.delete(desk.window)


@pytest.fixture
def answer_with(monkeypatch):
    """Every file dialog then gives this path."""

    def answer(path):
        monkeypatch.setattr(files, "_chosen", lambda dialog: str(path))
        return path

    return answer


@pytest.fixture(scope="session")
def site_points():
    """Twelve points on a Helmert, of which P7 is half a metre off."""
    source, target = planted.noisy_helmert(12, seed=1)
    target[6, 0] += 0.5
    ids, crs = [f"P{n}" for n in range(1, 13)], {"source_crs": 23035, "target_crs": 32635}
    return CommonPoints.horizontal(source, target, ids=ids, notes=["No partner: <b>X1"], **crs)


@pytest.fixture(scope="session")
def site(site_points):
    return fit(site_points, "helmert")


@pytest.fixture(scope="session")
def ranked(site_points):
    return fit(site_points, epochs=3, restarts=1, hidden=2)


@pytest.fixture(scope="session")
def composed():
    return fit(planted.spatial(14, target_crs=32635), "helmert")
