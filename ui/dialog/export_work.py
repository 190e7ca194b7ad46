"""What the export dialog's pages share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from qgis.PyQt.QtWidgets import QPushButton

from ...core.errors import CancelledError, DatumFitError
from ...core.progress import Progress
from .widgets import MessageStrip, ProgressRow


@dataclass(frozen=True)
class Work:
    message: MessageStrip
    progress: ProgressRow
    tolerance: Callable[[], float]  # metres

    def run(
        self, title: str, work: Callable[[float, Progress], Any], done: Callable[[Any], None]
    ) -> None:
        """`work(tolerance, progress)` runs in a task. An error of either half is shown."""
        tolerance = self.tolerance()
        self.message.clear()
        self.progress.run(
            title,
            lambda progress: work(tolerance, progress),
            lambda result: self.attempt(lambda: done(result)),
            self._failed,
        )

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except DatumFitError as error:
            self._failed(error)

    def button(self, text: str, tip: str, action: Callable[[], object]) -> QPushButton:
        button = QPushButton(text)
        button.setToolTip(tip)
        button.setAutoDefault(False)
        button.clicked.connect(lambda: self.attempt(action))
        return button

    def _failed(self, error: DatumFitError) -> None:
        (self.message.info if isinstance(error, CancelledError) else self.message.error)(error)
