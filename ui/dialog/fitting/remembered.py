"""The fit dialog's last choices: all of them with the project, and the harmless ones everywhere."""

from __future__ import annotations

import json
from typing import Any

from qgis.core import QgsProject, QgsSettings

_SCOPE, _KEY = "DatumFit", "fit_dialog"
# These belong to one survey. Carried to the next unnoticed, they would spoil its fit.
_OF_ONE_SURVEY = ("geoid", "resume", "screen", "spread", "spread_step")

State = dict[str, dict[str, Any]]


def remember(project: QgsProject, state: State) -> None:
    project.writeEntry(_SCOPE, _KEY, json.dumps(state))
    method = {name: value for name, value in state["method"].items() if name not in _OF_ONE_SURVEY}
    general = {"points": {"job": state["points"]["job"]}, "method": method}
    QgsSettings().setValue(f"{_SCOPE}/{_KEY}", json.dumps(general))


def recall(project: QgsProject) -> State:
    """Empty where nothing, or nothing readable, was kept."""
    text = project.readEntry(_SCOPE, _KEY)[0] or QgsSettings().value(f"{_SCOPE}/{_KEY}", "", str)
    try:
        return {part: dict(values) for part, values in dict(json.loads(text)).items()}
    except (ValueError, TypeError):
        return {}
