"""The catalogue's settings as toolbox parameters: `spread` is SPREAD."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
)

from ...core.settings import Setting
from ..translation import tr
from .base import Algorithm, Parameters, choice


def add_setting(algorithm: Algorithm, setting: Setting, advanced: bool, used_by: str = "") -> None:
    """All but flags are optional and start empty, so that only what the user sets is passed on."""
    name, label, helps = setting.id.upper(), tr(setting.label), [tr(setting.help)]
    label += f" ({setting.unit})" * bool(setting.unit) + f" [{used_by}]" * bool(used_by)
    if setting.default is not None and setting.kind != "flag":
        helps.append(tr("Default: {}.").format(setting.default))
    algorithm.add(_parameter(setting, name, label), " ".join(helps), advanced)


def _parameter(setting: Setting, name: str, label: str) -> QgsProcessingParameterDefinition:
    if setting.kind == "flag":
        return QgsProcessingParameterBoolean(name, label, setting.default)
    if setting.kind == "choice":
        return choice(name, label, setting.choices)
    if setting.kind == "file":
        return QgsProcessingParameterFile(name, label, optional=True)
    kinds = QgsProcessingParameterNumber.Type
    kind = kinds.Integer if setting.kind == "integer" else kinds.Double
    number = QgsProcessingParameterNumber(
        name, label, kind, None, True, setting.minimum, setting.maximum
    )
    number.setMetadata({"widget_wrapper": {"decimals": decimals_of(setting)}})
    return number


def decimals_of(setting: Setting) -> int:
    """Enough to type its smallest value and its default."""
    values = (setting.minimum, setting.default or 0)
    return max(4, *(len(f"{value:.12f}".rstrip("0").partition(".")[2]) for value in values))


def given_settings(
    algorithm: Algorithm,
    settings: Iterable[Setting],
    parameters: Parameters,
    context: QgsProcessingContext,
) -> dict[str, Any]:
    """The settings that the user gave a value, by id."""
    given = {}
    for setting in settings:
        arguments = parameters, setting.id.upper(), context
        if setting.kind == "flag":
            if (flag := algorithm.parameterAsBoolean(*arguments)) != setting.default:
                given[setting.id] = flag
        elif text := algorithm.parameterAsString(*arguments):
            is_number = setting.kind in ("integer", "number")
            value = algorithm.parameterAsDouble(*arguments) if is_number else text
            given[setting.id] = setting.checked(value)
    return given
