"""A form made from the catalogue's settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from qgis.gui import QgsDoubleSpinBox, QgsFileWidget
from qgis.PyQt.QtWidgets import QCheckBox, QGridLayout, QLabel, QWidget

from ....core.settings import Setting
from ...toolbox.settings import decimals_of
from ...translation import tr
from .editors import choice_box, with_tip
from .values import set_value, value_of


class SettingsForm(QWidget):
    """Two settings a row. A value is kept while its setting is hidden, for when it returns."""

    def __init__(self) -> None:
        super().__init__()
        self.editors: dict[str, QWidget] = {}
        self._settings: dict[str, Setting] = {}
        self._hidden: dict[str, Any] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        for column in (1, 3):
            self._grid.setColumnStretch(column, 1)

    def show_settings(self, settings: Iterable[Setting]) -> None:
        kept = {k: v for k, v in self._hidden.items() if k not in self.editors} | self.values()
        while (item := self._grid.takeAt(0)) is not None:
            item.widget().hide()
            item.widget().deleteLater()
        self._settings = {setting.id: setting for setting in settings}
        self.editors = {name: _editor(setting) for name, setting in self._settings.items()}
        for index, (name, editor) in enumerate(self.editors.items()):
            row, column, setting = index // 2, index % 2 * 2, self._settings[name]
            with_tip(editor, tr(setting.help))
            if setting.kind == "flag":
                self._grid.addWidget(editor, row, column, 1, 2)
            else:
                self._grid.addWidget(QLabel(tr(setting.label)), row, column)
                self._grid.addWidget(editor, row, column + 1)
        self.set_values(kept)

    def values(self) -> dict[str, Any]:
        """The settings on show that differ from their defaults."""
        given = {}
        for name, editor in self.editors.items():
            setting, value = self._settings[name], value_of(editor)
            unset = value == "" or (isinstance(value, float) and value < setting.minimum)
            if not unset and value != setting.default:
                given[name] = int(value) if setting.kind == "integer" else value
        return given

    def set_values(self, values: Mapping[str, Any]) -> None:
        """The rest go back to their defaults."""
        self._hidden = dict(values)
        for name, editor in self.editors.items():
            set_value(editor, _blank(self._settings[name]))
            if name in values:
                set_value(editor, values[name])


def _blank(setting: Setting) -> Any:
    """What the editor shows until it is set. Below the minimum, a number reads 'Automatic'."""
    if setting.default is not None:
        return setting.default
    return (
        setting.minimum - _smallest_step(setting) if setting.kind in ("integer", "number") else ""
    )


def _smallest_step(setting: Setting) -> float:
    return 1 if setting.kind == "integer" else 10 ** -decimals_of(setting)


def _editor(setting: Setting) -> QWidget:
    if setting.kind == "flag":
        return QCheckBox(tr(setting.label))
    if setting.kind == "file":
        return QgsFileWidget()
    if setting.kind == "choice":
        blank = {"": tr("Default")} if setting.default is None else {}
        return choice_box(blank | {name: tr(label) for name, label in setting.choices.items()})
    box = QgsDoubleSpinBox()
    box.setDecimals(0 if setting.kind == "integer" else decimals_of(setting))
    box.setRange(min(setting.minimum, _blank(setting)), setting.maximum)
    box.setSuffix(f" {setting.unit}".rstrip())
    if setting.kind == "number" and setting.maximum <= 1:
        box.setSingleStep(0.1)
    box.setClearValue(_blank(setting), tr("Automatic") if setting.default is None else "")
    return box
