"""Widgets that several dialogs share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QDialogButtonBox,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QWidget,
)

from ...core.errors import DatumFitError, InputError
from ...core.progress import Progress
from ..help import open_help
from ..tasks import Task
from ..toolbox.base import MODEL_FILTER
from ..translation import tr

if TYPE_CHECKING:
    from ...core.model import Model

# Red, green, blue. The tint is translucent, so the theme's own text colour stays readable on it.
_COLOURS = {
    "info": "0, 114, 178",
    "success": "0, 158, 115",
    "warning": "230, 159, 0",
    "error": "213, 60, 30",
}


class MessageStrip(QLabel):
    """One message in plain text, hidden while there is none. `level` names its kind, or is ''."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)
        self.clear()

    def info(self, text: object) -> None:
        self._say("info", text)

    def success(self, text: object) -> None:
        self._say("success", text)

    def warning(self, text: object) -> None:
        self._say("warning", text)

    def error(self, text: object) -> None:
        self._say("error", text)

    def clear(self) -> None:
        self.level = ""
        super().clear()
        self.hide()

    def _say(self, level: str, text: object) -> None:
        self.level, colour = level, _COLOURS[level]
        self.setStyleSheet(
            f"QLabel {{ background: rgba({colour}, 40); border-left: 4px solid rgb({colour}); "
            "padding: 5px; }"
        )
        self.setText(str(text))
        self.show()


class ProgressRow(QWidget):
    """Runs one task at a time, with a progress bar and a Cancel button. Hidden while idle."""

    busy_changed = pyqtSignal(bool)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._task: Task | None = None
        self.bar = QProgressBar()
        self.cancel_button = QPushButton(tr("Cancel"))
        self.cancel_button.setToolTip(tr("Stop the run. No file is changed."))
        self.cancel_button.setAutoDefault(False)
        self.cancel_button.clicked.connect(self.cancel)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.bar, 1)
        layout.addWidget(self.cancel_button)
        self.hide()

    @property
    def busy(self) -> bool:
        return self._task is not None

    def run(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], None],
        failed: Callable[[DatumFitError], None],
    ) -> None:
        """Takes a `Task`'s arguments. A task that is still running is abandoned."""

        def ending(callback: Callable[[Any], None]) -> Callable[[Any], None]:
            def end(outcome: Any) -> None:
                self._set_task(None)
                callback(outcome)

            return end

        self.abandon()
        task = Task(title, work, ending(done), ending(failed))
        task.progressChanged.connect(self._advance)
        self.destroyed.connect(task.abandon)
        self.bar.setValue(0)
        self._set_task(task)
        task.start()

    def cancel(self) -> None:
        """`failed` then gets a `CancelledError`."""
        if self._task is not None:
            self._task.cancel()

    def abandon(self) -> None:
        """Cancels the task and calls nothing back: for when the dialog closes."""
        if self._task is not None:
            self._task.abandon()
            self._set_task(None)

    def _advance(self, percent: float) -> None:
        self.bar.setValue(round(percent))

    def _set_task(self, task: Task | None) -> None:
        self._task = task
        self.setVisible(self.busy)
        self.busy_changed.emit(self.busy)


class ModelPicker(QWidget):
    """A model file, or the model that was passed in."""

    changed = pyqtSignal()

    def __init__(self, model: Model | None = None, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._given = model
        self.origin = QComboBox()
        self.origin.addItems([tr("The current fit"), tr("A model file")])
        self.origin.setToolTip(tr("Use the fit in the results panel, or one saved earlier."))
        self.file = QgsFileWidget()
        self.file.setFilter(MODEL_FILTER)
        self.file.setDialogTitle(tr("Open a model"))
        self.file.setToolTip(tr("A model saved by a fit."))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.origin)
        layout.addWidget(self.file, 1)
        if model is None:
            self.origin.setCurrentIndex(1)
            self.origin.hide()
        self._update()
        self.origin.currentIndexChanged.connect(self._update)
        self.file.fileChanged.connect(self._update)

    @property
    def path(self) -> str:
        """The chosen file; empty where there is none or the model passed in is used."""
        return self.file.filePath() if self.origin.currentIndex() else ""

    def set_path(self, path: object) -> None:
        self.file.setFilePath(str(path))
        self.origin.setCurrentIndex(1)

    def model(self) -> Model:
        """Reads the file as it is now. Raises a `DatumFitError` that says what is wrong."""
        if self._given is not None and not self.origin.currentIndex():
            return self._given
        if not self.path:
            raise InputError(tr("Choose a model file. A fit saves one."))
        from ...core.model import load_model

        return load_model(self.path)

    def _update(self) -> None:
        self.file.setEnabled(bool(self.origin.currentIndex()))
        self.changed.emit()


def add_help_button(buttons: QDialogButtonBox, page: str = "index") -> None:
    """A Help button that opens this page of the manual."""
    buttons.addButton(QDialogButtonBox.StandardButton.Help).setAutoDefault(False)
    buttons.helpRequested.connect(lambda: open_help(page))


def plain_label(text: str = "") -> QLabel:
    """Never reads its text as markup, and wraps rather than widen its window."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setWordWrap(True)
    label.setMinimumWidth(1)
    return label
