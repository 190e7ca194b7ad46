"""A core `Table` as a Qt model. It sorts itself: a proxy would call Python n log n times."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from qgis.PyQt.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt
from qgis.PyQt.QtGui import QColor

from ...core.tables import Cell, Table

Row = Sequence[Cell]
Tint = Callable[[Row], "QColor | None"]

# Translucent, so that the theme's own text colour reads on them.
GOOD, DOUBTFUL, BAD = QColor(0, 158, 115, 60), QColor(230, 159, 0, 60), QColor(213, 60, 30, 70)
ASIDE = QColor(128, 128, 128, 55)

_NOWHERE = QModelIndex()
_Role = Qt.ItemDataRole
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_DIGITS = re.compile(r"([0-9]{1,30})")


def plain_tip(text: str) -> str:
    """A tooltip that shows the text as it is. Qt would read <b> as markup."""
    return "<qt>{}</qt>".format(html.escape(text).replace("\n", "<br>")) if text else ""


def is_empty(cell: Cell) -> bool:
    return not cell if isinstance(cell, str) else cell is None or math.isnan(cell)


class TableModel(QAbstractTableModel):
    """`order` lists the table's rows as they are shown."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.table = Table("", (), [])
        self.order: list[int] = []
        self._tint: Tint | None = None
        self._sorting: tuple[int, bool] = (-1, False)
        self._filter = ""

    def set_table(self, table: Table, tint: Tint | None = None) -> None:
        self.beginResetModel()
        self.table, self._tint = table, tint
        self._arrange()
        self.endResetModel()

    def set_filter(self, text: str) -> None:
        """Keeps the rows that have this text in a cell of words."""
        self._filter = text.strip().casefold()
        self.set_table(self.table, self._tint)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order == Qt.SortOrder.DescendingOrder
        self.set_table(self.table, self._tint)

    def part(self, rows: Sequence[int]) -> Table:
        return replace(self.table, rows=[self.table.rows[row] for row in rows])

    def rowCount(self, parent: QModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: QModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def data(self, index: QModelIndex, role: int = _Role.DisplayRole) -> Any:
        if not index.isValid():
            return None
        row = self.table.rows[self.order[index.row()]]
        cell, column = row[index.column()], self.table.columns[index.column()]
        if role == _Role.DisplayRole:
            return column.text(cell)
        if role == _Role.TextAlignmentRole:
            return int(_LEFT if isinstance(cell, str) else _RIGHT)
        if role == _Role.BackgroundRole and self._tint:
            return self._tint(row)
        if role == _Role.ToolTipRole:
            return plain_tip("\n".join(each for each in row if isinstance(each, str) and each))
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or not 0 <= section < len(self.table.columns):
            return None
        column = self.table.columns[section]
        if role == _Role.DisplayRole:
            return _folded(column.label) + f"\n({column.unit})" * bool(column.unit)
        return plain_tip(column.heading) if role == _Role.ToolTipRole else None

    def _arrange(self) -> None:
        rows, (column, descending) = self.table.rows, self._sorting
        self.order = list(range(len(rows)))
        if self._filter:
            self.order = [at for at in self.order if self._matches(rows[at])]
        if 0 <= column < len(self.table.columns):
            keys = {
                at: _key(rows[at][column]) for at in self.order if not is_empty(rows[at][column])
            }
            empty = [at for at in self.order if at not in keys]  # last, either way
            self.order = sorted(keys, key=keys.__getitem__, reverse=descending) + empty

    def _matches(self, row: Row) -> bool:
        return any(isinstance(cell, str) and self._filter in cell.casefold() for cell in row)


def _key(cell: Cell) -> tuple[Any, ...]:
    """Numbers first, then words with P2 before P10."""
    if not isinstance(cell, str):
        return 0, cell
    pieces: list[Any] = _DIGITS.split(cell.casefold())
    pieces[1::2] = map(int, pieces[1::2])
    return 1, *pieces


def _folded(label: str) -> str:
    """On two lines where it is long, since the panel is narrow."""
    breaks = [at + 1 for at, letter in enumerate(label) if letter in " -"]
    if len(label) <= 7 or not breaks:
        return label
    at = min(breaks, key=lambda at: abs(2 * at - len(label)))
    return f"{label[:at].rstrip()}\n{label[at:]}"
