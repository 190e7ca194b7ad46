import base64
import subprocess
import sys
import zlib

import numpy as np
import pytest
from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QMessageBox

from datumfit.ui.dock import stored


@pytest.mark.parametrize("file", ["job.qgz", "测量.qgs"])
def test_the_fit_comes_back_with_its_project(desk, site, tmp_path, file):
    dock, project = desk.show(site, "<b>Ölçü/1"), QgsProject.instance()
    desk.set_role(["P1"], "check")
    desk.wait()
    before, layers = dock.fit, set(project.mapLayers())
    desk.reopen(tmp_path / file)
    assert dock.fit is not before and dock.name == "<b>Ölçü/1" and not project.isDirty()
    assert np.array_equal(*(f.model.transform(site.points.source) for f in (dock.fit, before)))
    desk.set_role(["P2"], "off")
    desk.wait()
    assert [desk.on_map("role")[name] for name in ("P1", "P2")] == ["check", "off"]
    assert set(project.mapLayers()) == layers


def test_saving_at_once_stores_the_newest_fit(desk, site, tmp_path):
    desk.dock.show_fit(site, "Site")
    desk.reopen(tmp_path / "job.qgz")
    assert desk.dock.fit.blunders == ["P7"]


def test_unloading_at_once_leaves_the_fit_in_the_project(desk, site):
    desk.dock.show_fit(site, "Site")
    desk.unload()
    assert stored.project_has_fit(QgsProject.instance())


def test_a_new_project_clears_the_panel(desk, site):
    dock = desk.show(site)
    QgsProject.instance().clear()
    assert dock.fit is None and dock.empty.isVisible() and not dock.choice.count()
    assert not stored.project_has_fit(QgsProject.instance())
    assert not dock.outputs.save_action.isEnabled()


def test_a_second_fit_does_not_lose_the_first(desk, site, composed, tmp_path, monkeypatch):
    desk.show(site, "A")
    dock = desk.show(composed, "B")
    desk.reopen(tmp_path / "job.qgz")
    assert dock.name == "B"
    dock.choice.activated.emit(0)
    assert dock.fit.points.ids == site.points.ids
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    dock.forget_action.trigger()
    assert list(stored.stored_fits(QgsProject.instance())) == ["B"] and dock.name == "B"


def newer(result):
    text = result.to_text().replace('"version":1', '"version":99')
    return base64.b64encode(zlib.compress(text.encode())).decode()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (newer, "update the plugin"),
        (lambda result: stored.packed(result)[:400], "cut short"),
        (lambda result: "é?", "damaged"),
    ],
)
def test_an_unreadable_fit_is_named_and_never_overwritten(desk, site, tmp_path, spoil, cause):
    project, dock = QgsProject.instance(), desk.dock
    stored.store(project, "Site", spoil(site))
    desk.reopen(tmp_path / "job.qgz")
    assert dock.fit is None and cause in dock.message.text() and "“Site”" in dock.message.text()
    desk.show(site, "Site")
    desk.show(site, "Site")
    desk.reopen(tmp_path / "job.qgz")
    assert stored.stored_fits(project)["Site"] == spoil(site)
    assert list(dock.fits.fits) == ["Site (2)"]


def test_asking_whether_a_project_has_a_fit_loads_no_numerics():
    code = (
        "import runpy, sys; runpy.run_path(sys.argv[1]); import datumfit.ui.dock.stored;"
        "print({'scipy', 'pyproj', 'matplotlib', 'datumfit.core.model'} & set(sys.modules))"
    )
    conftest = stored.__file__.replace("ui/dock/stored.py", "tests/conftest.py")
    printed = subprocess.check_output([sys.executable, "-c", code, conftest], text=True)
    assert printed.strip() == "set()"
