"""From two raw field files to moved parcels, a grid and a report, by the plugin's own buttons."""

import json

import numpy as np
import planted
import pytest
from point_layers import wait_until
from qgis.core import QgsCoordinateReferenceSystem, QgsProject, QgsSettings, QgsVectorLayer
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication

from datumfit.core import proj
from datumfit.ui.dialog.fitting.values import set_value
from datumfit.ui.dock import files, outputs

OLD, NEW = "EPSG:23033", "EPSG:32633"
COUNT, BLUNDER, SIZE, NOISE = 40, "K12", 0.45, 0.003


def truth(xy):
    """A Helmert alone would miss this by centimetres."""
    return planted.helmert(xy) + 0.05 * np.sin((xy - planted.ORIGIN)[:, ::-1] / 2000)


def save_field_files(folder):
    random = np.random.default_rng(0)
    old = planted.scattered(COUNT, random, 6000).round(3)
    new = truth(old) + random.normal(0, NOISE, old.shape)
    names = [f"K{number:02}" for number in range(1, COUNT + 1)]
    new[names.index(BLUNDER), 0] += SIZE
    cass = [f"{name},,{e:.3f},{n:.3f},45.120" for name, (e, n) in zip(names, old)]
    rows = [f"{name};{n:.3f};{e:.3f}".replace(".", ",") for name, (e, n) in zip(names, new)]
    (folder / "old.dat").write_bytes("\r\n".join(cass).encode())
    (folder / "gnss.csv").write_text("\n".join(["GNSS survey", "Point;X;Y", *rows[::-1]]))
    return old


def add_parcels(path, centre):
    square = 200 * np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    rings = [centre + square + (200 * step, 0) for step in range(3)]
    polygons = [{"type": "Polygon", "coordinates": [ring.tolist()]} for ring in rings]
    features = [{"type": "Feature", "properties": {}, "geometry": each} for each in polygons]
    crs = {"type": "name", "properties": {"name": OLD}}
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    QgsProject.instance().addMapLayer(QgsVectorLayer(str(path), "parcels"))
    return np.vstack(rings)


def press(button, owner):
    assert button.isEnabled()
    button.click()
    wait_until(lambda: not owner.progress.busy)


def import_file(fit_dialog, path, crs, axis_order=None):
    """The import dialog is modal, so a timer fills it in. Gives what it said at first."""
    said = []

    def fill_in():
        dialog = QApplication.activeModalWidget()
        try:
            dialog.file.setFilePath(str(path))
            wait_until(lambda: not dialog.progress.busy)
            said.append(dialog.message.text())
            dialog.form.editors["crs"].setCrs(QgsCoordinateReferenceSystem(crs))
            if axis_order:
                box = dialog.form.editors["axis_order"]
                set_value(box, axis_order)
                box.activated.emit(box.currentIndex())
            press(dialog.run_button, dialog)
        finally:
            if dialog.isVisible():
                dialog.reject()

    QTimer.singleShot(0, fill_in)
    fit_dialog.points.import_button.click()
    return said[0]


def transformed_parcels(dock, folder):
    dock.outputs.transform_button.click()
    dialog = dock.outputs.dialog
    dialog.layers.tick()
    offered = {layer.name(): layer for layer, _ in dialog.layers.ticked(False)}
    assert set(offered) == {"old", "gnss", "parcels"}
    dialog.layers.tick({offered["parcels"].id()})
    dialog.folder.setFilePath(str(folder))
    press(dialog.run_button, dialog)
    assert dialog.message.level == "success"
    dialog.reject()
    return QgsVectorLayer(str(folder / "parcels_transformed.gpkg"))


def exported_pipeline(dock, path):
    dock.outputs.export_button.click()
    dialog = dock.outputs.dialog
    set_value(dialog.file_page.format, "ntv2")
    dialog.file_page.file.setFilePath(str(path))
    press(dialog.file_page.export_button, dialog)
    dialog.file_page.copy_buttons["Pipeline"].click()
    dialog.reject()
    return QApplication.clipboard().text()


def test_two_raw_files_with_a_blunder_give_parcels_a_grid_and_a_report(
    plugin, tmp_path, monkeypatch
):
    QgsSettings().remove("DatumFit")
    corners = add_parcels(tmp_path / "parcels.geojson", save_field_files(tmp_path).mean(axis=0))
    plugin.actions["fit"].trigger()
    dialog = plugin.fit_dialog

    assert import_file(dialog, tmp_path / "old.dat", OLD) == f"Points: {COUNT}."
    assert "axis order" in import_file(dialog, tmp_path / "gnss.csv", NEW, "north_east")
    wait_until(lambda: not dialog.preview.busy)
    assert dialog.preview.text() == f"{COUNT} common points."
    press(dialog.fit_button, dialog)

    dock, answer = plugin.dock, plugin.dock.page.answer
    wait_until(lambda: not dock.busy)
    (suspect,) = dock.fit.parts[0].suspects
    assert (suspect.id, suspect.size) == (BLUNDER, pytest.approx(SIZE, abs=5 * NOISE))
    assert f"Left out as blunders: {BLUNDER} " in answer.warnings.text()
    answer.tolerance_box.setValue(30)
    assert answer.verdict.text().startswith("Pass")

    layer = transformed_parcels(dock, tmp_path)
    moved = [(v.x(), v.y()) for each in layer.getFeatures() for v in each.geometry().vertices()]
    assert layer.crs().authid() == NEW
    assert np.abs(moved - truth(corners)).max() < 2 * NOISE

    pipeline = exported_pipeline(dock, tmp_path / "grid.gsb")
    assert "grid.gsb" in pipeline
    assert np.abs(proj.run(pipeline, corners, cached=False) - moved).max() < 0.002

    opened = []
    monkeypatch.setattr(outputs.QDesktopServices, "openUrl", opened.append)
    for name in ("report.pdf", "report.html"):
        monkeypatch.setattr(files, "_chosen", lambda _, name=name: str(tmp_path / name))
        press(dock.outputs.report_button, dock.outputs)
    assert [url.fileName() for url in opened] == ["report.pdf", "report.html"]
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    said = (tmp_path / "report.html").read_text(encoding="utf-8")  # the same content, as text
    assert f"Left out as blunders: {BLUNDER} " in said and "within 30 mm" in said
    QgsSettings().remove("DatumFit")
