import csv

import pytest
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QTextDocument
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication

from datumfit.core.tables import Column, Table
from datumfit.ui.dock.table_view import TablePage

ROWS = [["P10", 9.0], ["=1+1", float("nan")], ["P2", -20.0], ["<b>测", 100.0]]


@pytest.fixture
def page(qgis_app):
    page = TablePage()
    page.show_table(Table("Residuals", (Column("Name"), Column("dE", "m", 1)), ROWS))
    page.show()
    yield page
    page.close()


def names(page):
    model = page.view.model()
    return [model.index(row, 0).data() for row in range(model.rowCount())]


def test_a_click_on_a_heading_sorts_as_numbers_with_empties_last(page):
    header = page.view.horizontalHeader()
    at = header.rect().center()
    at.setX(header.sectionViewportPosition(1) + header.sectionSize(1) // 2)
    page.view.select([0])
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=at)
    assert names(page) == ["P2", "P10", "<b>测", "=1+1"]
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=at)
    assert names(page) == ["<b>测", "P10", "P2", "=1+1"]
    assert page.view.selected_rows() == [0]


def test_names_sort_by_their_numbers_and_can_be_searched(page):
    page.view.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    page.view.source.set_filter("p")
    assert names(page) == ["P2", "P10"]


def test_headings_carry_units_and_tooltips_stay_text(page):
    model, tip = page.view.model(), QTextDocument()
    assert model.headerData(1, Qt.Orientation.Horizontal) == "dE\n(m)"
    tip.setHtml(model.index(3, 0).data(Qt.ItemDataRole.ToolTipRole))
    assert tip.toPlainText() == "<b>测"


def test_copy_gives_a_spreadsheet_text_and_numbers(page):
    page.copy_action.trigger()
    lines = QApplication.clipboard().text().splitlines()
    assert lines == ["Name\tdE (m)", "P10\t9.0", "'=1+1\t", "P2\t-20.0", "<b>测\t100.0"]
    page.view.select([2])
    QTest.keyClick(page.view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text().splitlines() == ["Name\tdE (m)", "P2\t-20.0"]


def test_csv_is_saved_as_shown(page, tmp_path, answer_with):
    path = answer_with(tmp_path / "table.csv")
    page.view.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    page.save_action.trigger()
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows] == ["Name", "<b>测", "P10", "P2", "'=1+1"]


def test_a_folder_that_is_gone_is_named(page, tmp_path, answer_with):
    said = []
    page.failed.connect(said.append)
    answer_with(tmp_path / "gone" / "table.csv")
    page.save_action.trigger()
    assert "Can't write" in said[0]
