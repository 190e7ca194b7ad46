"""The methods, ranked. Picking one switches the fit to it."""

from __future__ import annotations

from dataclasses import replace

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QAbstractItemView

from ...core.result_tables import ranking_table
from ...core.results import PartFit, Ranked
from ..translation import tr
from .controls import action, text_button
from .revision import is_ranked
from .table_model import ASIDE, GOOD, Row
from .table_view import TablePage


class RankingPage(TablePage):
    picked = pyqtSignal(str)  # a method's id, or "auto"

    def __init__(self) -> None:
        super().__init__()
        self._ranking: tuple[Ranked, ...] = ()
        self._in_use = ""
        self.view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.view.picked.connect(self._row_picked)
        tip = tr("Let cross-validation choose the method, now and at each refit")
        self.auto_action = action(self, tr("Choose automatically"), tip, self._ask_for_auto)
        tip = tr("Rank every suitable method on these points. This one stays in use.")
        self.compare_action = action(self, tr("Compare all methods"), tip, self._ask_for_ranking)
        self._compare_button = text_button(self.compare_action)
        self.tools.addWidget(text_button(self.auto_action))
        self.tools.addWidget(self._compare_button)
        self.tools.addStretch()

    def show_part(self, part: PartFit, is_automatic: bool) -> None:
        self._ranking, self._in_use = part.ranking, part.method
        table = ranking_table(part)
        methods = [row.method for row in part.ranking]
        in_use = table.rows[methods.index(part.method)]

        def tint(row: Row) -> QColor | None:
            return GOOD if row is in_use else ASIDE if str(row[-1]) else None

        hint = tr("Click a row to use that method.") if is_ranked(part) else ""
        self.show_table(replace(table, note=hint), tint)
        errors = [at for at, column in enumerate(table.columns) if "RMSE" in column.label]
        self.view.fill_width_with([0, *errors])
        self.note.setToolTip(f"<qt>{table.note}</qt>" if table.note else "")
        self.view.select([methods.index(part.method)], scroll=True)
        self.auto_action.setEnabled(not is_automatic)
        self._compare_button.setVisible(not is_ranked(part))

    def _row_picked(self) -> None:
        for row in (self._ranking[at] for at in self.view.selected_rows()):
            if row.left_out and row.method != self._in_use:
                self.note.setText(
                    tr("This method was left out: {}.").format(row.left_out.rstrip("."))
                )
            elif len(self._ranking) > 1:
                self.picked.emit(row.method)

    def _ask_for_auto(self) -> None:
        self.picked.emit("auto")

    def _ask_for_ranking(self) -> None:
        self.picked.emit(self._in_use)
