"""Asks for files, starting in the folder that was used last."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import QgsProject, QgsSettings
from qgis.PyQt.QtWidgets import QFileDialog, QWidget

_FOLDER = "DatumFit/dock/folder"


def to_open(parent: QWidget, title: str, kinds: str) -> str:
    """Empty where the user cancels."""
    dialog = QFileDialog(parent, title, _folder(), kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _chosen(dialog)


def to_save(parent: QWidget, title: str, name: str, kinds: str) -> str:
    """The dialog itself adds the suffix, so that it asks before the real file is replaced."""

    def use_suffix(kind: str) -> None:
        dialog.setDefaultSuffix(re.findall(r"\*\.(\w+)", kind)[0])

    dialog = QFileDialog(parent, title, _folder(), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.filterSelected.connect(use_suffix)
    use_suffix(kinds)
    dialog.selectFile(re.sub(r"[^\w-]+", "_", name).strip("_"))
    return _chosen(dialog)


def _folder() -> str:
    return QgsSettings().value(_FOLDER, "", str) or QgsProject.instance().homePath()


def _chosen(dialog: QFileDialog) -> str:
    path = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    if path:
        QgsSettings().setValue(_FOLDER, str(Path(path).parent))
    return path
