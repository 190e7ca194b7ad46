"""The import dialog's choices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from qgis.core import QgsCoordinateReferenceSystem
from qgis.gui import QgsProjectionSelectionWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLabel, QSpinBox, QWidget

from ...core.pointfiles.options import MOST_ROWS, ReadOptions
from ..layers.crs import wkt_of
from ..layers.points.point_file_texts import ENCODINGS, reading_texts
from ..translation import tr
from .fitting.editors import choice_box, narrow, with_tip

_PLACES = (
    ("form", "axis_order", "angles"),
    ("encoding", "separator", "decimal_mark"),
    ("sheet", "skip_lines", "match_zone_prefix"),
)


def encoding_box() -> QComboBox:
    """Any other encoding can be typed."""
    box = narrow(QComboBox())
    box.setEditable(True)
    box.addItems(ENCODINGS)
    return box


def order_labels() -> dict[str, str]:
    return {"east_north": tr("East, then north"), "north_east": tr("North, then east")}


def angle_labels() -> dict[str, str]:
    return {"decimal": tr("Decimal degrees"), "packed": tr("Packed, D.MMSS")}


def _choices() -> dict[str, Mapping[str, str]]:
    return {
        "form": {"cass": "CASS", "pnezd": "PNEZD", "penzd": "PENZD"},
        "axis_order": order_labels(),
        "angles": angle_labels(),
        "separator": {
            "comma": tr("Comma"),
            "semicolon": tr("Semicolon"),
            "tab": tr("Tab"),
            "spaces": tr("Spaces"),
            "bar": tr("Vertical bar"),
        },
        "decimal_mark": {"point": tr("Point, 1,234.5"), "comma": tr("Comma, 1.234,5")},
    }


class ImportForm(QWidget):
    """`editors` are named as in `ReadOptions`."""

    changed = pyqtSignal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.editors = {
            name: choice_box({"auto": tr("From the file"), **labels})
            for name, labels in _choices().items()
        }
        self.editors.update(
            encoding=encoding_box(),
            sheet=narrow(QComboBox()),
            skip_lines=QSpinBox(),
            match_zone_prefix=QCheckBox(),
            crs=QgsProjectionSelectionWidget(),
            target_crs=QgsProjectionSelectionWidget(),
        )
        self.editors["skip_lines"].setMaximum(MOST_ROWS)
        self._labels: dict[str, QLabel] = {}
        self._lay_out()
        for name, editor in self.editors.items():
            if isinstance(editor, QgsProjectionSelectionWidget):
                editor.setOptionVisible(QgsProjectionSelectionWidget.CrsOption.CrsNotSet, True)
                editor.setNotSetText(tr("No CRS (a local grid in metres)"))
                editor.setCrs(QgsCoordinateReferenceSystem())
            signals = ("crsChanged", "toggled", "valueChanged", "currentTextChanged")
            signal = next(getattr(editor, s) for s in signals if hasattr(editor, s))
            signal.connect(lambda *_, name=name: self.changed.emit(name))
        self.show_sheets([], "")
        self.show_target(False, "")

    def _lay_out(self) -> None:
        layout, texts = QGridLayout(self), reading_texts()
        layout.setContentsMargins(0, 0, 0, 0)
        for row, names in enumerate((("crs",), ("target_crs",), *_PLACES)):
            for place, name in enumerate(names):
                label, help = texts[name]
                editor = with_tip(self.editors[name], help)
                if isinstance(editor, QCheckBox):
                    editor.setText(label)
                    layout.addWidget(editor, row, 2 * place, 1, 2)
                    continue
                self._labels[name] = QLabel(label)
                layout.addWidget(self._labels[name], row, 2 * place)
                layout.addWidget(editor, row, 2 * place + 1, 1, 5 if len(names) == 1 else 1)
                layout.setColumnStretch(2 * place + 1, 1)

    def options(self, columns: Mapping[str, int]) -> ReadOptions:
        editors = self.editors
        return ReadOptions(
            **{name: editors[name].currentData() for name in _choices()},
            encoding=editors["encoding"].currentText().strip(),
            sheet=editors["sheet"].currentText(),
            skip_lines=editors["skip_lines"].value(),
            columns=dict(columns),
            crs=wkt_of(editors["crs"].crs()),
            target_crs=wkt_of(editors["target_crs"].crs()),
            match_zone_prefix=editors["match_zone_prefix"].isChecked(),
        )

    def forget_file(self) -> None:
        """An answer for one file would be a silent guess for the next."""
        self.blockSignals(True)
        for name in _choices():
            self.editors[name].setCurrentIndex(0)
        self.editors["encoding"].setCurrentText(ENCODINGS[0])
        self.editors["skip_lines"].setValue(0)
        self.blockSignals(False)
        self.show_sheets([], "")

    def show_sheets(self, names: Sequence[str], current: str) -> None:
        box = self.editors["sheet"]
        box.blockSignals(True)
        box.clear()
        box.addItems(names)
        box.setCurrentText(current)
        box.blockSignals(False)
        box.setEnabled(bool(names))
        for name in ("encoding", "separator"):
            self.editors[name].setEnabled(not names)

    def show_target(self, wanted: bool, own_crs: str) -> None:
        """`own_crs` is the one that the file names."""
        self._labels["crs"].setText(tr("Source CRS") if wanted else reading_texts()["crs"][0])
        self._labels["target_crs"].setVisible(wanted)
        editor = self.editors["target_crs"]
        editor.setVisible(wanted)
        editor.setNotSetText(
            tr("As the file says") if own_crs else tr("No CRS (a local grid in metres)")
        )

    def ask_for(self, option: str) -> None:
        """Marks the choice that is needed; none for an empty name."""
        for name, label in self._labels.items():
            mark = "font-weight: bold; background: rgba(230, 159, 0, 90);"
            label.setStyleSheet(mark if name == option else "")
