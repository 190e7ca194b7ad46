"""A table that sorts, copies to a spreadsheet and saves as CSV."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable

from qgis.PyQt.QtCore import QItemSelection, QItemSelectionModel, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHBoxLayout,
    QHeaderView,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import DatumFitError
from ...core.tables import Table
from ..dialog.widgets import plain_label
from ..translation import tr
from . import files
from .controls import action, icon_button
from .table_model import TableModel, Tint, is_empty

_WIDEST_COLUMN = 24  # letters
_ROWS_MEASURED = 60
_MOST_WRAPPED = 200  # rows


class TableView(QTableView):
    """Rows are numbered as in the table, however they are sorted or filtered."""

    picked = pyqtSignal()  # by the user, not by `select`

    def __init__(self) -> None:
        super().__init__()
        self.source, self._quiet = TableModel(self), False
        self.setModel(self.source)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        header: QHeaderView = self.horizontalHeader()
        # Or each repaint asks, row by row, whether a whole column is selected.
        header.setSelectionModel(QItemSelectionModel(self.source, self))
        header.setSectionsClickable(True)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        header.sectionResized.connect(self._fit_rows)
        self.selectionModel().selectionChanged.connect(self._selection_changed)

    def set_table(self, table: Table, tint: Tint | None = None) -> None:
        """The sorting and the columns' widths stay while the columns do."""
        same, scrolled = (
            table.columns == self.source.table.columns,
            self.verticalScrollBar().value(),
        )
        if not same:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.source.set_table(table, tint)
        for column in range(len(table.columns)):
            self.setColumnHidden(column, False)
            self.setColumnWidth(column, self._width_for(column))
            self.setColumnHidden(column, all(is_empty(row[column]) for row in table.rows))
        self._fit_rows()
        if same:
            self.updateGeometries()
            self.verticalScrollBar().setValue(scrolled)

    def selected_rows(self) -> list[int]:
        ranges = self.selectionModel().selection()
        shown = {at for each in ranges for at in range(each.top(), each.bottom() + 1)}
        return [self.source.order[at] for at in sorted(shown)]

    def select(self, rows: Iterable[int], scroll: bool = False) -> None:
        wanted, last = set(rows), self.source.columnCount() - 1
        shown = [at for at, row in enumerate(self.source.order) if row in wanted]
        selection = QItemSelection()
        for _, run in itertools.groupby(enumerate(shown), lambda pair: pair[1] - pair[0]):
            ats = [at for _, at in run]
            selection.select(self.source.index(ats[0], 0), self.source.index(ats[-1], last))
        self._quiet = True
        flags, model = QItemSelectionModel.SelectionFlag, self.selectionModel()
        model.reset()  # comparing the old ranges with the new takes their product in time
        model.select(selection, flags.Select)
        if shown and scroll:
            model.setCurrentIndex(self.source.index(shown[0], 0), flags.NoUpdate)
            self.scrollTo(self.source.index(shown[0], 0))
        self._quiet = False
        self.viewport().update()

    def copy(self) -> None:
        """The selected rows, or all that are shown where at most one is selected."""
        rows = self.selected_rows()
        table = self.source.part(rows if len(rows) > 1 else self.source.order)
        QApplication.clipboard().setText(table.as_csv("\t"))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText(self.source.part(self.selected_rows()).as_csv("\t"))
        else:
            super().keyPressEvent(event)

    def fill_width_with(self, columns: Collection[int]) -> None:
        """Hides the others. The first takes the room that is left, and wraps."""
        for column in set(range(self.source.columnCount())).difference(columns):
            self.hideColumn(column)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        # Or it would come and go for ever, as the rows wrap and unwrap.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setWordWrap(True)
        self._fit_rows()

    def _fit_rows(self, *_: int) -> None:
        if self.wordWrap() and self.source.rowCount() <= _MOST_WRAPPED:
            for row in range(self.source.rowCount()):
                self.resizeRowToContents(row)

    def _width_for(self, column: int) -> int:
        """From the heading and a sample that holds the longest texts."""
        table, metrics = self.source.table, self.fontMetrics()
        sample = table.rows[:: 1 + len(table.rows) // _ROWS_MEASURED]
        cells = [row[column] for row in sample]
        cells += [max((row[column] for row in table.rows), key=_bulk, default=None)]
        texts = [table.columns[column].text(cell) for cell in cells]
        widest = min(
            max(map(metrics.horizontalAdvance, texts)), _WIDEST_COLUMN * metrics.averageCharWidth()
        )
        heading = self.source.headerData(column, Qt.Orientation.Horizontal).split("\n")
        return max(widest, *map(metrics.horizontalAdvance, heading)) + 12

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        rows = self.selected_rows()
        self.horizontalHeader().setSortIndicatorShown(column >= 0)
        self.source.sort(column, order)
        self._fit_rows()
        self.select(rows)

    def _selection_changed(self, *_: object) -> None:
        if not self._quiet:
            self.picked.emit()


def _bulk(cell: object) -> float:
    if isinstance(cell, float):
        return abs(cell) if cell == cell else 0
    return len(cell) if isinstance(cell, str) else 0


class TablePage(QWidget):
    """A view, the table's note, and a row for the page's own buttons beside Copy and Save."""

    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.view, self.note, self.tools = TableView(), plain_label(), QHBoxLayout()
        tip = tr("Copy the table for a spreadsheet, or the selected rows where there are several")
        self.copy_action = action(self, tr("Copy"), tip, self.view.copy, "mActionEditCopy")
        tip = tr("Save the table as CSV, sorted and filtered as it is here")
        self.save_action = action(self, tr("Save as CSV…"), tip, self._save, "mActionFileSaveAs")
        self.view.addActions([self.copy_action, self.save_action])
        row = QHBoxLayout()
        row.setSpacing(2)
        row.addLayout(self.tools, 1)
        row.addStretch()
        for each in (self.copy_action, self.save_action):
            row.addWidget(icon_button(each))
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(2, 2, 2, 2)
        self.column.setSpacing(2)
        self.column.addLayout(row)
        self.column.addWidget(self.view, 1)
        self.column.addWidget(self.note)

    def show_table(self, table: Table, tint: Tint | None = None) -> None:
        self.view.set_table(table, tint)
        self.note.setText(table.note)
        self.note.setVisible(bool(table.note))

    def _save(self) -> None:
        table = self.view.source.part(self.view.source.order)
        if path := files.to_save(self, tr("Save the table"), table.title, "CSV (*.csv)"):
            try:
                table.save_csv(path)
            except DatumFitError as error:
                self.failed.emit(str(error))
