"""The import and the export dialog, driven as a user would."""

import pytest
from point_files import NAMES, POINTS, joined, save_xlsx, table_rows
from point_layers import point_layer, wait_until
from qgis.core import QgsCoordinateReferenceSystem, QgsProject
from qgis.gui import QgsMessageBar

from datumfit.ui.dialog.export_points import ExportPointsDialog
from datumfit.ui.dialog.import_points import ImportDialog


class Window:
    def __init__(self):
        self.bar, self.active = QgsMessageBar(), None

    def messageBar(self):
        return self.bar

    def activeLayer(self):
        return self.active


@pytest.fixture
def window(qgis_app):
    QgsProject.instance().clear()
    yield Window()
    QgsProject.instance().clear()


def settled(dialog):
    wait_until(lambda: not dialog.progress.busy)
    return dialog


def opened(window, path, text=None, encoding="utf-8"):
    if text is not None:
        path.write_bytes(text.encode(encoding))
    dialog = ImportDialog(window)
    dialog.file.setFilePath(str(path))
    return settled(dialog)


def pick(box, value):
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())


def first_row(grid):
    return [grid.item(0, column).text() for column in range(grid.columnCount())]


def test_each_doubt_is_asked_and_the_layers_outlast_the_session(window, tmp_path):
    text = "点名,原X,原Y,新X,新Y\n007,3378901.2,512345.6,3378951.3,512445.7\n"
    dialog = opened(window, tmp_path / "site.csv", text, "gbk")
    assert "Choose its encoding" in dialog.message.text() and not dialog.run_button.isEnabled()
    dialog.form.editors["encoding"].setCurrentText("GBK")
    assert "axis order" in settled(dialog).message.text() and not dialog.run_button.isEnabled()
    pick(dialog.form.editors["axis_order"], "north_east")
    dialog.form.editors["target_crs"].setCrs(QgsCoordinateReferenceSystem("EPSG:4547"))
    assert first_row(dialog.preview)[:3] == ["007", "512345.6000", "3378901.2000"]
    (tmp_path / "site source.gpkg").write_text("an older file")
    dialog.run_button.click()
    assert settled(dialog).result() and len(dialog.layers) == 2
    assert (tmp_path / "site source.gpkg").read_text() == "an older file"

    project = QgsProject.instance()
    project.write(str(tmp_path / "job.qgz"))
    project.clear()
    project.read(str(tmp_path / "job.qgz"))
    source, target = (project.mapLayersByName(f"site {side}")[0] for side in ("source", "target"))
    assert [f.geometry().asPoint().x() for f in source.getFeatures()] == [512345.6]
    assert [f["name"] for f in target.getFeatures()] == ["007"]
    assert not source.crs().isGeographic() and target.crs().authid() == "EPSG:4547"


def test_choosing_columns(window, tmp_path):
    dialog = opened(window, tmp_path / "a.txt", joined(table_rows(())))
    boxes = dialog.columns.boxes
    assert [box.currentData() for box in boxes] == ["name", None, None, "height"]
    pick(boxes[3], "")  # says nothing about east and north
    assert not dialog.run_button.isEnabled() and boxes[1].currentText() == "East or north?"
    pick(boxes[1], "north")
    assert first_row(dialog.preview) == ["007", "4421535.4020", "487241.8700"]
    pick(boxes[2], "north")
    assert first_row(dialog.preview) == ["007", "487241.8700", "4421535.4020"]
    pick(dialog.form.editors["axis_order"], "north_east")
    assert [box.currentData() for box in boxes] == ["name", "north", "east", ""]
    pick(boxes[2], "code")
    assert dialog.message.text() == "Choose the east column."


def test_an_answer_is_not_carried_to_the_next_file(window, tmp_path):
    dialog = opened(window, tmp_path / "a.txt", joined(table_rows(())))
    pick(dialog.form.editors["form"], "pnezd")
    assert dialog.run_button.isEnabled()
    (tmp_path / "b.txt").write_bytes(joined(table_rows(())).encode())
    dialog.file.setFilePath(str(tmp_path / "b.txt"))
    assert not settled(dialog).run_button.isEnabled()


def test_sheets_and_notes(window, tmp_path):
    second = [["<b>Job</b>"], ["name", "E", "N"], ["B", 1000.5, 2000.5]]
    dialog = opened(window, save_xlsx(tmp_path / "a.xlsx", One=table_rows(), Two=second))
    assert first_row(dialog.preview)[0] == "007"
    dialog.form.editors["sheet"].setCurrentText("Two")
    assert first_row(settled(dialog).preview) == ["B", "1000.5000", "2000.5000"]
    dialog.run_button.click()
    assert settled(dialog).layers[0].featureCount() == 1
    assert "&lt;b&gt;Job" in window.bar.currentItem().text()


def test_a_fault_beyond_the_preview_imports_nothing(window, tmp_path):
    rows = "".join(f"P{n},{1000 + n}.5,2000.5\n" for n in range(5100))
    dialog = opened(window, tmp_path / "a.csv", f"name,E,N\n{rows}Q,1x,2.5\n")
    dialog.run_button.click()
    assert "Line 5102" in settled(dialog).message.text()
    assert not QgsProject.instance().mapLayers() and len(list(tmp_path.iterdir())) == 1


def test_export(window, tmp_path):
    assert "no point layer" in ExportPointsDialog(window).message.text()
    window.active = point_layer(POINTS, "EPSG:4547", "z", name=NAMES)
    QgsProject.instance().addMapLayers([point_layer([[1, 2]], title="a"), window.active])
    dialog = ExportPointsDialog(window)
    editors = dialog.editors
    pick(editors["form"], "pnezd")
    assert dialog.preview.toPlainText().startswith("007,4421535.4020,487241.8700,912.3100,\n")
    pick(editors["form"], "cass")
    pick(editors["zone_prefix"], "add")
    editors["decimals"].setValue(3)
    window.active.selectByIds([1])
    dialog.selected.setChecked(True)
    dialog.run_button.click()
    assert "Choose the file" in dialog.message.text()
    (path := tmp_path / "out.dat").write_text("old")
    editors["file"].setFilePath(str(tmp_path / "out"))
    dialog.run_button.click()
    assert "exists" in settled(dialog).message.text() and path.read_text() == "old"
    dialog.run_button.click()
    assert settled(dialog).message.level == "success"
    assert path.read_bytes() == b"007,,38487241.870,4421535.402,912.310\r\n"
    QgsProject.instance().clear()
    assert "no point layer" in dialog.message.text()
