"""The top of the panel: the method, the error to expect, and all that the user must know."""

from __future__ import annotations

from dataclasses import replace

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QDoubleSpinBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from ...core.catalogue import METHODS
from ...core.problem import SPACE_NAMES
from ...core.results import Fit, PartFit
from ...core.verdict import blunder_text, choice_text, error_text, verdict
from ..dialog.widgets import MessageStrip, plain_label
from ..translation import tr


class Answer(QScrollArea):
    tolerance_changed = pyqtSignal(float)  # metres, by the user

    def __init__(self) -> None:
        super().__init__()
        self._fit: Fit | None = None
        self.headline, self.method, self.reasons = plain_label(), plain_label(), plain_label()
        self.headline.setStyleSheet("font-weight: bold")
        self.counts, self.verdict, self.warnings = plain_label(), MessageStrip(), MessageStrip()
        self.warnings.setMinimumWidth(1)
        self.tolerance_box = QDoubleSpinBox(
            decimals=1, maximum=1e6, singleStep=5, keyboardTracking=False
        )
        self.tolerance_box.setSpecialValueText(tr("none"))
        self.tolerance_box.setToolTip(
            tr("To pass, 95% of the cross-validated and of the check errors must be within it")
        )
        self.tolerance_box.valueChanged.connect(self._tolerance_typed)
        row = QHBoxLayout()
        row.addWidget(self.counts, 1)
        row.addWidget(QLabel(tr("Tolerance (mm)")))
        row.addWidget(self.tolerance_box)
        self.setWidget(QWidget())
        layout = QVBoxLayout(self.widget())
        layout.setContentsMargins(2, 0, 2, 0)
        layout.setSpacing(3)
        layout.addWidget(self.headline)
        layout.addWidget(self.method)
        layout.addLayout(row)
        layout.addWidget(self.verdict)
        layout.addWidget(self.warnings)
        layout.addWidget(self.reasons)
        layout.addStretch()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def tolerance(self) -> float | None:
        return self.tolerance_box.value() / 1000 or None

    @property
    def wanted_height(self) -> int:
        """What shows all of it without scrolling."""
        frame = 2 * self.frameWidth()  # a theme may draw one
        return self.widget().layout().totalHeightForWidth(self.width() - frame) + frame

    def set_tolerance(self, metres: float) -> None:
        self.tolerance_box.blockSignals(True)
        self.tolerance_box.setValue(metres * 1000)
        self.tolerance_box.blockSignals(False)
        self._judge()

    def show_fit(self, result: Fit | None) -> None:
        self._fit = result
        if result is None:
            return
        parts = result.parts
        self.headline.setText("\n".join(self._named(part, error_text(part)) for part in parts))
        choices = "\n".join(self._named(part, choice_text(part)) for part in parts)
        # Two reasons would push the warnings out of sight, so they come last.
        is_long = len(parts) > 1 and any(part.reason for part in parts)
        labels = "\n".join(self._named(part, METHODS[part.method].label) for part in parts)
        self.method.setText(labels if is_long else choices)
        self.reasons.setText(choices)
        self.reasons.setVisible(is_long)
        self.counts.setText(_counts(result))
        blunders = [self._named(part, text) for part in parts if (text := _left_out(part))]
        if doubts := [*blunders, *result.warnings]:
            self.warnings.warning("\n".join(doubts))
        else:
            self.warnings.clear()
        self._judge()

    def _judge(self) -> None:
        if self._fit is None or self.tolerance is None:
            self.verdict.clear()
            return
        verdicts = [(part, verdict(part, self.tolerance)) for part in self._fit.parts]
        passed = all(each.passed for _, each in verdicts)
        text = "\n".join(self._named(part, each.text) for part, each in verdicts)
        (self.verdict.success if passed else self.verdict.error)(text)

    def _named(self, part: PartFit, text: str) -> str:
        if self._fit is None or len(self._fit.parts) == 1:
            return text
        return f"{SPACE_NAMES[part.space].capitalize()}. {text}"

    def _tolerance_typed(self, millimetres: float) -> None:
        self._judge()
        self.tolerance_changed.emit(millimetres / 1000)


def _left_out(part: PartFit) -> str:
    """The suspects that were kept are among the fit's warnings."""
    return blunder_text(replace(part, suspects=tuple(s for s in part.suspects if s.dropped)))


def _counts(result: Fit) -> str:
    used = (part.roles.count("fit") + part.roles.count("held") for part in result.parts)
    counts = " / ".join(dict.fromkeys(f"{count:,}" for count in used))
    return tr("{} of {:,} points fitted").format(counts, len(result.points))
