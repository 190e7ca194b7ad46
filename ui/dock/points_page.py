"""Each point's residual and role, and the suspected blunders."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from qgis.gui import QgsFilterLineEdit
from qgis.PyQt.QtCore import QModelIndex, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QAction, QCheckBox, QDoubleSpinBox, QHBoxLayout, QLabel

from ...core.points import CommonPoints
from ...core.result_tables import blunder_table, residual_table
from ...core.results import Fit, PartFit
from ...core.tables import Table
from ..translation import tr
from .controls import action, icon_button, text_button
from .table_model import ASIDE, BAD, DOUBTFUL, Row, Tint
from .table_view import TablePage


class NamedRowsPage(TablePage):
    """A table whose first column names points."""

    names_picked = pyqtSignal(list)
    zoom_asked = pyqtSignal(str)
    role_asked = pyqtSignal(list, str, bool)  # names, role, for position and height both

    def __init__(self) -> None:
        super().__init__()
        self.role_actions: dict[str, QAction] = {}
        self.both = QCheckBox(tr("Both"))
        self.both.setToolTip(tr("Change the role for position and height together"))
        self.view.picked.connect(self._picked)
        self.view.doubleClicked.connect(self._double_clicked)

    def selected_names(self) -> list[str]:
        rows = self.view.source.table.rows
        return [str(rows[at][0]) for at in self.view.selected_rows()]

    def select_names(self, names: Collection[str], scroll: bool = False) -> None:
        wanted, rows = set(names), self.view.source.table.rows
        self.view.select((at for at, row in enumerate(rows) if row[0] in wanted), scroll)
        self._enable_roles()

    def show_table(self, table: Table, tint: Tint | None = None) -> None:
        names = self.selected_names()
        super().show_table(table, tint)
        self.select_names(names)

    def _add_role(self, role: str, text: str, tip: str) -> None:
        made = self.role_actions[role] = action(self, text, tip, partial(self._ask, role))
        self.view.insertAction(self.copy_action, made)
        self.tools.addWidget(text_button(made))

    def _ask(self, role: str) -> None:
        self.role_asked.emit(self.selected_names(), role, self.both.isChecked())

    def _enable_roles(self) -> None:
        any_selected = not self.view.selectionModel().selection().isEmpty()
        for each in self.role_actions.values():
            each.setEnabled(any_selected)

    def _picked(self) -> None:
        self._enable_roles()
        self.names_picked.emit(self.selected_names())

    def _double_clicked(self, index: QModelIndex) -> None:
        source = self.view.source
        self.zoom_asked.emit(source.table.rows[source.order[index.row()]][0])


class PointsPage(NamedRowsPage):
    add_asked = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._add_role("fit", tr("Fit"), tr("Fit the selected points, unless they are blunders"))
        self._add_role("held", tr("Held"), tr("Always fit the selected points, even as blunders"))
        self._add_role("check", tr("Check"), tr("Keep the selected points out, to test the model"))
        self._add_role("off", tr("Off"), tr("Only show the selected points"))
        self.tools.addWidget(self.both)
        self.tools.addStretch()
        tip = tr("Add a common point and refit")
        self.add_action = action(self, tr("Add a point…"), tip, self.add_asked.emit, "symbologyAdd")
        self.tools.addWidget(icon_button(self.add_action))
        self.search = QgsFilterLineEdit()
        self.search.setToolTip(tr("Show only the points whose name or role holds this text"))
        self.search.textChanged.connect(self._filter)
        self.exaggeration = QDoubleSpinBox(
            decimals=0, minimum=1, maximum=1e9, keyboardTracking=False
        )
        self.exaggeration.setGroupSeparatorShown(True)
        self.exaggeration.setPrefix("× ")
        self.exaggeration.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self.exaggeration.setToolTip(tr("How many times longer than life the arrows or bars are"))
        self._arrows = QLabel(tr("Arrows"))
        row = QHBoxLayout()
        row.setSpacing(4)
        row.addWidget(QLabel(tr("Find")))
        row.addWidget(self.search, 1)
        row.addWidget(self._arrows)
        row.addWidget(self.exaggeration)
        self.column.addLayout(row)

    def show_part(self, result: Fit, part: PartFit, wanted: CommonPoints) -> None:
        """Roles that are still being refitted show at once, with an arrow."""
        table, suspects = residual_table(result, part), {each.id for each in part.suspects}
        if wanted is not result.points:
            roles = zip(table.rows, result.points.roles_in(part.space), wanted.roles_in(part.space))
            rows = [
                row if old == new else [row[0], f"→ {new}", *row[2:]] for row, old, new in roles
            ]
            table = replace(table, rows=rows)

        def tint(row: Row) -> QColor | None:
            if row[0] in suspects:
                return BAD if row[1] == "blunder" else DOUBTFUL
            return ASIDE if row[1] in ("off", "missing") else None

        self.show_table(replace(table, note=""), tint)
        self.view.horizontalHeader().setToolTip(table.note)
        self.both.setVisible(len(result.parts) > 1)

    def show_exaggeration(self, factor: float | None) -> None:
        """None where the fit is not on the map."""
        self._arrows.setVisible(factor is not None)
        self.exaggeration.setVisible(factor is not None)
        self.exaggeration.blockSignals(True)
        self.exaggeration.setValue(factor or 1)
        self.exaggeration.blockSignals(False)

    def _filter(self, text: str) -> None:
        names = self.selected_names()
        self.view.source.set_filter(text)
        self.select_names(names)


class BlundersPage(NamedRowsPage):
    def __init__(self) -> None:
        super().__init__()
        self._add_role("held", tr("Put back"), tr("Hold the selected points in the fit"))
        self._add_role("off", tr("Switch off"), tr("Keep the selected points out of the fit"))
        self.tools.addWidget(self.both)
        self.tools.addStretch()

    def show_part(self, result: Fit, part: PartFit) -> None:
        self.both.setVisible(len(result.parts) > 1)
        table = blunder_table(part)
        self.show_table(table if table.rows else replace(table, note=tr("No point is suspect.")))
