"""When a project opens: QGIS would do without a missing file, silently and metres off."""

from __future__ import annotations

import html
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsMessageLog, QgsProject

from ..translation import tr
from .files import FOLDER, files_of, find_moved_files, is_sound, watch

if TYPE_CHECKING:
    from qgis.gui import QgisInterface


def check_project(iface: QgisInterface) -> list[Path]:
    """Points the project at files that moved with it. Reports, and returns, those that are lost."""
    project = QgsProject.instance()
    watch(project)  # a saved CRS may yet be given to a layer
    if not files_of(project):
        return []
    find_moved_files(project)
    lost = [path for path in files_of(project) if not is_sound(path)]
    if lost:
        text = tr(
            "Layers may be drawn in the wrong place: this project's transformation needs a file "
            "that is missing or damaged: {}. Put the folder {} back beside the project and open it "
            "again, or apply the model to the project anew."
        ).format(", ".join(map(str, lost)), FOLDER)
        QgsMessageLog.logMessage(text, "DatumFit", Qgis.MessageLevel.Critical)
        iface.messageBar().pushMessage(
            "DatumFit", html.escape(text, quote=False), Qgis.MessageLevel.Critical, 0
        )
    return lost
