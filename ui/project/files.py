"""The files behind a project's operations and CRSs, kept in a folder beside the project file.

PROJ takes absolute paths alone. So the files follow the project when it is saved elsewhere, and
the paths follow the files when it is opened elsewhere. QGIS imports this with every project.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsMessageLog,
    QgsProject,
)
from qgis.PyQt import sip
from qgis.PyQt.QtXml import QDomDocument

from ...core.errors import OutputError
from ...core.export.quoting import QUOTED, checksum_of, in_quotes, proj_value, unnameable, unquoted
from ...core.files import replacing
from ..layers.crs import wkt_of
from ..translation import tr
from .records import records_of

FOLDER = "datumfit_files"
PREFIX = "datumfit_"

_NAME = re.compile(rf"{PREFIX}([0-9a-f]{{12}})\.(json|tif)")
_FILE_WORD = re.compile(rf"(\+(?:file|grids)=)({QUOTED}|\S+)")
_METHOD = re.compile(rf'(?<=METHOD\[)(?="PROJ-based){QUOTED}')

Relink = Callable[[Path], Path]
_watched: dict[QgsProject, Callable[..., None]] = {}


def store(project: QgsProject, name: str, content: bytes) -> Path:
    """Beside the project, and in the QGIS profile if there is no such place that PROJ can name."""
    for path in (folder / name for folder in _folders(project)):
        with contextlib.suppress(OSError, OutputError):  # the next folder may do
            if not is_sound(path):
                path.parent.mkdir(exist_ok=True)
                with replacing(path) as draft:
                    draft.write_bytes(content)
            if not unnameable(path):
                return path
    text = tr("No folder here can be written and has a path with no # ; or comma: {}.")
    raise OutputError(text.format(", ".join(map(str, _folders(project)))))


def is_sound(path: Path) -> bool:
    """Whether the file is there, with the content that it is named for."""
    try:
        return path.is_file() and checksum_of(path.read_bytes()) in path.name
    except OSError:
        return False


def with_paths(pipeline: str, relink: Relink) -> str:
    """The PROJ string with the path of each of DatumFit's files passed through `relink`."""

    def word(found: re.Match[str]) -> str:
        path = Path(unquoted(found[2]))
        if not _NAME.fullmatch(path.name):
            return found[0]
        return found[1] + proj_value(relink(path).as_posix())

    return _FILE_WORD.sub(word, pipeline)


def _wkt_with_paths(wkt: str, relink: Relink) -> str:
    return _METHOD.sub(lambda found: in_quotes(with_paths(unquoted(found[0]), relink)), wkt)


def files_of(project: QgsProject) -> list[Path]:
    paths: dict[Path, Path] = {}
    _relink_project(project, lambda path: paths.setdefault(path, path))
    return list(paths)


def find_moved_files(project: QgsProject) -> None:
    """Prefers the copies beside the project, which came with it."""

    def found(path: Path) -> Path:
        nearby = _folders(project)[0] / path.name
        if nearby == path or not is_sound(nearby):
            return path
        try:
            return store(project, path.name, nearby.read_bytes())
        except (OSError, OutputError):
            return path  # and if that is missing, the check says so

    _relink_project(project, found)
    QgsCoordinateTransform.invalidateCache()  # it may remember doing without a file


def bring_files_along(project: QgsProject, document: QDomDocument) -> None:
    """As the project is saved. The old copies stay, for the project file that names them."""

    def copied(path: Path) -> Path:
        return store(project, path.name, path.read_bytes()) if is_sound(path) else path

    try:
        _relink_project(project, copied)
        written = document.elementsByTagName("wkt")  # QGIS has written some CRSs already
        for text in (written.at(index).firstChild() for index in range(written.count())):
            if PREFIX in text.nodeValue():
                text.setNodeValue(_wkt_with_paths(text.nodeValue(), copied))
    except (OSError, OutputError) as error:
        QgsMessageLog.logMessage(str(error), "DatumFit", Qgis.MessageLevel.Warning)


def watch(project: QgsProject) -> None:
    """From now on, saving the project brings its files along."""
    if project not in _watched:
        _watched[project] = partial(bring_files_along, project)
        project.writeProject.connect(_watched[project])


def stop_watching() -> None:
    """Before the plugin unloads."""
    while _watched:
        project, slot = _watched.popitem()
        if not sip.isdeleted(project):
            project.writeProject.disconnect(slot)


def _folders(project: QgsProject) -> list[Path]:
    homes = (project.absolutePath(), QgsApplication.qgisSettingsDirPath())
    return [Path(home).absolute() / FOLDER for home in homes if home]


def _relink_project(project: QgsProject, relink: Relink) -> None:
    context, changed = project.transformContext(), False
    for record in records_of(project):
        pipeline = context.calculateCoordinateOperation(*record.pair)
        if (relinked := with_paths(pipeline, relink)) != pipeline:
            changed |= context.addCoordinateOperation(*record.pair, relinked, False)
    if changed:
        project.setTransformContext(context)
    for owner in (project, *project.mapLayers().values()):
        if crs := _relinked_crs(owner.crs(), relink):
            owner.setCrs(crs)


def _relinked_crs(
    crs: QgsCoordinateReferenceSystem, relink: Relink
) -> QgsCoordinateReferenceSystem | None:
    """None where nothing changes. A user CRS with this definition changes too."""
    old = wkt_of(crs) or ""
    new = _wkt_with_paths(old, relink)
    if new == old:
        return None
    registry = QgsApplication.coordinateReferenceSystemRegistry()
    for saved in registry.userCrsList():
        if _METHOD.findall(saved.wkt) == _METHOD.findall(old) and saved.crs == crs:
            registry.updateUserCrs(saved.id, QgsCoordinateReferenceSystem.fromWkt(new), saved.name)
    return QgsCoordinateReferenceSystem.fromWkt(new)
