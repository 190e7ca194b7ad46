"""The buttons that hand the model on."""

import numpy as np
import planted
import pytest
from qgis.core import QgsCoordinateTransform, QgsPointXY, QgsProject
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QInputDialog

from datumfit.core import CommonPoints, fit, load_fit
from datumfit.ui.dialog.widgets import ModelPicker
from datumfit.ui.layers.crs import crs_of
from datumfit.ui.project.user_crs import saved_crs_names


def test_the_saved_model_is_the_edited_one(desk, site, tmp_path, answer_with):
    path, dock = answer_with(tmp_path / "site.json"), desk.show(site)
    desk.set_role(["P1"], "off")
    desk.wait()
    dock.outputs.save_action.trigger()
    desk.wait()
    assert load_fit(path).points.roles[0] == "off" and str(path) in dock.message.text()
    answer_with(tmp_path / "gone" / "site.json")
    dock.outputs.save_action.trigger()
    desk.wait()
    assert dock.message.level == "error" and dock.outputs.save_action.isEnabled()


@pytest.mark.parametrize(("name", "mark"), [("a.html", b"within 60 mm"), ("a.pdf", b"%PDF")])
def test_the_report_is_written_and_opened(
    desk, site, tmp_path, answer_with, monkeypatch, name, mark
):
    opened, path, dock = [], answer_with(tmp_path / name), desk.show(site)
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    desk.page.answer.tolerance_box.setValue(60)
    dock.outputs.report_button.click()
    desk.wait()
    assert mark in path.read_bytes() and opened[0].toLocalFile() == str(path)


@pytest.mark.parametrize("button", ["transform_button", "export_button"])
def test_the_dialogs_get_the_model_on_show(desk, site, button):
    outputs = desk.show(site).outputs
    getattr(outputs, button).click()
    dialog = outputs.dialog
    assert dialog.isModal() and dialog.findChild(ModelPicker).model() is site.model
    QgsProject.instance().clear()
    assert not dialog.isVisible()


def test_surface_maps_open_on_the_model(desk, site, toolbox, monkeypatch):
    from qgis import processing

    asked = []
    monkeypatch.setattr(processing, "createAlgorithmDialog", lambda *given: asked.append(given))
    desk.show(site).outputs.surface_action.trigger()
    desk.wait()
    ((algorithm, parameters),) = asked
    assert algorithm == "datumfit:surfacemap"
    assert toolbox("surfacemap", **parameters, UNCERTAINTY="TEMPORARY_OUTPUT")["UNCERTAINTY"]


def drawn_at(model):
    crss = crs_of(model.source_system), crs_of(model.target_system)
    point = QgsCoordinateTransform(*crss, QgsProject.instance()).transform(
        QgsPointXY(*planted.ORIGIN)
    )
    return np.array([point.x(), point.y()])


def test_use_in_the_project_warns_once_outdated_and_can_be_undone(desk, site):
    dock, before = desk.show(site), drawn_at(site.model)
    use = dock.outputs.use
    use.use_action.trigger()
    desk.wait()
    assert drawn_at(site.model) == pytest.approx(site.model.transform(planted.ORIGIN), abs=1e-4)
    desk.set_role(["P7"], "held")
    desk.wait()
    assert "earlier model" in dock.message.text()
    dock.outputs.menu.aboutToShow.emit()
    use.stop_action.trigger()
    assert drawn_at(site.model) == pytest.approx(before, abs=1e-6)


def test_a_site_grid_is_saved_as_a_crs_and_removed(desk, qgis_app, monkeypatch):
    qgis_app.createDatabase()  # for user CRSs
    points = CommonPoints.horizontal(*planted.noisy_helmert(6, 0), target_crs=32635)
    dock = desk.show(fit(points, "helmert"))
    for question in ("getText", "getItem"):
        monkeypatch.setattr(QInputDialog, question, lambda *_, **__: ("Quarry grid", True))
    dock.outputs.use.use_action.trigger()
    assert "Save as CRS" in dock.message.text()
    dock.outputs.use.crs_action.trigger()
    desk.wait()
    assert "Local grid" in dock.message.text() and "Quarry grid" in saved_crs_names()
    dock.outputs.use.remove_action.trigger()
    assert "Quarry grid" not in saved_crs_names()
