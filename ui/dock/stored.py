"""What the project file holds: each fit under its name, the one on show, and the tolerance.

QGIS imports this at start-up, so the core is loaded only where a fit is read.
"""

from __future__ import annotations

import base64
import hashlib
import zlib
from typing import TYPE_CHECKING

from qgis.core import QgsProject, QgsSettings

from ...core.errors import ModelFileError
from ..translation import tr

if TYPE_CHECKING:
    from ...core.results import Fit

SCOPE = "DatumFit"
_TOLERANCE_SETTING = "DatumFit/dock/tolerance"


def project_has_fit(project: QgsProject) -> bool:
    return bool(project.subkeyList(SCOPE, "fits"))


def stored_fits(project: QgsProject) -> dict[str, str]:
    """Each fit's name and its packed text."""
    keys = (f"fits/{key}" for key in project.subkeyList(SCOPE, "fits"))
    return {_read(project, f"{key}/name"): _read(project, f"{key}/data") for key in keys}


def store(project: QgsProject, name: str, packed_fit: str) -> None:
    project.writeEntry(SCOPE, f"{_key(name)}/name", name)
    project.writeEntry(SCOPE, f"{_key(name)}/data", packed_fit)


def remove(project: QgsProject, name: str) -> None:
    project.removeEntry(SCOPE, _key(name))


def shown_name(project: QgsProject) -> str:
    return _read(project, "shown")


def remember_shown(project: QgsProject, name: str) -> None:
    if name != shown_name(project):
        project.writeEntry(SCOPE, "shown", name)


def tolerance(project: QgsProject) -> float:
    """Metres, or 0 for none: the project's own, or else the one that was last typed."""
    usual = QgsSettings().value(_TOLERANCE_SETTING, 0.0, float)
    return project.readDoubleEntry(SCOPE, "tolerance", usual)[0]


def remember_tolerance(project: QgsProject, metres: float) -> None:
    QgsSettings().setValue(_TOLERANCE_SETTING, metres)
    keep_tolerance(project, metres)


def keep_tolerance(project: QgsProject, metres: float) -> None:
    """So that a verdict does not change with what is typed for another job."""
    project.writeEntry(SCOPE, "tolerance", repr(metres))


def packed(result: Fit) -> str:
    """The model file's text, compressed. Safe in a task."""
    return base64.b64encode(zlib.compress(result.to_text().encode(), 1)).decode()


def unpacked(name: str, packed_fit: str) -> Fit:
    """Safe in a task."""
    from ...core.model_file import MOST_BYTES
    from ...core.results import Fit

    title = tr("The fit “{}” in this project").format(name)
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(packed_fit), MOST_BYTES).decode()
    except (ValueError, zlib.error) as error:
        raise ModelFileError(tr("{} is damaged: {}.").format(title, error)) from error
    return Fit.from_text(text, title)


def _key(name: str) -> str:
    return f"fits/fit{hashlib.sha256(name.encode()).hexdigest()[:16]}"  # keys become XML tags


def _read(project: QgsProject, key: str) -> str:
    return project.readEntry(SCOPE, key)[0]
