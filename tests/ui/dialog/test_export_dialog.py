import time
from pathlib import Path

import export_models as models
import pytest
from qgis.core import QgsApplication, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication

from datumfit.ui.dialog.export import ExportDialog
from datumfit.ui.project import files as on_the_fly_files
from datumfit.ui.project import on_the_fly


@pytest.fixture
def open_dialog(qgis_app):
    def opened(*case):
        dialogs.append(ExportDialog(None, models.model(*case) if case else None))
        dialogs[-1].show()
        return dialogs[-1]

    dialogs = []
    QgsProject.instance().clear()
    yield opened
    for dialog in dialogs:
        dialog.reject()
        sip.delete(dialog)
    on_the_fly_files.stop_watching()
    QgsProject.instance().clear()


def click(dialog, button):
    assert button.isEnabled()
    button.click()
    deadline = time.monotonic() + 120
    while dialog.progress.busy or QgsApplication.taskManager().count():
        assert time.monotonic() < deadline
        QTest.qWait(5)
    return dialog.message.level


def test_it_exports_and_shows_the_proof(open_dialog, tmp_path, monkeypatch):
    dialog = open_dialog("utm", "spline")
    page = dialog.file_page
    assert click(dialog, page.export_button) == "error" and "Choose a file" in dialog.message.text()
    page.file.setFilePath(str(tmp_path / "v1.2"))
    page.format.setCurrentIndex(page.format.findData("ntv2"))
    assert click(dialog, page.export_button) == "success" and "mm RMS" in dialog.message.text()
    assert page.result.path == tmp_path / "v1.2.gsb" and "ogr2ogr" in page.report.toPlainText()
    page.copy_buttons["Pipeline"].click()
    assert (
        models.misses(models.model("utm", "spline"), QApplication.clipboard().text()).max() < 0.01
    )
    monkeypatch.setattr(page, "_may_replace", lambda path: False)
    before = page.result.path.read_bytes()
    dialog.tolerance.setValue(50)
    click(dialog, page.export_button)
    assert page.result.path.read_bytes() == before


def test_it_says_why_a_format_or_a_use_is_not_possible(open_dialog):
    dialog = open_dialog("site", "helmert")
    page = dialog.file_page
    page.format.setCurrentIndex(page.format.findData("ntv2"))
    assert not page.export_button.isEnabled() and "local grid" in dialog.message.text()
    assert not dialog.project_page.use_button.isEnabled()
    assert "Save as CRS" in dialog.project_page.use_state.text()


def test_it_reads_a_model_file(open_dialog, tmp_path):
    dialog = open_dialog()
    assert not dialog.file_page.export_button.isEnabled()
    dialog.picker.set_path(tmp_path / "model.json")
    assert dialog.message.level == "error"
    models.model("heights", "plane").save(tmp_path / "heights.json")
    dialog.picker.set_path(tmp_path / "heights.json")
    assert dialog.file_page.export_button.isEnabled() and "plane" in dialog.about.text()


def test_both_uses_in_qgis_can_be_undone(open_dialog, qgis_app):
    Path(qgis_app.qgisSettingsDirPath()).mkdir(parents=True, exist_ok=True)
    qgis_app.createDatabase()  # for user CRSs
    dialog, model = open_dialog("utm", "spline"), models.model("utm", "spline")
    page, project = dialog.project_page, QgsProject.instance()
    assert click(dialog, page.use_button) == "success"
    assert on_the_fly.is_used_in_project(project, model)
    assert click(dialog, page.stop_button) == "success"
    assert not on_the_fly.is_used_in_project(project, model)
    assert click(dialog, page.save_button) == "error"
    page.name.setText("Old town grid")
    assert click(dialog, page.save_button) == "success" and page.saved.count() == 1
    assert click(dialog, page.remove_button) == "success" and page.saved.count() == 0
