"""Shows one of several charts, drawn in the background at the size that it has on screen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from qgis.PyQt.QtCore import QEvent, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QPalette, QPixmap
from qgis.PyQt.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from ...core.charts import Chart
from ...core.errors import DatumFitError
from ...core.files import replacing
from .. import charts
from ..dialog.widgets import plain_label
from ..tasks import Task
from ..translation import tr
from . import files
from .controls import action, icon_button, narrow_combo

_SMALLEST = 260, 170
_ON_PAPER = 720, 450


class ChartPage(QWidget):
    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self._charts: Sequence[Chart] = ()
        self._task: Task | None = None
        self._timer = QTimer(self, singleShot=True, interval=80, timeout=self._draw)
        self.choice = narrow_combo(tr("The chart to show"))
        self.choice.currentIndexChanged.connect(self._changed)
        tip = tr("Save the chart as a picture for print")
        self.save_action = action(self, tr("Save as PNG…"), tip, self._save, "mActionFileSaveAs")
        self.picture = plain_label()
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.picture.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.picture.setMinimumSize(*_SMALLEST)
        row = QHBoxLayout()
        row.addWidget(self.choice, 1)
        row.addWidget(icon_button(self.save_action))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 2, 2, 2)
        layout.setSpacing(2)
        layout.addLayout(row)
        layout.addWidget(self.picture, 1)

    @property
    def busy(self) -> bool:
        return self._task is not None or self._timer.isActive()

    def show_charts(self, shown: Sequence[Chart]) -> None:
        """The same kind of chart stays chosen."""
        title, self._charts = self.choice.currentText(), shown
        self.choice.blockSignals(True)
        self.choice.clear()
        self.choice.addItems([chart.title for chart in shown])
        self.choice.setCurrentIndex(max(0, self.choice.findText(title)))
        self.choice.blockSignals(False)
        self._changed()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Resize, QEvent.Type.PaletteChange):
            self._timer.start()
        return super().event(event)

    def _changed(self) -> None:
        self._stop()
        drawable = bool(self._charts) and charts.can_draw()
        self.choice.setEnabled(drawable)
        self.save_action.setEnabled(drawable)
        if drawable:
            self.picture.setText(tr("Drawing…"))
            self._timer.start()
        elif self._charts:
            self.picture.setText(
                tr("Charts need matplotlib, which this QGIS lacks. All else works without it.")
            )
        else:
            self.picture.setText(tr("There is nothing to chart."))

    def _draw(self) -> None:
        self._stop()
        if not (self.isVisible() and self.save_action.isEnabled()):
            return
        chart = replace(self._charts[self.choice.currentIndex()], title="")  # the list names it
        size = self.picture.size()
        dark = self.picture.palette().color(QPalette.ColorRole.WindowText).lightness() > 128
        look = size.width(), size.height(), dark, self.devicePixelRatioF()
        self._task = Task(
            tr("Drawing a chart"), lambda _: charts.png(chart, *look), self._drawn, self._not_drawn
        ).start()

    def _drawn(self, image: bytes) -> None:
        self._task, picture = None, QPixmap()
        picture.loadFromData(image)
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        self.picture.setPixmap(picture)

    def _not_drawn(self, error: DatumFitError) -> None:
        self._task = None
        self.picture.setText(str(error))

    def _stop(self) -> None:
        self._timer.stop()
        if self._task is not None:
            self._task.abandon()
            self._task = None

    def _save(self) -> None:
        chart = self._charts[self.choice.currentIndex()]
        if path := files.to_save(self, tr("Save the chart"), chart.title, "PNG (*.png)"):
            try:
                with replacing(path) as draft:
                    draft.write_bytes(charts.png(chart, *_ON_PAPER, scale=3))
            except DatumFitError as error:
                self.failed.emit(str(error))
