"""The method, or the study, with its settings. Both come from the catalogue."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from ....core import catalogue
from ....core.catalogue import Job
from ....core.settings import Method, Setting
from ....core.studies.entries import STUDIES, Study
from ...translation import tr
from .editors import choice_box, with_tip
from .settings_form import SettingsForm
from .values import set_value, value_of


class _EntryPage(QWidget):
    """A choice of catalogue entries, with the chosen one's help and settings."""

    entry_shown = pyqtSignal()

    def __init__(self, tip: str) -> None:
        super().__init__()
        self.job: Job = "horizontal"
        self.box, self.help, self.form = with_tip(choice_box({}), tip), QLabel(), SettingsForm()
        self.box.setMaxVisibleItems(24)
        self.help.setTextFormat(Qt.TextFormat.PlainText)
        self.help.setWordWrap(True)
        self.defaults = with_tip(
            QPushButton(tr("Defaults")), tr("Put these settings back to their defaults.")
        )
        self.defaults.setAutoDefault(False)
        self.top, inner, scroll = QHBoxLayout(), QWidget(), QScrollArea()
        self.top.addWidget(self.box, 1)
        self.top.addWidget(self.defaults)
        column = QVBoxLayout(inner)
        column.setContentsMargins(0, 0, 4, 0)
        column.addWidget(self.help)
        column.addWidget(self.form)
        column.addStretch()
        scroll.setWidget(inner)
        scroll.setWidgetResizable(True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        for widget in (inner, scroll.viewport()):
            widget.setAutoFillBackground(False)
        layout = QVBoxLayout(self)
        layout.addLayout(self.top)
        layout.addWidget(scroll)
        self._scroll_bar = scroll.verticalScrollBar()
        self.box.currentIndexChanged.connect(self._show_entry)
        self.defaults.clicked.connect(self._reset)
        self.set_job(self.job)

    @property
    def chosen(self) -> str:
        return value_of(self.box)

    @property
    def missing_height(self) -> int:
        """What it lacks to show every setting without scrolling."""
        return self._scroll_bar.maximum() if self.isVisible() else 0

    def entries(self) -> Mapping[str, Method | Study]:
        raise NotImplementedError

    def settings(self) -> tuple[Setting, ...]:
        raise NotImplementedError

    def set_job(self, job: Job) -> None:
        self.job, chosen = job, self.chosen
        self.box.blockSignals(True)
        self.box.clear()
        for index, (name, entry) in enumerate(self.entries().items()):
            self.box.addItem(tr(entry.label), name)
            self.box.setItemData(index, f"<p>{tr(entry.help)}</p>", Qt.ItemDataRole.ToolTipRole)
        set_value(self.box, chosen)
        self.box.blockSignals(False)
        self._show_entry()

    def state(self) -> dict[str, Any]:
        return {"entry": self.chosen, **self.form.values()}

    def restore(self, state: Mapping[str, Any]) -> None:
        set_value(self.box, state.get("entry"))
        self.form.set_values(state)

    def _show_entry(self) -> None:
        self.help.setText(tr(self.entries()[self.chosen].help))
        self.form.show_settings(self.settings())
        self.entry_shown.emit()

    def _reset(self) -> None:
        self.form.set_values({})


class MethodPage(_EntryPage):
    def __init__(self) -> None:
        super().__init__(tr("Automatic suits nearly every job, and shows how the others compare."))

    def entries(self) -> Mapping[str, Method]:
        return {method.id: method for method in catalogue.methods_for(self.job)}

    def settings(self) -> tuple[Setting, ...]:
        return *catalogue.job_settings(self.job), *catalogue.method_settings(self.job, self.chosen)


class StudyPage(_EntryPage):
    def __init__(self) -> None:
        super().__init__(tr("Repeats a paper's experiment, with its settings, on your points."))
        self.run_button = QPushButton(tr("Run study"))
        self.run_button.setAutoDefault(False)
        self.top.addWidget(self.run_button)

    def entries(self) -> Mapping[str, Study]:
        return {name: s for name, s in STUDIES.items() if self.job in (s.job, "spatial")}

    def settings(self) -> tuple[Setting, ...]:
        return STUDIES[self.chosen].settings

    def _show_entry(self) -> None:
        super()._show_entry()
        self.form.set_values({})  # each study starts from its own paper's values
