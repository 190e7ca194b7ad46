"""A study's finding, tables and figures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QPlainTextEdit, QSplitter, QTabWidget

from ...core.tables import Table
from ..translation import tr
from .chart_page import ChartPage
from .controls import narrow_combo
from .table_view import TablePage

if TYPE_CHECKING:
    from ...core.studies.run import StudyResult


class TablesPage(TablePage):
    """One of several tables."""

    def __init__(self) -> None:
        super().__init__()
        self._tables: Sequence[Table] = ()
        self.choice = narrow_combo(tr("The table to show"))
        self.choice.currentIndexChanged.connect(self._show_chosen)
        self.tools.addWidget(self.choice, 1)
        self.view.setWordWrap(True)  # a rotation's convention stands at the end of its name

    def show_tables(self, tables: Sequence[Table]) -> None:
        title, self._tables = self.choice.currentText(), tables
        self.choice.blockSignals(True)
        self.choice.clear()
        self.choice.addItems([table.title for table in tables])
        self.choice.setCurrentIndex(max(0, self.choice.findText(title)))
        self.choice.blockSignals(False)
        self._show_chosen()

    def _show_chosen(self) -> None:
        tables = self._tables
        self.show_table(tables[self.choice.currentIndex()] if tables else Table("", (), []))


class StudyPage(QSplitter):
    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.finding = QPlainTextEdit(readOnly=True)
        self.tables, self.charts, self.tabs = TablesPage(), ChartPage(), QTabWidget()
        for page, title in ((self.tables, tr("Tables")), (self.charts, tr("Figures"))):
            self.tabs.addTab(page, title)
            page.failed.connect(self.failed)
        self.addWidget(self.finding)
        self.addWidget(self.tabs)
        self.setChildrenCollapsible(False)
        self.setSizes([170, 380])

    def show_study(self, study: StudyResult | None) -> None:
        self.finding.setPlainText("\n\n".join([study.finding, *study.notes]) if study else "")
        self.tables.show_tables(study.tables if study else ())
        self.charts.show_charts(study.charts if study else ())
