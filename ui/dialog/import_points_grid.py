"""The import dialog's view of a file: its first rows, under a choice of what each column holds."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QTableWidget, QTableWidgetItem, QWidget

from ...core.pointfiles.columns import Columns
from ...core.pointfiles.options import COLUMN_ROLES, SIDES
from ...core.pointfiles.table import PointTable
from ..layers.points.point_file_texts import role_labels
from ..translation import tr

SHOWN_ROWS = 50


class Grid(QTableWidget):
    """A table of plain text that can't be edited."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setWordWrap(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)

    def fill(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]
    ) -> None:
        self.setRowCount(0)
        self.setColumnCount(len(headings))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels(headings)
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                item = QTableWidgetItem(cell[:80])
                if numeric[column]:
                    item.setTextAlignment(right)
                self.setItem(row, column, item)
        self.resizeColumnsToContents()


class ColumnGrid(Grid):
    """`chosen` is empty until the user sets a column; then it holds every role."""

    changed = pyqtSignal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.chosen: dict[str, int] = {}
        self.boxes: list[QComboBox] = []
        self._shown = Columns()

    def show_table(self, table: PointTable | None) -> None:
        self.boxes = []
        if table is None:
            self.fill([], [], [])
            return
        rows = table.rows[:SHOWN_ROWS]
        headings = [f"{i + 1}  {table.heading(i)[:30]}".strip() for i in range(table.width)]
        self.fill(headings, [[], *(cells for _, cells in rows)], table.numeric)
        self.setVerticalHeaderLabels([tr("Holds"), *(str(line) for line, _ in rows)])
        for column in range(table.width):
            box = QComboBox()
            box.setToolTip(tr("What this column holds. Any other column becomes an attribute."))
            for role, label in {"": tr("Other"), **role_labels()}.items():
                box.addItem(label, role)
            box.addItem(tr("East or north?"))
            box.view().setRowHidden(box.count() - 1, True)  # shown as a question, never chosen
            box.model().item(box.count() - 1).setEnabled(False)
            box.activated.connect(lambda _, column=column: self._choose(column))
            self.boxes.append(box)
            self.setCellWidget(0, column, box)
            self.setColumnWidth(column, max(self.columnWidth(column), box.sizeHint().width()))
            self.setRowHeight(0, box.sizeHint().height())

    def show_columns(self, columns: Columns | None) -> None:
        """None where they are not settled: then the user's choices so far are shown."""
        own = {role: number - 1 for role, number in self.chosen.items() if number}
        self._shown = columns or Columns(own)
        roles = {index: role for role, index in self._shown.of.items()}
        doubtful = [index for side in self._shown.unordered for index in self._shown.pair(side)]
        for column, box in enumerate(self.boxes):
            index = box.findData(roles.get(column, ""))
            box.setCurrentIndex(box.count() - 1 if column in doubtful else index)

    def _choose(self, column: int) -> None:
        role, roles = self.boxes[column].currentData(), dict(self._shown.of)
        before = next((name for name, index in roles.items() if index == column), "")
        undecided: set[str] = set()
        for side, (east, north, _) in SIDES.items():
            if {role, before} <= {east, north}:
                if role != before and role in roles:
                    roles[before], before = roles[role], ""  # the two change places
            elif side in self._shown.unordered:
                # The stand-in order must not pass for the user's choice.
                if {role, before} & {east, north}:
                    del roles[east], roles[north]
                else:
                    undecided |= {east, north}
        roles.pop(before, None)
        roles[role] = column
        self.chosen = {
            name: roles.get(name, -1) + 1 for name in COLUMN_ROLES if name not in undecided
        }
        self.changed.emit()
