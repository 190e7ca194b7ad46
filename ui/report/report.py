"""Writes the report. It touches no project or widget, so a task or qgis_process may call it."""

from __future__ import annotations

import math
import os
from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QGuiApplication

from ...core.errors import OutputError, SettingError
from ...core.files import replacing
from ...core.progress import SILENT, Progress
from ...core.results import Fit
from ..translation import tr
from .content import blocks_of
from .html import as_html
from .pdf import as_pdf

_FORMATS = {".html": as_html, ".htm": as_html, ".pdf": as_pdf}


def write_report(
    fit: Fit,
    path: str | os.PathLike[str],
    tolerance: float | None = None,
    title: str = "",
    progress: Progress = SILENT,
) -> None:
    """HTML or PDF by the suffix. `tolerance` is in metres; without one there is no verdict."""
    render = _FORMATS.get(Path(path).suffix.lower())
    if render is None:
        raise OutputError(tr("A report's name ends in .html or .pdf, unlike {}.").format(path))
    if tolerance and not 0 < tolerance < math.inf:
        text = tr("The tolerance must be a positive number of metres, not {}.")
        raise SettingError(text.format(tolerance))
    if not isinstance(QCoreApplication.instance(), QGuiApplication):  # Qt would abort
        raise OutputError(tr("The report is drawn by QGIS: start a QgsApplication first."))
    title = " ".join(title.split()) or tr("Transformation report")
    with replacing(path) as draft:
        blocks = blocks_of(fit, tolerance or None, title, progress.between(0, 0.4))
        draft.write_bytes(render(blocks, title, progress.between(0.4, 1)))
